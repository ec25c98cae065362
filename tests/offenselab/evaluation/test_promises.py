"""Simulated dev sets, whose true rates are known: at most 1 promise in 20 may fall short."""

import re

import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import norm

from offenselab.evaluation.cutoffs import choose_cutoff
from offenselab.evaluation.policies import Traffic
from offenselab.evaluation.promises import choose_threshold
from offenselab.evaluation.scoring import Scored
from offenselab.settings.aim import Aim
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme

TWO = LabelScheme(("no", "yes"))
TRIALS = 300
GAP = 3.0  # Between the mean log-odds of abusive and of harmless posts, whose deviation is 1.


def drawn(seed, posts=600, rate=0.3):
    random = np.random.default_rng(seed)
    is_abusive = random.random(posts) < rate
    return expit(random.normal(GAP * (is_abusive - 0.5))), is_abusive


def as_dev(scores, is_abusive):
    return Scored(TWO, [], np.c_[~is_abusive, is_abusive], np.c_[1 - scores, scores])


def true_rates(threshold, rate):
    """The precision, the recall and the share of all posts above a threshold."""
    caught, alarms = norm.sf(logit(threshold), [GAP / 2, -GAP / 2])
    above = rate * caught + (1 - rate) * alarms
    return {"precision": rate * caught / (above or 1), "recall": caught, "share": above}


@pytest.mark.parametrize(
    ("measure", "other", "least"), [("precision", "recall", 0.7), ("recall", "precision", 0.75)]
)
def test_a_threshold_keeps_its_promise_and_is_still_of_use(measure, other, least):
    found = [
        true_rates(
            choose_threshold(as_dev(*drawn(seed, 1500)), Aim(label="yes", **{measure: 0.9})), 0.3
        )
        for seed in range(TRIALS)
    ]
    assert np.mean([each[measure] < 0.9 for each in found]) <= 0.05
    assert np.mean([each[other] for each in found]) > least


@pytest.mark.parametrize(
    "aim",
    [
        Aim(precision=0.9),
        Aim(precision=0.9, recall=0.95),
        Aim(precision=0.7, recall=0.9, base_rate=0.05),
        Aim(precision=0.7, review_share=0.05, base_rate=0.1),
        Aim(review_share=0.1, base_rate=0.03),
    ],
    ids=str,
)
def test_a_policy_keeps_all_its_promises_together(aim):
    broken = []
    for seed in range(TRIALS):
        scores, is_abusive = drawn(seed, 2000 if aim.base_rate else 600)
        dev = Traffic(scores[is_abusive], scores[~is_abusive], aim.base_rate or is_abusive.mean())
        try:
            seen, removed = (true_rates(t, aim.base_rate or 0.3) for t in dev.thresholds(aim))
        except UserError:
            continue
        broken.append(
            removed["precision"] < (aim.precision or 0)
            or seen["recall"] < (aim.recall or 0)
            or seen["share"] - removed["share"] > (aim.review_share or 1)
        )
    assert len(broken) > 0.7 * TRIALS
    assert np.mean(broken) <= 0.05


def test_luck_among_many_thresholds_makes_no_promise():
    """Every threshold has a precision just under the aim, so every promise would be broken."""
    promises = 0
    for seed in range(100):
        random = np.random.default_rng(seed)
        dev = as_dev(random.random(600), random.random(600) < 0.895)
        try:
            promises += choose_threshold(dev, Aim(label="yes", precision=0.9)) >= 0
        except UserError:
            continue
    assert promises <= 5


def test_an_estimated_base_rate_is_seldom_below_its_bound():
    bounds = []
    for seed in range(TRIALS):
        scores, is_abusive = drawn(seed)
        dev = Traffic(scores[is_abusive], scores[~is_abusive], 0.3)
        bounds.append(dev.least_base_rate(drawn(seed + TRIALS, 5000, 0.1)[0]))
    assert np.mean(np.array(bounds) > 0.1) <= 0.05
    assert np.mean(bounds) > 0.06


@pytest.mark.parametrize(
    "aim",
    [Aim(precision=0.98), Aim(recall=0.99), Aim(review_share=0.005)],
    ids=str,
)
def test_a_small_dev_set_is_told_how_many_more_posts_it_takes(aim):
    def dev(posts):
        return Traffic(np.full(posts // 2, 0.9), np.full(posts // 2, 0.1), 0.2)

    with pytest.raises(UserError, match="Dev is too small") as refusal:
        dev(100).thresholds(aim)
    more = int(re.search(r"about ([\d,]+) more judged", str(refusal.value))[1].replace(",", ""))
    dev(100 + more).thresholds(aim)
    with pytest.raises(UserError, match="Dev is too small"):
        dev(100 + more * 3 // 4).thresholds(aim)


def test_the_level_that_a_refusal_offers_is_granted():
    dev = as_dev(*drawn(0, 100))
    with pytest.raises(UserError) as refusal:
        choose_threshold(dev, Aim(label="yes", precision=0.95))
    most = float(re.search(r"promise now is (0\.\d+)", str(refusal.value))[1])
    assert 0 < choose_threshold(dev, Aim(label="yes", precision=most)) < 1
    with pytest.raises(UserError):
        choose_threshold(dev, Aim(label="yes", precision=most + 0.01))


def test_more_posts_are_not_advised_for_a_model_that_is_wrong():
    scores, is_abusive = drawn(0)
    with pytest.raises(UserError, match="Train a better model"):
        choose_threshold(as_dev(1 - scores, is_abusive), Aim(label="yes", precision=0.9))


def two_models(seed, posts):
    """The slow one's answers, the fast one's, and how sure the fast one is."""
    random = np.random.default_rng(seed)
    easy, subtle = random.normal(-1, 3, posts), random.normal(0, 2, posts)
    truth = random.random(posts) < expit(easy + subtle)
    return as_dev(expit(easy + subtle), truth), as_dev(expit(easy), truth), np.abs(easy)


@pytest.mark.slow
def test_a_cascade_keeps_its_tolerance():
    slow, fast, margins = two_models(TRIALS, 100_000)
    losses, shares = [], []
    for seed in range(40):
        is_fast = margins >= choose_cutoff(*two_models(seed, 600), tolerance=0.015)
        mixed = np.where(is_fast[:, None], fast.probabilities, slow.probabilities)
        losses.append(slow.macro_f1 - slow.with_probabilities(mixed).macro_f1)
        shares.append(is_fast.mean())
    assert np.mean(np.array(losses) > 0.015) <= 0.05
    assert np.mean(shares) > 0.3


def test_a_cascade_on_few_posts_is_refused_though_they_show_no_loss():
    slow, _, margins = two_models(0, 90)
    with pytest.raises(UserError, match=r"about [\d,]+ more judged posts"):
        choose_cutoff(slow, slow, margins, tolerance=0.005)


def test_a_cascade_changes_no_dev_decision_on_a_label_with_a_threshold():
    slow, fast, margins = two_models(0, 600)
    differs = (slow.decisions != fast.decisions)[:, 1]
    assert differs[margins >= choose_cutoff(slow, fast, margins, 0.05)].any()
    assert not differs[margins >= choose_cutoff(slow, fast, margins, 0.05, [1])].any()
