"""The vectors that scoring computes, as the SciPy matrices that scikit-learn trains on."""

from collections.abc import Sequence

from scipy import sparse

from offenselab_lite.linear import vectors
from offenselab_lite.linear.features import Features


def count_terms(features: Features, texts: Sequence[str]) -> sparse.csr_matrix:
    return _as_matrix(vectors.count_terms(features, texts))


class Weighting(vectors.Weighting):
    def __call__(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        return _as_matrix(super().__call__(counts))


def _as_matrix(rows: vectors.SparseRows) -> sparse.csr_matrix:
    return sparse.csr_matrix((rows.data, rows.indices, rows.indptr), rows.shape)
