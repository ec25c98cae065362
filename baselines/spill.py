"""Keeps rows on disk, and reads them back shuffled, a bounded number at a time."""

import contextlib
import math
import tempfile
from array import array
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from offenselab_lite.errors import UserError

_BLOCK_ROWS = 64
_BLOCKS_PER_BATCH = 128
_LARGEST_COUNT = np.iinfo(np.uint16).max


class Spill:
    """Holds term counts and targets in small blocks. Write every row before reading any."""

    def __init__(self, buckets: int) -> None:
        # The file has no name, so not even a killed process leaves it behind.
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._buckets = buckets
        self._labels = 0
        self._offsets = array("q")
        self._block_rows = array("B")

    def close(self) -> None:
        with contextlib.suppress(OSError):  # On a full disk, closing fails as the write did.
            self._file.close()

    def write(self, counts: sparse.csr_matrix, targets: np.ndarray) -> None:
        """Appends rows. `targets` has the shape `[rows, labels]`, and a byte for each entry."""
        self._labels = targets.shape[1]
        try:
            for start in range(0, len(targets), _BLOCK_ROWS):
                end = start + _BLOCK_ROWS
                self._write_block(counts, counts.indptr[start : end + 1], targets[start:end])
            self._file.flush()
        except OSError as error:
            raise UserError(
                f"Cannot keep the training rows in {tempfile.gettempdir()}: {error.strerror}. "
                "Set TMPDIR to a folder with more room."
            ) from error

    def batches(
        self, random: np.random.Generator
    ) -> Iterator[tuple[sparse.csr_matrix, np.ndarray]]:
        """Yields every row once, in batches and in random order.

        Each batch takes one block from each stretch of the file, so it has about the labels of
        the whole even if the file is sorted by label.
        """
        blocks = len(self._offsets)
        count = math.ceil(blocks / _BLOCKS_PER_BATCH)
        stretches = np.arange(count * math.ceil(blocks / count), dtype=np.int32).reshape(-1, count)
        for chosen in random.permuted(stretches, axis=1).T:
            parts = zip(*map(self._read_block, chosen[chosen < blocks]), strict=True)
            targets, lengths, buckets, values = map(np.concatenate, parts)
            row_starts = np.concatenate([[0], np.cumsum(lengths)])
            counts = sparse.csr_matrix((values, buckets, row_starts), (len(lengths), self._buckets))
            order = random.permutation(len(targets))
            yield counts[order], targets[order]

    def _write_block(
        self, counts: sparse.csr_matrix, bounds: np.ndarray, targets: np.ndarray
    ) -> None:
        self._offsets.append(self._file.tell())
        self._block_rows.append(len(targets))
        terms = slice(bounds[0], bounds[-1])
        self._file.write(targets.tobytes())
        self._file.write(np.diff(bounds).astype(np.int32).tobytes())
        self._file.write(counts.indices[terms].astype(np.int32).tobytes())
        self._file.write(np.minimum(counts.data[terms], _LARGEST_COUNT).astype(np.uint16).tobytes())

    def _read_block(self, block: int) -> tuple[np.ndarray, ...]:
        self._file.seek(self._offsets[block])
        rows = self._block_rows[block]
        targets = self._read(np.int8, rows * self._labels).reshape(rows, -1)
        lengths = self._read(np.int32, rows)
        terms = int(lengths.sum())
        return targets, lengths, self._read(np.int32, terms), self._read(np.uint16, terms)

    def _read(self, dtype: type, count: int) -> np.ndarray:
        return np.frombuffer(self._file.read(count * np.dtype(dtype).itemsize), dtype)
