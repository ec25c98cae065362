"""The wrong answers that a model was surest of."""

import itertools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from offenselab.evaluation.scoring import Scored

_SHOWN = 20


class Mistake(NamedTuple):
    id: str
    text: str
    labels: list[str]
    predictions: list[str]
    confidence: float


def surest_mistakes(scored: Scored, texts: Mapping[str, str]) -> list[Mistake]:
    """Surest first. A multi-label post counts as its surest wrong label, set or missed."""
    decisions = scored.decisions
    wrong = (decisions != scored.truth) & scored.is_known
    if scored.labels.multi_label:
        confidence = (np.maximum(scored.probabilities, 1 - scored.probabilities) * wrong).max(1)
    else:
        confidence = (scored.probabilities * decisions).sum(axis=1)
    rows = np.flatnonzero(wrong.any(axis=1))
    return [
        Mistake(
            scored.ids[row],
            texts[scored.ids[row]],
            list(itertools.compress(scored.labels.names, scored.truth[row])),
            list(itertools.compress(scored.labels.names, decisions[row])),
            float(confidence[row]),
        )
        for row in rows[np.argsort(-confidence[rows], kind="stable")[:_SHOWN]]
    ]
