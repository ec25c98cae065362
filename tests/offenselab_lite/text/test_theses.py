"""The fast profiles against the libraries used plainly."""

import csv

import emoji
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from nltk.tokenize import TweetTokenizer

from benchmarks import plain_preprocessing
from offenselab_lite.text import clean
from offenselab_lite.text.tweet_tokens import chunk_tokens

FRAGMENTS = [
    *"a D p o RT rt URL Hello it's well-known co com é Σ İ 漢 1 8 555 0199".split(),  # noqa: SIM905
    *"@USER @ann_1 #blueSky #a #stop_it http://t.co/x www. :) :-P <3 <b> ... !!!!".split(),  # noqa: SIM905
    *"&amp; &lt; &#46; &#53; &#32; &nbsp; &#128514; &nothing; 😂 ❤️ 👍🏽 🇳🇴 🏳️‍🌈 1️⃣".split(),  # noqa: SIM905
    *".,!?\"'“”’…#@&;:*()+-_/\n\t\xa0",
    *[" ", " @USER"] * 4,
    *[" "] * 20,
]
posts = st.lists(st.sampled_from(FRAGMENTS), max_size=24).map("".join)


@settings(max_examples=300)
@given(posts | st.text(max_size=40))
def test_bulukin_equals_the_plain_loop(post):
    assert clean([post], "bulukin") == plain_preprocessing.clean([post])


@settings(max_examples=300)
@given(st.text("abD#'-.,!?\"’… ", max_size=16) | st.text("15 .*()+-\n", max_size=24))
def test_shortcuts_and_chunks_give_nltks_tokens(post):
    tokens = TweetTokenizer(preserve_case=False).tokenize(post)
    assert clean([post], "tweet_tokenizer")[0].split() == " ".join(tokens).split()


@given(st.text("aDp8_1", max_size=8).map("@".__add__))
@example("@A8D")
@example("@a_____b")
def test_a_mention_is_tokenized_as_nltk_does(mention):
    assert chunk_tokens(mention) == TweetTokenizer(preserve_case=False).tokenize(mention)


@pytest.mark.real
@pytest.mark.parametrize(
    ("file", "delimiter", "step"),
    [("olid/olid-training-v1.0.tsv", "\t", 1), ("davidson/labeled_data.csv", ",", 8)],
)
def test_bulukin_equals_the_plain_loop_on_real_posts(real_data_dir, file, delimiter, step):
    with (real_data_dir / file).open(encoding="utf-8", newline="") as rows:
        texts = [row["tweet"] for row in csv.DictReader(rows, delimiter=delimiter)][::step]
    assert len(texts) > 3000
    assert clean(texts, "bulukin") == plain_preprocessing.clean(texts)


def test_every_emoji_gets_its_own_name():
    # NLTK cuts two of the keycaps in half, and lower-cases the circled M.
    whole = [found for found in emoji.EMOJI_DATA if found[0] not in "#*Ⓜ"]
    names = [emoji.demojize(found).strip(":").replace("_", " ") for found in whole]
    assert clean(whole, "bulukin") == [f": {name} :" for name in names]


def test_original_code_keeps_its_three_slips():
    post = "@USER @USER @USER @USER look URL"
    assert clean([post], "bulukin") == ["[at]user [at]user [at]user look http"]
    assert clean([post], "original_code") == ["@user @user @userlook url"]
