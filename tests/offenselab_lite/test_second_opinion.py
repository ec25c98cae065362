import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit

from offenselab_lite.labels import LabelScheme
from offenselab_lite.passages import ByPassages
from offenselab_lite.predictor import Cleaned
from offenselab_lite.second_opinion import SecondOpinion

PIECES = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "rude", "mean")
CALM = "The people of this town have built a new school. "


@dataclasses.dataclass
class Multilingual:
    """It finds a post toxic by its first word, and gives it odds of 3 for spam."""

    labels = LabelScheme(("toxic", "spam"), multi_label=True)

    def predict_proba(self, texts):
        toxic = [{"rude": 0.8, "mean": 0.6}.get(text.partition(" ")[0], 0.05) for text in texts]
        return np.c_[toxic, [0.75] * len(texts)]


@dataclasses.dataclass
class English:
    answer: float
    heard: list = dataclasses.field(default_factory=list)

    def __call__(self, sequences):
        self.heard += [PIECES[ids[1]] for ids in sequences]
        return np.full((len(sequences), 1), self.answer)


def model(engine, bias=0.0):
    labels = LabelScheme(("toxic",), multi_label=True)
    english = engine and SecondOpinion(labels, engine, PIECES, 96, (bias,))
    return ByPassages(Cleaned(Multilingual(), "multilingual"), 96, english)


@pytest.mark.parametrize(
    ("gap", "bias", "shift"), [(1, 0, 0.4), (-1, 0, -0.4), (1, 1, 0), (9, 0, 0.8), (-9, 1, -0.8)]
)
def test_it_moves_the_labels_that_it_knows_by_a_share_of_its_disagreement(gap, bias, shift):
    scores = model(English(logit(0.8) + gap), bias).predict_proba(["rude people are here"])
    assert scores[0] == pytest.approx([expit(logit(0.8) + shift), 0.75])


@pytest.mark.parametrize(
    "post",
    ["", "what a lovely day", "rude eres una persona bastante pesada", "rude ты очень плохой"],
)
def test_it_leaves_harmless_posts_and_other_languages_alone(post):
    english = English(9)
    assert np.array_equal(model(english).predict_proba([post]), model(None).predict_proba([post]))
    assert not english.heard


def test_it_reads_only_the_worst_passage_of_each_post():
    english, mean, rude = English(0), "Mean people are over there. ", "Rude people are over here. "
    model(english).predict_proba([CALM * 9 + mean + rude + CALM * 9, CALM, mean])
    assert english.heard == ["rude", "mean"]


POSTS = st.lists(st.sampled_from([CALM, CALM * 5, "Rude people are here. ", "mean ", "\n"]))


@given(st.lists(POSTS.map("".join), max_size=4), st.floats(-20, 20))
def test_a_score_moves_by_a_bounded_step_and_never_depends_on_other_posts(posts, answer):
    both = model(English(answer))
    together = both.predict_proba(posts)
    assert (np.abs(logit(together) - logit(model(None).predict_proba(posts))) < 0.8001).all()
    assert together.tolist() == [both.predict_proba([post])[0].tolist() for post in posts]
