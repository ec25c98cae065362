import pytest
from hypothesis import given
from hypothesis import strategies as st

from offenselab_lite.text.censored import restore_censored


@pytest.mark.parametrize(
    ("masked", "restored"),
    [
        ("you id*ot", "you idiot"),
        ("sh!t!!", "shit!!"),
        ("F**K, no", "fuck, no"),
        ("f***ing s***", "fucking shit"),
        ("a$$ @$$ $hit", "ass ass shit"),
        ("sh1t", "shit"),
        ("(d@mn)", "(damn)"),
        ("*cr*p*", "*crap*"),
        ("that id*ot's hat", "that idiot's hat"),
    ],
)
def test_restores_masked_words(masked, restored):
    assert restore_censored(masked) == restored


@pytest.mark.parametrize(
    "text",
    [
        "Scunthorpe, Essex and Dickens",
        "2*3 and 2*3*4",
        "C# and F#",
        "*sigh* **bold** *as*",
        "as* lose* idiot*",
        "hel! shi!",
        "**** $$$ $100 @USER",
        "mish*t sh*tzu",
        "me@host.org",
    ],
)
def test_leaves_the_rest_alone(text):
    assert restore_censored(text) == text


@given(st.text("fucksha*!$@1 ", max_size=20))
def test_restores_letter_for_letter(text):
    restored = restore_censored(text)
    for before, after in zip(text, restored, strict=True):
        assert before == after or (not before.isalpha() and after.isalpha())
