"""Puts a model's scores on the scale of the service that a site used before."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from offenselab_lite.predictor import (
    Calibrated,
    Description,
    Predictor,
    Wrapper,
    log_odds,
    log_sigmoid,
)


class ScoreMap(NamedTuple):
    """Gives one label's score on the old scale. It never falls when a model's score rises."""

    label: str
    weights: Sequence[float]  # These weigh the mean of all the labels' log-odds.
    # A curve through these points leads from that mean to the old log-odds. Beyond its ends,
    # where the site's file had too few posts, the two rise at the same rate.
    ours: Sequence[float]
    theirs: Sequence[float]

    def scores(self, probabilities: np.ndarray) -> np.ndarray:
        mean = (log_odds(probabilities) * self.weights).sum(axis=1)
        shift = np.interp(mean, self.ours, np.subtract(self.theirs, self.ours))
        return np.exp(log_sigmoid(mean + shift))


@dataclasses.dataclass(frozen=True)
class Matched(Wrapper):
    """Maps each label's score to the old scale. A label that has no map keeps its score."""

    maps: tuple[ScoreMap, ...]

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        return self.adjust(self.inner.predict_proba(texts))

    def adjust(self, probabilities: np.ndarray) -> np.ndarray:
        matched = probabilities.copy()
        for each in self.maps:
            matched[:, self.labels.names.index(each.label)] = each.scores(probabilities)
        return matched

    def save(self, folder: Path) -> Description:
        maps = [each._asdict() for each in self.maps]
        return {"kind": "matched", "maps": maps, "inner": self.inner.save(folder)}


def matched_labels(predictor: Predictor) -> tuple[str, ...]:
    if isinstance(predictor, Matched):
        return tuple(each.label for each in predictor.maps)
    return matched_labels(predictor.inner) if isinstance(predictor, Wrapper) else ()


def highest_after_exit(predictor: Predictor, limit: float) -> float:
    """Returns the highest final score that a post can get if it exits early, under `limit`."""
    if not isinstance(predictor, Wrapper):
        return limit
    if not isinstance(predictor, Matched):
        return highest_after_exit(predictor.inner, limit)
    row = np.full((1, len(predictor.labels.names)), limit)
    if isinstance(predictor.inner, Calibrated):
        row = predictor.inner.adjust(row)
    return max(limit, float(predictor.adjust(row).max()))
