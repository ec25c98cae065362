"""Measures how far a score could move on another test set, and whether one model beats another."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from offenselab.evaluation.metrics import f1_by_label

RESAMPLES = 10_000
SEED = 0

_PERCENTILES = (2.5, 97.5)
_COUNTS_AT_ONCE = 1 << 20

_ROUNDING = 1e-12


def macro_f1_interval(truth: np.ndarray, decisions: np.ndarray) -> tuple[float, float]:
    """Returns the 95% interval of macro-F1. Both arrays are boolean `[posts, labels]`."""
    return central_interval(resampled_f1(truth, [decisions])[:, 0].mean(axis=1))


def rate_interval(hits: int, posts: int) -> tuple[float, float]:
    """Returns Wilson's 95% interval, which unlike the bootstrap's holds at rates near 0 and 1."""
    from scipy.stats import binomtest

    low, high = binomtest(hits, posts).proportion_ci(0.95, method="wilson")
    return float(low), float(high)


def central_interval(values: np.ndarray) -> tuple[float, float]:
    low, high = np.percentile(values, _PERCENTILES)
    return float(low), float(high)


def resampled_f1(
    truth: np.ndarray, systems: Sequence[np.ndarray], resamples: int = RESAMPLES
) -> np.ndarray:
    """Returns F1 as `[resamples, systems, labels]`. All systems are scored on the same resamples.

    F1 depends only on how many posts there are of each kind (true labels and answers), and drawing
    posts with replacement makes those counts multinomial. So the counts are drawn directly, at a
    cost that does not grow with the test set.
    """
    kinds, counts = _kinds(np.hstack([truth, *systems]))
    true, answered = np.split(kinds.reshape(len(kinds), -1, truth.shape[1]), [1], axis=1)
    hits, uses = 2 * true * answered, true + answered
    random = np.random.default_rng(SEED)
    step = max(1, _COUNTS_AT_ONCE // len(kinds))
    parts = []
    for done in range(0, resamples, step):
        drawn = random.multinomial(len(truth), counts / len(truth), min(step, resamples - done))
        parts.append(np.tensordot(drawn, hits, 1) / np.maximum(np.tensordot(drawn, uses, 1), 1))
    return np.concatenate(parts)


def _kinds(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the distinct rows and their counts. Sorting bytes is faster than `unique(axis=0)`."""
    packed = np.ascontiguousarray(np.packbits(rows, axis=1))
    keys = packed.view(f"S{packed.shape[1]}").ravel()
    _, places, counts = np.unique(keys, return_index=True, return_counts=True)
    return rows[places].astype(float), counts


@dataclasses.dataclass(frozen=True)
class Difference:
    """Holds the first score minus the second, with its 95% interval and its two-tailed p."""

    scores: tuple[float, float]
    difference: float
    interval: tuple[float, float]
    p_value: float


def paired_bootstrap(truth: np.ndarray, first: np.ndarray, second: np.ndarray) -> list[Difference]:
    """Measures the lead of `first` in macro-F1 and in each F1, from boolean `[posts, labels]`.

    A system may be `[seeds, posts, labels]`. Its score is then the mean, and its seeds are
    resampled as the posts are: the Multi-Bootstrap of Sellam et al. (2022), with seeds unpaired.
    p is twice the share of resamples on the rarer side of zero, so it agrees with the interval.
    """
    systems = [system.reshape(-1, *truth.shape) for system in (first, second)]
    observed = [_with_macro(f1_by_label(truth, seeds)).mean(axis=0) for seeds in systems]
    by_seed = _with_macro(resampled_f1(truth, list(np.concatenate(systems))))
    random = np.random.default_rng(SEED + 1)  # Seeds are drawn independently of the posts.
    ahead, behind = (
        _mean_of_drawn_seeds(seeds, random) for seeds in np.split(by_seed, [len(systems[0])], 1)
    )
    results = []
    for ours, theirs, leads in zip(*observed, (ahead - behind).T, strict=True):
        rarer = min(np.sum(leads <= _ROUNDING), np.sum(leads >= -_ROUNDING))
        p_value = min(1.0, 2 * (int(rarer) + 1) / (len(leads) + 1))
        scores = float(ours), float(theirs)
        results.append(Difference(scores, scores[0] - scores[1], central_interval(leads), p_value))
    return results


def paired_t_test(
    first: np.ndarray, second: np.ndarray
) -> tuple[float, float | None, float | None]:
    """Returns the mean difference, t and two-tailed p over datasets (Bulukin 2021, §8.1.3)."""
    from scipy import stats

    differences = first - second
    if np.ptp(differences) < _ROUNDING:  # With no spread, t is undefined.
        return float(differences.mean()), None, None
    result = stats.ttest_rel(first, second)
    return float(differences.mean()), float(result.statistic), float(result.pvalue)


def _mean_of_drawn_seeds(f1: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Resamples the seeds of `[resamples, seeds, figures]`, and returns their mean."""
    seeds = f1.shape[1]
    return np.take_along_axis(f1, random.integers(seeds, size=(RESAMPLES, seeds, 1)), 1).mean(1)


def _with_macro(f1: np.ndarray) -> np.ndarray:
    return np.concatenate([f1.mean(axis=-1, keepdims=True), f1], axis=-1)
