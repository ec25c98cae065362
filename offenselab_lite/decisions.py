"""Turns probabilities into labels, and into keep, review or remove.

Offsets and thresholds shape the decision, since the likeliest label is often not the best choice.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from offenselab_lite.labels import LabelScheme
from offenselab_lite.predictor import (
    Averaged,
    Description,
    Predictor,
    Wrapper,
    decide,
    log_odds,
    to_logits,
)

OUTCOMES = ("keep", "review", "remove")
SELF_HARM = "self_harm"


@dataclasses.dataclass(frozen=True)
class Policy:
    labels: tuple[str, ...]  # These labels count as harm.
    review_above: float
    remove_above: float
    base_rate: float | None = None  # The policy was set for traffic with this share of abuse.

    def outcomes(self, probabilities: np.ndarray, scheme: LabelScheme) -> list[str]:
        """Returns each post's outcome. Self-harm alone gives review at most, never removal."""
        abuse = [label for label in self.labels if label != SELF_HARM]
        is_flagged = harm(probabilities, scheme, self.labels) > self.review_above
        is_removed = harm(probabilities, scheme, abuse) > self.remove_above
        places = np.where(is_removed, 2, is_flagged)
        return [OUTCOMES[place] for place in places]


def harm(probabilities: np.ndarray, scheme: LabelScheme, labels: Sequence[str]) -> np.ndarray:
    """Returns each post's probability of having any of `labels`.

    Where the labels are independent, the likeliest of them counts.
    """
    shares = probabilities[:, [scheme.names.index(label) for label in labels]]
    return (
        shares.max(axis=1, initial=0) if scheme.multi_label else np.minimum(shares.sum(axis=1), 1)
    )


@dataclasses.dataclass(frozen=True)
class DecisionRule:
    """Decides on labels. By default it takes the likeliest, or each that is likelier than not."""

    offsets: tuple[float, ...] = ()  # These are added to the logits, to favour rare labels.
    # A label named here is given exactly when its probability is above its threshold. Where a post
    # has one label, only one can be named.
    thresholds: Mapping[str, float] = dataclasses.field(default_factory=dict)
    policy: Policy | None = None  # The policy gives an outcome, and changes no label.

    @classmethod
    def load(cls, saved: Description) -> "DecisionRule":
        policy = saved.get("policy")
        policy = policy and Policy(**policy | {"labels": tuple(policy["labels"])})
        return cls(tuple(saved["offsets"]), saved["thresholds"], policy)

    def save(self) -> Description:
        return {key: value for key, value in dataclasses.asdict(self).items() if value is not None}

    def decide(self, probabilities: np.ndarray, labels: LabelScheme) -> np.ndarray:
        """Returns which labels each text is given, as booleans of shape `[texts, labels]`."""
        return decide(self._scores(probabilities, labels), labels, above=0)

    def margins(self, probabilities: np.ndarray, labels: LabelScheme) -> np.ndarray:
        """Returns how far each text's decision is from changing, in logits."""
        scores = self._scores(probabilities, labels)
        if labels.multi_label:
            return np.abs(scores).min(axis=1)
        return np.diff(np.sort(scores, axis=1))[:, -1]

    def lead(self, probabilities: np.ndarray, labels: LabelScheme, of: Sequence[str]) -> np.ndarray:
        """Returns by how many logits the best label in `of` beats having none, for each text."""
        scores = self._scores(probabilities, labels)
        harmless = scores[:, labels.names.index(labels.harmless)] if labels.harmless else 0
        return scores[:, [labels.names.index(name) for name in of]].max(axis=1) - harmless

    def lowest_level(self, labels: LabelScheme) -> float:
        """Returns the least probability of harm at which a threshold or the policy acts, or 1."""
        levels = [1 - at if name == labels.harmless else at for name, at in self.thresholds.items()]
        return min([*levels, self.policy.review_above if self.policy else 1])

    def _scores(self, probabilities: np.ndarray, labels: LabelScheme) -> np.ndarray:
        scores = to_logits(probabilities, labels) + (self.offsets or 0)
        for name, threshold in self.thresholds.items():
            label = labels.names.index(name)
            to_beat = 0 if labels.multi_label else np.delete(scores, label, axis=1).max(axis=1)
            lead = log_odds(probabilities[:, label]) - log_odds(np.array(threshold))
            scores[:, label] = to_beat + lead
        return scores


@dataclasses.dataclass(frozen=True)
class Ruled(Wrapper):
    """Attaches a rule to a predictor, and changes no probability. The outermost rule decides."""

    rule: DecisionRule

    def save(self, folder: Path) -> Description:
        return {"kind": "ruled", "rule": self.rule.save(), "inner": self.inner.save(folder)}


def rule_of(predictor: Predictor) -> DecisionRule:
    """Returns a predictor's rule. For an ensemble, it holds only the members' mean offsets."""
    if isinstance(predictor, Averaged):
        none = (0.0,) * len(predictor.labels.names)
        offsets = [rule_of(member).offsets or none for member in predictor.members]
        return DecisionRule(tuple(np.mean(offsets, axis=0).tolist()))
    return predictor.rule if isinstance(predictor, Ruled) else DecisionRule()


def without_rule(predictor: Predictor) -> Predictor:
    return predictor.inner if isinstance(predictor, Ruled) else predictor
