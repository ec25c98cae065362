"""Keeps rows on disk, and reads them back shuffled, a bounded number at a time."""

import functools
import math
from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from core_tf.spool import Spool

_BLOCK_ROWS = 64
_BLOCKS_PER_BATCH = 128
_LARGEST_COUNT = np.iinfo(np.uint16).max


class Spill:
    """Holds term counts and targets in small blocks. Write every row before reading any."""

    def __init__(self, buckets: int) -> None:
        self._buckets, self._blocks = buckets, Spool()

    def write(self, counts: sparse.csr_matrix, targets: np.ndarray) -> None:
        """Appends rows. `targets` has the shape `[rows, labels]`."""
        values = np.minimum(counts.data, _LARGEST_COUNT).astype(np.uint16)
        buckets = counts.indices.astype(np.int32)
        for start in range(0, len(targets), _BLOCK_ROWS):
            end = start + _BLOCK_ROWS
            bounds = counts.indptr[start : end + 1]
            terms = slice(bounds[0], bounds[-1])
            self._blocks.append(
                (targets[start:end], np.diff(bounds), buckets[terms], values[terms])
            )

    def batches(
        self,
        random: np.random.Generator,
        epochs: int,
        weigh: Callable[[sparse.csr_matrix], sparse.csr_matrix],
    ) -> Iterator[tuple[sparse.csr_matrix, np.ndarray]]:
        """Yields every row once an epoch, weighed, in batches and in random order.

        Each batch takes one block from each stretch of the file, so it has about the labels of
        the whole even if the file is sorted by label.
        """

        @functools.lru_cache(1)  # A small file is one batch, which many epochs share.
        def read(*chosen: int) -> tuple[sparse.csr_matrix, np.ndarray]:
            parts = zip(*(self._blocks[block] for block in chosen), strict=True)
            targets, lengths, buckets, values = map(np.concatenate, parts)
            row_starts = np.concatenate([[0], np.cumsum(lengths)])
            counts = sparse.csr_matrix((values, buckets, row_starts), (len(lengths), self._buckets))
            return weigh(counts), targets

        blocks = len(self._blocks)
        count = math.ceil(blocks / _BLOCKS_PER_BATCH)
        stretches = np.arange(count * math.ceil(blocks / count), dtype=np.int32).reshape(-1, count)
        for _ in range(epochs):
            for chosen in random.permuted(stretches, axis=1).T:
                rows, targets = read(*chosen[chosen < blocks])
                order = random.permutation(len(targets))
                yield rows[order], targets[order]
