import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from sklearn.metrics import f1_score

from offenselab.evaluation.intervals import macro_f1_interval, paired_bootstrap, paired_t_test
from offenselab.evaluation.metrics import f1_by_label


def answers(multi_label, error_rates=(0.3,), posts=300, labels=3):
    """The truth, then one system's decisions for each error rate."""
    random = np.random.default_rng(1)

    def draw():
        if multi_label:
            return random.random((posts, labels)) < 0.3
        return np.eye(labels, dtype=bool)[random.choice(labels, posts, p=[0.1, 0.6, 0.3])]

    truth = draw()
    return truth, *(np.where(random.random((posts, 1)) < r, draw(), truth) for r in error_rates)


def scipy_bootstrap(statistic, posts):
    """Draws the posts themselves, one by one."""
    return stats.bootstrap(
        (np.arange(posts),),
        lambda drawn, axis: statistic(drawn),
        n_resamples=4000,
        method="percentile",
        random_state=np.random.default_rng(2),
    )


def macro(truth, decisions):
    return f1_by_label(truth, decisions).mean(axis=-1)


@pytest.mark.parametrize("multi_label", [False, True])
def test_the_interval_is_scipys(multi_label):
    truth, decisions = answers(multi_label)
    expected = scipy_bootstrap(lambda drawn: macro(truth[drawn], decisions[drawn]), len(truth))
    interval = macro_f1_interval(truth, decisions)
    assert interval == pytest.approx(expected.confidence_interval, abs=0.005)
    assert interval[0] < f1_score(truth, decisions, average="macro") < interval[1]


@settings(max_examples=15)
@given(arrays(bool, st.tuples(st.just(2), st.integers(1, 12), st.integers(2, 9))))
def test_the_interval_is_seeded_and_ignores_the_order_of_posts(drawn):
    truth, decisions = drawn
    low, high = macro_f1_interval(truth, decisions)
    assert 0 <= low <= high <= 1
    assert macro_f1_interval(truth[::-1], decisions[::-1]) == (low, high)


def test_memory_does_not_hold_the_resampled_posts():
    truth, decisions = answers(multi_label=False, posts=200_000)
    tracemalloc.start()
    macro_f1_interval(truth, decisions)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20e6


@pytest.mark.parametrize("multi_label", [False, True])
def test_the_paired_bootstrap_is_scipys(multi_label):
    truth, first, second = answers(multi_label, (0.3, 0.35))
    expected = scipy_bootstrap(
        lambda drawn: macro(truth[drawn], first[drawn]) - macro(truth[drawn], second[drawn]),
        len(truth),
    )
    leads = expected.bootstrap_distribution
    overall, *by_label = paired_bootstrap(truth, first, second)
    assert overall.interval == pytest.approx(expected.confidence_interval, abs=0.006)
    assert overall.p_value == pytest.approx(
        2 * min(np.mean(leads < 0), np.mean(leads > 0)), abs=0.04
    )
    assert overall.scores[0] == pytest.approx(f1_score(truth, first, average="macro"))
    assert [result.difference for result in by_label] == pytest.approx(
        f1_score(truth, first, average=None) - f1_score(truth, second, average=None)
    )


def test_seeds_are_resampled_beside_the_posts_as_scipy_does():
    truth, *seeds = answers(False, (0.2, 0.3, 0.4, 0.3, 0.45))
    first, second = np.stack(seeds[:3]), np.stack(seeds[3:])

    def lead(posts, ours, theirs):
        scores = macro(truth[posts], np.stack(seeds)[:, posts])
        return scores[ours].mean() - scores[theirs].mean()

    samples = np.arange(len(truth)), np.arange(3), np.arange(3, 5)
    expected = stats.bootstrap(
        samples, lead, n_resamples=3000, method="percentile", vectorized=False, random_state=2
    )
    overall = paired_bootstrap(truth, first, second)[0]
    assert overall.difference == pytest.approx(lead(*samples))
    assert overall.interval == pytest.approx(expected.confidence_interval, abs=0.012)


def test_a_system_ties_with_itself_and_loses_to_the_truth():
    truth, decisions = answers(multi_label=False)
    tie = paired_bootstrap(truth, decisions, decisions)[0]
    assert (tie.difference, tie.interval, tie.p_value) == (0, (0, 0), 1)
    lost = paired_bootstrap(truth, decisions, truth)[0]
    assert lost.interval[1] < 0 < lost.p_value < 0.001


def test_t_is_undefined_without_spread():
    scores = np.array([0.7, 0.8, 0.6])
    assert paired_t_test(scores + 0.1, scores) == (pytest.approx(0.1), None, None)
