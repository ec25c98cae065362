"""The threshold on a label's probability that promises a wanted precision or recall."""

import dataclasses

import numpy as np

from offenselab.evaluation.promises import Cuts, require_level
from offenselab.evaluation.scoring import Scored
from offenselab_lite.errors import UserError, choose


@dataclasses.dataclass(frozen=True)
class Aim:
    label: str
    measure: str  # "precision" or "recall".
    level: float

    def __post_init__(self) -> None:
        choose("measure", self.measure, dict.fromkeys(("precision", "recall")))
        require_level(self.measure, self.level)

    def __str__(self) -> str:
        return f"{self.measure} {self.level:g} on {self.label}"


def choose_threshold(dev: Scored, aim: Aim) -> float:
    """Of the thresholds that dev shows to meet the aim, the best by the other measure."""
    label = choose("label", aim.label, {name: n for n, name in enumerate(dev.labels.names)})
    dev = dev.of_label(label)
    scores, is_label = dev.probabilities[:, 0], dev.truth[:, 0]
    if not is_label.any():
        raise UserError(f"No dev post is labelled {aim.label}. Train with a --dev_file of some.")
    cuts = Cuts.of(scores[is_label], scores[~is_label])
    if aim.measure == "precision":
        return float(cuts.thresholds[cuts.for_precision(aim.level)])
    precision = cuts.caught / np.maximum(cuts.caught + cuts.alarms, 1)
    return float(cuts.thresholds[precision[: cuts.for_recall(aim.level) + 1].argmax()])
