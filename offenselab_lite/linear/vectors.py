"""Turns posts into sparse vectors. Terms are hashed, so no vocabulary grows in memory."""

from collections.abc import Sequence
from typing import NamedTuple

import mmh3
import numpy as np

from offenselab_lite import pacing
from offenselab_lite.linear.features import Features

_BUCKETS = 1 << 20  # Each analyzer has this many buckets.
_MANY_POSTS = 1000


class SparseRows(NamedTuple):
    """Holds a CSR matrix under SciPy's names. SciPy itself would double the small install."""

    data: np.ndarray
    indices: np.ndarray
    indptr: np.ndarray
    shape: tuple[int, int]

    def times(self, kernel: np.ndarray) -> np.ndarray:
        rows = np.repeat(np.arange(self.shape[0]), np.diff(self.indptr))
        sums = (
            np.bincount(rows, self.data * each[self.indices], self.shape[0]) for each in kernel.T
        )
        return np.column_stack(list(sums))


def bucket_count(features: Features) -> int:
    return _BUCKETS * len(features.analyzers)


def count_terms(features: Features, texts: Sequence[str]) -> SparseRows:
    """Counts each bucket's terms as `FeatureHasher` does, and returns `[texts, buckets]`."""
    hashes: list[int] = []
    sizes = []
    for text in pacing.paced(texts):
        pacing.expect(text.count(" ") + 1)
        for analyze in features.analyzers:
            terms = analyze(text)
            # UTF-8 cannot hold a lone surrogate, which NLTK also makes out of `&#55357;`.
            hashes += [mmh3.hash(term.encode("utf-8", "replace")) for term in terms]
            sizes.append(len(terms))
    starts = np.repeat(np.arange(len(sizes), dtype=np.int64) * _BUCKETS, sizes)
    buckets = np.abs(np.array(hashes, np.int64)) % _BUCKETS
    places, counts = np.unique(starts + buckets, return_counts=True)
    width = bucket_count(features)
    row_starts = np.searchsorted(places, np.arange(len(texts) + 1, dtype=np.int64) * width)
    return SparseRows(counts.astype(np.float64), places % width, row_starts, (len(texts), width))


class Weighting:
    """Keeps the buckets that occurred in training, one column each, and weights their counts."""

    def __init__(self, features: Features, buckets: np.ndarray, idf: np.ndarray) -> None:
        self.features = features
        self.buckets = buckets
        self.idf = idf
        self._columns = np.full(bucket_count(features), -1, np.int32)
        self._columns[buckets] = np.arange(len(buckets))

    @classmethod
    def fit(cls, features: Features, posts_per_bucket: np.ndarray, posts: int) -> "Weighting":
        fewest = 2 if features.drops_rare_terms and posts >= _MANY_POSTS else 1
        buckets = np.flatnonzero(posts_per_bucket >= fewest).astype(np.int32)
        idf = np.log((1 + posts) / (1 + posts_per_bucket[buckets])) + 1
        return cls(features, buckets, idf.astype(np.float32))

    def __call__(self, counts: SparseRows) -> SparseRows:
        """Returns `[posts, columns]`. Under TF-IDF, each analyzer's part of a row has length 1."""
        columns = self._columns[counts.indices]
        known = np.flatnonzero(columns >= 0)
        columns, values = columns[known], counts.data[known].astype(np.float64)
        row_starts = np.searchsorted(known, counts.indptr)
        if self.features.log_counts:
            values = 1 + np.log(values)
        if self.features.tfidf:
            values *= self.idf[columns]
            rows = np.repeat(np.arange(counts.shape[0]), np.diff(row_starts))
            parts = rows * len(self.features.analyzers) + counts.indices[known] // _BUCKETS
            values /= np.sqrt(np.bincount(parts, values**2))[parts]
        return SparseRows(values, columns, row_starts, (counts.shape[0], len(self.idf)))
