"""Chooses an offset for each class, which moves the lines between classes for the best macro-F1."""

from collections.abc import Sequence

import numpy as np

from offenselab.evaluation.metrics import f1_by_label
from offenselab.evaluation.scoring import Scored
from offenselab_lite.predictor import decide, to_logits

_CANDIDATES = np.linspace(-4, 4, 161)
_NEIGHBOURS = 9  # Averaging over nearby offsets keeps a lucky spike from winning.
_TIE_BREAK = 1e-4  # Among equally good offsets, the smallest wins.
_ROUNDS = 3
_CELLS_A_BATCH = 5_000  # A dev set of more logits than this has its candidates tried in batches.


def choose_offsets(
    dev: Scored, *, calibrated: bool = False, tasks: Sequence[np.ndarray] = ()
) -> tuple[float, ...]:
    """Finds what to add to each label's logit for the best macro-F1, by coordinate ascent.

    Calibrated probabilities stand in for the true labels. The macro-F1 that they lead one to expect
    is far less noisy than the one that a small dev set happens to give.

    If `tasks` gives the row numbers of several tasks, the aim is the mean of their macro-F1.
    """
    logits = to_logits(dev.probabilities, dev.labels)
    offsets = np.zeros(len(dev.labels.names))
    known = dev.is_known
    truth = (dev.probabilities if calibrated else dev.truth) * known
    parts = tasks or [np.arange(len(truth))]
    batches = np.array_split(_CANDIDATES, min(len(_CANDIDATES), 1 + logits.size // _CELLS_A_BATCH))

    def macro_f1(label: int, candidates: np.ndarray) -> np.ndarray:
        tried = np.where(np.arange(len(offsets)) == label, candidates[:, None, None], offsets)
        decisions = decide(logits + tried, dev.labels, above=0) & known
        scores = [f1_by_label(truth[rows], decisions[:, rows]) for rows in parts]
        return np.mean(scores, axis=(0, 2))

    # The rarest label goes first, since it gains the most. A class that dev lacks keeps 0.
    support = dev.truth.sum(axis=0)
    order = [label for label in np.argsort(support) if support[label]]
    for label in order * (1 if dev.labels.multi_label else _ROUNDS):
        scores = np.concatenate([macro_f1(label, candidates) for candidates in batches])
        padded = np.pad(scores, _NEIGHBOURS // 2, "edge")
        smooth = np.convolve(padded, np.ones(_NEIGHBOURS) / _NEIGHBOURS, "valid")
        offsets[label] = _CANDIDATES[np.argmax(smooth - _TIE_BREAK * np.abs(_CANDIDATES))]
    return tuple(offsets.round(2).tolist())
