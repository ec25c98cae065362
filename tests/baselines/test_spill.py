import errno
import io
import tempfile

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import sparse

from baselines.spill import Spill
from offenselab_lite.errors import UserError


def spilled(counts, targets, chunk):
    spill = Spill(counts.shape[1])
    for start in range(0, len(targets), chunk):
        spill.write(counts[start : start + chunk], targets[start : start + chunk])
    return list(spill.batches(np.random.default_rng(0), 1, lambda rows: rows))


@settings(max_examples=20)
@given(rows=st.integers(1, 30_000), chunk=st.integers(50, 5000))
@example(rows=1, chunk=50)
def test_every_row_comes_back_once_with_its_target(rows, chunk):
    numbers = np.arange(rows)  # Row 0 has no terms.
    counts = sparse.csr_matrix(np.stack([numbers, numbers % 3], axis=1))
    batches = spilled(counts, numbers[:, None] % 5 == [0, 1], chunk)
    found = np.vstack([part.toarray() for part, _ in batches])
    np.testing.assert_array_equal(found[np.argsort(found[:, 0])], counts.toarray())
    targets = np.vstack([part for _, part in batches])
    np.testing.assert_array_equal(targets, found[:, :1] % 5 == [0, 1])


def test_batches_of_a_sorted_file_are_bounded_and_mixed():
    targets = np.arange(100_000)[:, None] < 20_000
    for _, part in spilled(sparse.csr_matrix((100_000, 1)), targets, 4096):
        assert len(part) <= 8192
        assert part.mean() == pytest.approx(0.2, abs=0.015)
        assert part[-1000:].mean() == pytest.approx(0.2, abs=0.06)


def test_a_full_disk_is_explained(monkeypatch):
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", lambda buffering: Full())
    with pytest.raises(UserError, match=r"No space left.*TMPDIR"):
        spilled(sparse.csr_matrix((1, 1)), np.ones((1, 1), bool), 1)
