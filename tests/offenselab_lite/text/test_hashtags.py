import pytest
import wordsegment
from hypothesis import given
from hypothesis import strategies as st

from offenselab_lite.text import clean
from offenselab_lite.text.segmenter import segment

WORDS = ["a", "i", "the", "them", "end", "is", "not", "no", "table", "new", "york", "s", "qzx"]


@pytest.fixture(scope="module")
def reference():
    segmenter = wordsegment.Segmenter()
    segmenter.load()
    return segmenter


@given(st.lists(st.sampled_from(WORDS), max_size=12).map("".join) | st.text("aeqstxz", max_size=30))
def test_segments_as_wordsegment_does(reference, letters):
    assert segment(letters) == reference.segment(letters)


def test_a_long_text_needs_no_recursion():
    assert segment("bluesky" * 500) == ["blue", "sky"] * 500


@pytest.mark.parametrize(
    ("tag", "words"),
    [
        ("#bluesky", "blue sky"),
        ("#привет", "привет"),
        ("#café", "café"),
        ("#नमस्ते", "नमस्ते"),
        ("#Trump2020", "trump 2020"),
        ("#stop_it", "stop it"),
    ],
)
def test_no_letter_is_lost(tag, words):
    assert clean([tag], "bulukin") == [f"# {words}"]
    assert clean([tag], "singh") == clean([tag], "tuned") == [words]


@pytest.mark.parametrize("profile", ["bulukin", "singh", "tuned"])
def test_a_hashtag_of_hundreds_of_letters_keeps_them_all(profile):
    letters = "thisisaverylongtag" * 50
    (cleaned,) = clean([f"#{letters}"], profile)
    assert "this is a very long tag" in cleaned
    assert cleaned.replace(" ", "").lstrip("#") == letters
