import string
import unicodedata

import emoji
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offenselab_lite.text import clean

# Every character in the pieces of ALBERT's vocabulary.
ALBERT_CHARACTERS = set(string.ascii_lowercase + string.digits + " !\"#$%&'()*+,-./:;=?[]£€–")


def tuned(text):
    return clean([text], "tuned")[0]


def unknown_to_albert(text):
    decomposed = unicodedata.normalize("NFKD", text).lower()
    return {c for c in decomposed if not unicodedata.combining(c)} - ALBERT_CHARACTERS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("it’s “so” a_b", 'it\'s "so" a b'),
        ("I don't, won’t", "I don't, won't"),
        ("@USER's dog", "user's dog"),
        ("meet @ five, or ann@mail.org", "meet at five, or ann at mail.org"),
        ("we are #1 in C#", "we are #1 in C#"),
        ("this&nothing; Q&amp;A", "this&nothing; Q&A"),
        ("&amp;amp;amp; &amp;#128077; &#x1F44D;", "& thumbs up"),
        ("&#55357;&#56397;", "thumbs up"),
        ("itâ€™s itâ\x80\x99s cafÃ© ðŸ‘\x8d", "it's it's café thumbs up"),
        ("“CAFÉ” in São Paulo", '"CAFÉ" in São Paulo'),
        ("👍🏽👍 👍🔥", "thumbs up fire"),
        ("noooooo!!!!!! 1000000 is .5", "nooo!!! 1000000 is .5"),
        ("ｗｉｄｅ 𝐛𝐨𝐥𝐝 hid\u200bden", "wide bold hidden"),
        ("привет 你好", "привет 你好"),
    ],
)
def test_rewrites(text, expected):
    assert tuned(text) == expected


def test_mentions_and_links_look_alike_across_datasets():
    named = "!!! RT @ann_1: @bob, @cy look https://t.co/a1 www.example.org/b"
    anonymous = "@USER @USER look URL"
    assert tuned(named) == tuned(anonymous) == "user look http"


@given(st.text(st.characters(categories=["Pc", "Pd", "Ps", "Pe", "Pi", "Pf", "Po", "Z", "C"])))
def test_punctuation_leaves_nothing_unknown_to_albert(text):
    assert not unknown_to_albert(tuned(f"a{text}b"))


def test_ascii_and_emoji_leave_nothing_unknown_to_albert():
    assert not unknown_to_albert(tuned("x".join(map(chr, range(128)))))
    names = clean(emoji.EMOJI_DATA, "tuned")
    assert all(names)
    assert not unknown_to_albert(" ".join(names))
