"""Trains a linear model on a stream of any length."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy import sparse

from baselines.learners import LEARNERS, UNKNOWN, Problem
from baselines.spill import Spill
from offenselab_lite.errors import UserError, choose
from offenselab_lite.linear.features import FEATURES, Features
from offenselab_lite.linear.model import LinearModel
from offenselab_lite.linear.vectors import SparseRows, Weighting, bucket_count, count_terms

_ROWS_AT_ONCE = 4096
_STEPS = 250_000  # SGD has settled after about this many rows.
_FEWEST_EPOCHS, _MOST_EPOCHS = 2, 100
_CERTAIN = 1e9  # No post can outweigh this bias.

LabelledText = tuple[str, Sequence[float]]


def train_linear(
    rows: Iterable[LabelledText],
    *,
    algorithm: str,
    features: str,
    multi_label: bool,
    class_weights: Sequence[float] | None,
    seed: int,
    epochs: int | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> LinearModel:
    """Reads `rows` once into a temporary file, and learns from that.

    Args:
        rows: Cleaned texts, each with a one-hot or multi-hot target, in any order. NaN is unknown.
        algorithm: `svm`, `lr` or `nb`.
        features: A key of `FEATURES`.
        class_weights: One a class. If `multi_label`, the weight of the rows that have the label.
        epochs: By default, chosen from the number of rows. Naive Bayes always takes one.
        on_progress: Gets the rows learnt from and their total over all epochs, once all are read.
    """
    make_learner = choose("linear algorithm", algorithm, LEARNERS)
    chosen = choose("features", features, FEATURES)
    if epochs is not None and epochs < 1:
        raise UserError(f"A linear model needs --num_train_epochs of 1 or more, not {epochs}.")
    spill = Spill(bucket_count(chosen))
    weighting, count, positives, negatives = _read(rows, chosen, spill)
    weights = np.ones(len(positives)) if class_weights is None else np.array(class_weights)
    learner = make_learner(Problem(chosen, multi_label, count, positives, weights))
    epochs = 1 if algorithm == "nb" else epochs or _default_epochs(count)
    random = np.random.default_rng(seed)
    done, total = 0, count * epochs
    for vectors, targets in spill.batches(random, epochs, lambda rows: as_matrix(weighting(rows))):
        done += len(targets)
        learner.learn(vectors, targets, done / total)
        if on_progress:
            on_progress(done, total)

    kernel, bias = learner.solution()
    # A label that no row has, or that every row has, gets a fixed answer.
    bias[negatives == 0] = _CERTAIN
    bias[positives == 0] = -_CERTAIN
    return LinearModel(features, learner.link, weighting, kernel, bias)


def _read(
    rows: Iterable[LabelledText], features: Features, spill: Spill
) -> tuple[Weighting, int, np.ndarray, np.ndarray]:
    """Fills `spill`. Returns the weighting and the counts of all, positive and negative rows."""
    posts_per_bucket = np.zeros(bucket_count(features), np.int64)
    count, positives, negatives = 0, np.zeros((), np.int64), np.zeros((), np.int64)
    stream = iter(rows)
    while chunk := list(itertools.islice(stream, _ROWS_AT_ONCE)):
        counts = as_matrix(count_terms(features, [text for text, _ in chunk]))
        shares = np.array([target for _, target in chunk], float)
        targets = np.where(np.isnan(shares), UNKNOWN, shares >= 0.5).astype(np.int8)
        spill.write(counts, targets)
        posts_per_bucket += np.bincount(counts.indices, minlength=len(posts_per_bucket))
        count, positives = count + len(chunk), positives + (targets == 1).sum(axis=0)
        negatives = negatives + (targets == 0).sum(axis=0)
    if not count:
        raise UserError("There are no rows to train on. Check the training file.")
    weighting = Weighting.fit(features, posts_per_bucket, count)
    if not len(weighting.buckets):
        raise UserError("The training posts hold no words to learn from. Check --text_column.")
    return weighting, count, positives, negatives


def as_matrix(rows: SparseRows) -> sparse.csr_matrix:
    """Turns the vectors that scoring computes into the matrix that scikit-learn trains on."""
    return sparse.csr_matrix((rows.data, rows.indices, rows.indptr), rows.shape)


def _default_epochs(rows: int) -> int:
    return min(max(math.ceil(_STEPS / rows), _FEWEST_EPOCHS), _MOST_EPOCHS)
