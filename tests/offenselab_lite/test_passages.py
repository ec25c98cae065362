import dataclasses

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from offenselab_lite.labels import LabelScheme
from offenselab_lite.onnx_engine import ALLOWANCE
from offenselab_lite.passages import ByPassages
from offenselab_lite.predictor import Cleaned
from offenselab_lite.text import clean, multilingual

SCHEMES = [LabelScheme(("rude", "fine"), "fine"), LabelScheme(("rude", "other"), multi_label=True)]
FILLER = [" ".join(f"w{line}x{word}" for word in range(9)) for line in range(4)]


@dataclasses.dataclass
class Diluted:
    """Odds of 24 for the bare insult, and of 1/9 for anything else."""

    labels: LabelScheme

    def predict_proba(self, texts):
        rude = np.array([0.96 if t.strip(".").split() == [*"abcd"] else 0.1 for t in texts])
        return np.c_[rude, 1 - rude]


@pytest.mark.parametrize("labels", SCHEMES)
@pytest.mark.parametrize(
    ("separator", "insult", "odds"),
    [
        ("\n", "a b c d", 6),  # 40 words are 4 spans.
        ("\r\n\r\n", "a b c d", 6),
        ("\n", "a\nb\nc\nd", 6),
        ("\u2028", "a b c d", 6),
        (" <br> ", "a b c d", 24 / 4.4),  # This profile counts the tags as words.
        (". ", "a b c d", 3),
        (". ", "a b\nc d", 3),
        (" ", "a b c d", 1 / 9),
    ],
)
def test_a_passage_is_judged_alone_less_the_allowance(labels, separator, insult, odds):
    post = separator.join([*FILLER[:2], insult, *FILLER[2:]])
    [[rude, _]] = ByPassages(Cleaned(Diluted(labels), "none"), words=10).predict_proba([post])
    assert rude / (1 - rude) == pytest.approx(odds)


@pytest.mark.parametrize("labels", SCHEMES)
@given(st.lists(st.text("abcd.\n ", max_size=60), max_size=4))
@example(["<br> " * 20])
def test_a_short_post_is_left_alone_and_no_post_depends_on_another(labels, posts):
    model = ByPassages(Cleaned(Diluted(labels), "none"), words=10)
    together = model.predict_proba(posts)
    assert together.shape == (len(posts), 2)
    for post, row in zip(posts, together, strict=True):
        alone = model if len(post.split()) > 10 else model.inner
        np.testing.assert_allclose(row, alone.predict_proba([post])[0])


@dataclasses.dataclass
class Listener:
    """It keeps the passages that it is given."""

    labels = SCHEMES[1]
    heard: list = dataclasses.field(default_factory=list)

    def predict_proba(self, texts):
        self.heard += texts
        return np.full((len(texts), 2), 0.1)


def passages_of(post):
    listener = Listener()
    ByPassages(Cleaned(listener, "multilingual"), words=10).predict_proba([post])
    return listener.heard


@pytest.mark.parametrize(
    ("post", "passage"),
    [
        (
            "今天天气很好，我们去公园散步。你是一个没用的人！晚上回家一起吃饭吧。",
            "你是一个没用的人！",
        ),
        ("आज मौसम बहुत अच्छा है। तुम किसी काम के नहीं। शाम को घर आना सब लोग।", "तुम किसी काम के नहीं"),
        (
            "هل الجو جميل هذا اليوم؟ لماذا أنت بلا فائدة؟ نعود إلى البيت مساء",
            "لماذا أنت بلا فائدة؟",
        ),
        ("<font color=red>clown</font>", "clown"),
        ('[nice](/s "Go away, you clown")', "go away, you clown"),
        (f'{FILLER[0]} <img alt="Go away you clown"> {FILLER[1]}', "go away you clown"),
        (f"{FILLER[0]}<br>Go away you clown<br>{FILLER[1]}", "go away you clown"),
    ],
)
def test_a_sentence_in_any_script_or_inside_markup_is_read_alone(post, passage):
    assert passage in passages_of(post)


def test_a_post_that_fits_is_read_whole_and_by_sentences_unless_it_is_short():
    def heard(sentences):
        listener = Listener()
        ByPassages(Cleaned(listener, "multilingual"), 96).predict_proba([". ".join(sentences)])
        return set(listener.heard)

    assert heard(FILLER[:2]) == {". ".join(FILLER[:2])}
    assert heard(FILLER) == {". ".join(FILLER), *FILLER}


def test_a_short_quotation_stays_in_the_sentence_that_objects_to_it():
    objection = 'she wrote "you are a clown. go away now. nobody wants you" and that is not okay'
    assert set(passages_of(f"{FILLER[0]}. {objection}. {FILLER[1]}")) == {objection, *FILLER[:2]}


def test_a_passage_may_leave_sooner_only_by_an_allowance_that_its_odds_are_divided_by():
    class Telling:
        labels = SCHEMES[1]

        def predict_proba(self, texts):
            return np.array([[ALLOWANCE.get() / (1 + ALLOWANCE.get()), 0]] * len(texts))

    posts = [". ".join(f"one more w{n} here" for n in range(count)) for count in range(1, 30)]
    scores = ByPassages(Cleaned(Telling(), "multilingual"), 10).predict_proba(posts)[:, 0]
    assert scores.max() == 0.5
    assert scores[:12].min() > 1 / 3


@given(st.integers(0, 100))
def test_words_in_endless_filler_are_read_with_few_others(place):
    words = [f"w{number}" for number in range(100)]
    words.insert(place, "go away you rotten clown")
    found = [each for each in passages_of(" ".join(words)) if "go away you rotten clown" in each]
    assert min(len(each.split()) for each in found) <= 16


def test_an_endless_line_is_read_only_in_stretches():
    post = " ".join(f"w{number}" for number in range(500))
    heard = [passage.split() for passage in passages_of(post)]
    assert max(map(len, heard)) == 16
    assert {word for each in heard for word in each} == set(
        clean([post], "multilingual")[0].split()
    )


@given(st.text(st.sampled_from("ab.。你 \n<>\x1e\ud83d"), max_size=80))
def test_every_cleaned_word_is_in_some_passage(post):
    [cleaned] = clean([post], "multilingual")
    heard = passages_of(post)
    assert set(cleaned) - set(" .。") <= set("".join(heard))
    assert len(cleaned) > 10 or heard == [cleaned]


def test_a_long_post_is_cleaned_once(monkeypatch):
    cleanings = []
    monkeypatch.setattr(multilingual, "named_hearts", lambda text: cleanings.append(text) or text)
    assert len(passages_of(".\n".join(FILLER))) == len(FILLER)
    assert len(cleanings) == 1


@pytest.mark.parametrize("labels", SCHEMES)
@pytest.mark.parametrize("lines", [4, 400])
def test_no_amount_of_filler_drowns_a_plain_insult(labels, lines):
    filler = [f"line {number} says {number} things" for number in range(lines)]
    model = ByPassages(Cleaned(Diluted(labels), "multilingual"), words=10)
    [[rude, _]] = model.predict_proba([". ".join([*filler, "a b c d"])])
    assert rude > 0.7
