"""Keep, review or remove: what is done with a post, by how likely it is to be harmful."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from offenselab_lite.labels import LabelScheme

OUTCOMES = ("keep", "review", "remove")


@dataclasses.dataclass(frozen=True)
class Policy:
    labels: tuple[str, ...]  # Those that count as harm.
    review_above: float
    remove_above: float
    base_rate: float | None = None  # The share of abuse in the traffic that it was set for.

    def outcomes(self, probabilities: np.ndarray, scheme: LabelScheme) -> list[str]:
        harms = harm(probabilities, scheme, self.labels)
        places = np.searchsorted([self.review_above, self.remove_above], harms)
        return [OUTCOMES[place] for place in places]


def harm(probabilities: np.ndarray, scheme: LabelScheme, labels: Sequence[str]) -> np.ndarray:
    """`[posts]`: that a post has any of `labels`. Of independent labels, the likeliest counts."""
    shares = probabilities[:, [scheme.names.index(label) for label in labels]]
    return shares.max(axis=1) if scheme.multi_label else np.minimum(shares.sum(axis=1), 1)
