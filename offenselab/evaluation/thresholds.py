"""The threshold on a label's probability that gives a wanted precision or recall on dev."""

import dataclasses

import numpy as np

from offenselab.evaluation.scoring import Scored
from offenselab_lite.errors import UserError, choose
from offenselab_lite.plurals import counted

LEAST_POSTS = 10  # A precision or recall over fewer says next to nothing.


@dataclasses.dataclass(frozen=True)
class Aim:
    label: str
    measure: str  # "precision" or "recall".
    level: float

    def __post_init__(self) -> None:
        if self.measure not in ("precision", "recall") or not 0 < self.level <= 1:
            raise UserError(
                f"A {self.measure} of {self.level:g} cannot be aimed at. "
                "Ask for a precision or recall above 0 and up to 1, such as 0.9."
            )

    def __str__(self) -> str:
        return f"{self.measure} {self.level:g} on {self.label}"


def choose_threshold(dev: Scored, aim: Aim) -> float:
    """Of the thresholds that meet the aim, the one that is best by the other measure."""
    label = choose("label", aim.label, {name: n for n, name in enumerate(dev.labels.names)})
    dev = dev.of_label(label)
    order = np.argsort(-dev.probabilities[:, 0])
    scores, is_label = dev.probabilities[order, 0], dev.truth[order, 0]
    if is_label.sum() < LEAST_POSTS:
        raise UserError(
            f"The dev set has {counted(is_label.sum(), 'post')} labelled {aim.label}, and a "
            f"threshold needs {LEAST_POSTS} or more. Train with more of them."
        )
    below = np.r_[scores[1:], -1.0]
    cuts = np.flatnonzero(scores > below)  # Posts of equal probability cannot be parted.
    hits = is_label.cumsum()[cuts]
    precision, recall = hits / (cuts + 1), hits / is_label.sum()
    if aim.measure == "recall":
        best = np.where(recall >= aim.level, precision, -1).argmax()
    else:
        precision[cuts + 1 < LEAST_POSTS] = 0
        if precision.max() < aim.level:
            raise UserError(
                f"No threshold gives {aim} over {LEAST_POSTS} or more dev posts. "
                + lower_aim_or("train a better model", precision.max())
            )
        best = np.where(precision >= aim.level, recall, -1).argmax()
    return float(scores[cuts[best]] + max(below[cuts[best]], 0)) / 2


def lower_aim_or(cure: str, most: float) -> str:
    """The advice when a precision is out of reach. One of 0 cannot be asked for."""
    reach = np.floor(100 * most) / 100
    return f"The most is {reach:g}: ask for that, or {cure}." if reach else f"{cure.capitalize()}."
