"""How far a score could move on another test set of the same size: the percentile bootstrap."""

from collections.abc import Sequence

import numpy as np

RESAMPLES = 10_000
SEED = 0

_PERCENTILES = (2.5, 97.5)
_COUNTS_AT_ONCE = 1 << 20


def macro_f1_interval(truth: np.ndarray, decisions: np.ndarray) -> tuple[float, float]:
    """The 95% interval, from boolean `[posts, labels]`."""
    return central_interval(resampled_f1(truth, [decisions])[:, 0].mean(axis=1))


def rate_interval(hits: int, posts: int) -> tuple[float, float]:
    """Wilson's 95% interval, which unlike the bootstrap's holds at rates near 0 and 1."""
    from scipy.stats import binomtest

    low, high = binomtest(hits, posts).proportion_ci(0.95, method="wilson")
    return float(low), float(high)


def central_interval(values: np.ndarray) -> tuple[float, float]:
    low, high = np.percentile(values, _PERCENTILES)
    return float(low), float(high)


def resampled_f1(
    truth: np.ndarray, systems: Sequence[np.ndarray], resamples: int = RESAMPLES
) -> np.ndarray:
    """`[resamples, systems, labels]`. Every system's decisions meet the same resamples.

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
    """The distinct rows and their counts. Sorting each as a few bytes beats `unique(axis=0)`."""
    packed = np.ascontiguousarray(np.packbits(rows, axis=1))
    keys = packed.view(f"S{packed.shape[1]}").ravel()
    _, places, counts = np.unique(keys, return_index=True, return_counts=True)
    return rows[places].astype(float), counts
