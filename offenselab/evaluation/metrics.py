"""Holds the scores of one model on one set of posts, in the layout of metrics.json."""

import dataclasses
from typing import Any

import numpy as np


@dataclasses.dataclass(frozen=True)
class LabelFigures:
    precision: float
    recall: float
    f1: float
    support: int  # This many posts have the label.
    # These two are None unless labels are independent, and some posts have it and some do not.
    roc_auc: float | None = None
    average_precision: float | None = None


class Metrics(dict[str, Any]):
    """Gives the figures as attributes. As a dictionary, it is an entry of metrics.json."""

    @property
    def macro_f1(self) -> float:
        return self["macro_f1"]

    @property
    def interval(self) -> tuple[float, float] | None:
        """Returns the 95% interval of macro-F1."""
        return tuple(self["interval"]) if "interval" in self else None

    @property
    def weighted_f1(self) -> float:
        return self["weighted_f1"]

    @property
    def accuracy(self) -> float:
        return self["accuracy"]

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self["labels"])

    @property
    def per_class(self) -> dict[str, LabelFigures]:
        """Returns the figures of each label, except one that is unknown for every post."""
        return {label: LabelFigures(**figures) for label, figures in self["per_class"].items()}

    @property
    def confusion(self) -> np.ndarray:
        """Rows are true labels. An independent label has [[pass, false alarm], [miss, hit]]."""
        return np.array(self["confusion"])

    @property
    def multi_label(self) -> bool:
        return self.confusion.ndim == 3

    @property
    def posts(self) -> int:
        counted = self.confusion[0] if self.multi_label else self.confusion
        return self.get("posts", int(counted.sum()))

    @property
    def notes(self) -> list[str]:
        return self.get("notes", [])

    @property
    def signature(self) -> str | None:
        return self.get("signature")

    def __str__(self) -> str:
        bounds = " (95% interval {:.3f} to {:.3f})".format(*self.interval) if self.interval else ""
        return f"Macro-F1 {self.macro_f1:.3f}{bounds}"


def f1_by_label(truth: np.ndarray, decisions: np.ndarray) -> np.ndarray:
    """Returns each label's F1 from boolean `[..., posts, labels]`. An unused label scores 0.

    Probabilities in place of `truth` give the F1 that they lead one to expect.
    """
    hits = (truth * decisions).sum(axis=-2)
    return 2 * hits / np.maximum(truth.sum(axis=-2) + decisions.sum(axis=-2), 1)
