"""Calibration, thresholds, cut-offs and offsets, on answers whose true probabilities are known."""

import numpy as np
import pytest
from hypothesis import assume, given, reject
from hypothesis import strategies as st
from scipy.special import expit, softmax
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from offenselab.evaluation.calibration import fit_logits
from offenselab.evaluation.cutoffs import choose_cutoff
from offenselab.evaluation.offsets import choose_offsets
from offenselab.evaluation.promises import choose_threshold
from offenselab.evaluation.scoring import Scored
from offenselab.settings.aim import Aim
from offenselab_lite.decisions import DecisionRule
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme
from offenselab_lite.predictor import Calibrated, to_logits, to_probabilities

TWO, THREE = LabelScheme(("no", "yes")), LabelScheme(("a", "b", "c"))
MULTI = LabelScheme(("a", "b", "c"), multi_label=True)


def draw(logits, seed=0):
    noise = np.random.default_rng(seed).gumbel(size=logits.shape)
    return np.eye(logits.shape[1], dtype=bool)[(logits + noise).argmax(axis=1)]


def normal(posts, labels, seed=1):
    return np.random.default_rng(seed).normal(0, 2, (posts, labels))


def test_calibration_undoes_overconfidence_and_class_weights():
    logits = normal(20_000, 3)
    distorted = softmax(3 * logits + [2, 0, -1], axis=1)
    dev = Scored(THREE, [], draw(logits), distorted)
    (scale,), biases = fit_logits([dev])
    mended = Calibrated(dev, scale, biases).adjust(distorted)
    assert np.abs(mended - softmax(logits, axis=1)).max() < 0.03


def test_independent_labels_are_calibrated_too():
    logits = normal(20_000, 3)
    truth = np.random.default_rng(0).random(logits.shape) < expit(logits)
    dev = Scored(MULTI, [], truth, expit(logits / 2 + [1, 0, -1]))
    (scale,), biases = fit_logits([dev])
    np.testing.assert_allclose([scale, *biases], [2, -2, 0, 2], atol=0.08)


def test_a_blend_is_the_logistic_regression_on_both_logits():
    first, second = normal(5000, 2, 1), normal(5000, 2, 2)
    truth = draw(0.8 * first + 0.3 * second + [0, 0.5])
    devs = [Scored(TWO, [], truth, softmax(each, axis=1)) for each in (first, second)]
    weights, (no, yes) = fit_logits(devs)
    reference = LogisticRegression().fit(np.diff([first, second])[..., 0].T, truth[:, 1])
    np.testing.assert_allclose(
        [*weights, yes - no], [*reference.coef_[0], *reference.intercept_], atol=0.01
    )


def test_a_tiny_dev_set_without_a_mistake_does_not_make_a_model_certain():
    truth = np.eye(3, dtype=bool)[[0, 1, 0, 1]]
    dev = Scored(THREE, [], truth, 0.7 * truth + 0.1)
    (scale,), biases = fit_logits([dev])
    assert Calibrated(dev, scale, biases).adjust(dev.probabilities).max() < 0.99


@given(
    st.integers(0, 1000),
    st.sampled_from(["precision", "recall"]),
    st.floats(0.3, 0.75),
    st.sampled_from([1, 2, 9]),
)
def test_a_threshold_meets_its_aim_by_the_exact_bound(seed, measure, level, digits):
    logits = normal(600, 3, seed)
    probabilities = softmax(logits, axis=1).round(digits)  # With ties, zeros and ones.
    dev = Scored(THREE, [], draw(logits, seed), probabilities)
    try:
        threshold = choose_threshold(dev, Aim(label="b", **{measure: level}))
    except UserError:
        reject()
    assume(threshold > 0)  # A calibrated probability is never 0.
    flagged = DecisionRule((1, -2, 0), {"b": threshold}).decide(probabilities, THREE)[:, 1]
    posts = flagged if measure == "precision" else dev.truth[:, 1]
    hits = int((flagged & dev.truth[:, 1]).sum())
    assert binomtest(hits, int(posts.sum())).proportion_ci(0.95).low >= level


@pytest.mark.parametrize("level", [0, 1, 90, float("nan")])
def test_an_aim_is_a_share(level):
    with pytest.raises(UserError, match="above 0 and below 1"):
        Aim.from_dict({"precision": level})


def test_a_cutoff_keeps_its_tolerance_on_new_posts():
    def answers(seed):
        easy, subtle = 2 * normal(5000, 3, seed), normal(5000, 3, seed + 1)
        truth = draw(easy + subtle, seed)
        slow, fast = (Scored(THREE, [], truth, softmax(z, axis=1)) for z in (easy + subtle, easy))
        return slow, fast, DecisionRule().margins(fast.probabilities, THREE)

    cutoff = choose_cutoff(*answers(0), tolerance=0.005)
    slow, fast, margins = answers(10)
    cascade = np.where(margins[:, None] >= cutoff, fast.decisions, slow.decisions)
    best, reached, alone = (
        f1_score(slow.truth, each, average="macro")
        for each in (slow.decisions, cascade, fast.decisions)
    )
    assert alone < best - 0.05 < best - 0.005 < reached
    assert (margins >= cutoff).mean() > 0.2
    assert choose_cutoff(*answers(0), tolerance=0.03) < cutoff


def test_offsets_from_calibrated_probabilities_beat_those_from_a_few_labels():
    def posts(count, seed):
        logits = normal(count, 3, seed) / 2 + [-2.5, 1, 0]
        return Scored(THREE, [], draw(logits, seed + 100), softmax(logits, axis=1))

    def on_new_posts(offsets):
        decisions = DecisionRule(offsets).decide(test.probabilities, THREE)
        return f1_score(test.truth, decisions, average="macro")

    test = posts(10_000, 99)
    searched, expected = (
        np.mean([on_new_posts(choose_offsets(posts(100, n), calibrated=way)) for n in range(5)])
        for way in (False, True)
    )
    assert expected > max(searched, on_new_posts(())) + 0.01


@pytest.mark.parametrize("labels", [THREE, MULTI], ids=["single", "multi"])
def test_offsets_chosen_on_dev_rescue_a_rare_class_on_other_posts(labels):
    def timid_model(seed):
        random = np.random.default_rng(seed)
        truth = np.eye(3, dtype=bool)[random.choice(3, 3000, p=[0.06, 0.74, 0.2])]
        logits = 2.5 * truth + random.normal(size=truth.shape) - [4.5, 1.2, 1.2]
        return Scored(labels, [], truth, to_probabilities(logits, labels))

    offsets, test = choose_offsets(timid_model(0)), timid_model(1)
    shifted = to_probabilities(to_logits(test.probabilities, labels) + offsets, labels)
    assert offsets[0] - offsets[2] > 1
    assert test.with_probabilities(shifted).macro_f1 > test.macro_f1 + 0.1


def test_a_model_that_is_right_is_left_alone():
    truth = np.eye(3, dtype=bool)[[0, 1, 2, 1]]
    assert choose_offsets(Scored(THREE, [], truth, truth * 0.97 + 0.01)) == (0, 0, 0)
