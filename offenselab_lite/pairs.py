"""Pairs a network with a linear model, in a blend for accuracy or a cascade for speed."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from offenselab_lite.decisions import DecisionRule
from offenselab_lite.languages import language_of
from offenselab_lite.predictor import Description, Predictor, Wrapper, to_logits, to_probabilities

# The network's files stay at the top of a model's folder, where --init_checkpoint finds them.
LINEAR_FOLDER = "linear"
FAST_FOLDER = "fast"


@dataclasses.dataclass(frozen=True)
class Blended(Wrapper):
    """Scores a post by a weighted sum of the two models' logits."""

    linear: Predictor
    weights: tuple[float, ...]  # The first weighs `inner`, and the second `linear`.
    biases: tuple[float, ...]

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        return self.blend(self.inner.predict_proba(texts), self.linear.predict_proba(texts))

    def blend(self, inner: np.ndarray, linear: np.ndarray) -> np.ndarray:
        logits = [to_logits(probabilities, self.labels) for probabilities in (inner, linear)]
        return to_probabilities(np.tensordot(self.weights, logits, 1) + self.biases, self.labels)

    def unblend(self, blend: np.ndarray, linear: np.ndarray) -> np.ndarray:
        """Recovers the probabilities that `inner` gave, without the cost of asking it again."""
        rest = to_logits(blend, self.labels) - self.weights[1] * to_logits(linear, self.labels)
        return to_probabilities((rest - self.biases) / self.weights[0], self.labels)

    def save(self, folder: Path) -> Description:
        return {
            "kind": "blended",
            "weights": list(self.weights),
            "biases": list(self.biases),
            "inner": self.inner.save(folder),
            "linear": _save_in(folder / LINEAR_FOLDER, self.linear),
        }


@dataclasses.dataclass(frozen=True)
class Cascade(Wrapper):
    """`fast` answers the posts that it is sure of, and `inner` the rest. Both are calibrated."""

    fast: Predictor
    rule: DecisionRule
    cutoff: float  # `fast` is sure of a post whose margin under `rule` is at least this.
    # `fast` answers only in these languages, since any other looks harmless to it. The field is
    # empty unless `inner` reads more of them.
    languages: tuple[str, ...] = ()

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        probabilities = self.fast.predict_proba(texts)
        if len(doubtful := np.flatnonzero(~self.is_sure(texts, probabilities))):
            probabilities[doubtful] = self.inner.predict_proba([texts[row] for row in doubtful])
        return probabilities

    def is_sure(self, texts: Sequence[str], fast_probabilities: np.ndarray) -> np.ndarray:
        sure = self.rule.margins(fast_probabilities, self.labels) >= self.cutoff
        for row in np.flatnonzero(sure) if self.languages else ():
            sure[row] = language_of(texts[row], self.languages) in (None, *self.languages)
        return sure

    def save(self, folder: Path) -> Description:
        return {
            "kind": "cascade",
            "rule": self.rule.save(),
            "cutoff": self.cutoff,
            **({"languages": list(self.languages)} if self.languages else {}),
            "inner": self.inner.save(folder),
            "fast": _save_in(folder / FAST_FOLDER, self.fast),
        }


def _save_in(folder: Path, predictor: Predictor) -> Description:
    folder.mkdir()
    return predictor.save(folder)
