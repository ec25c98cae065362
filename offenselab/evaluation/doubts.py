"""Which posts most deserve a person's time: those likely mislabelled, or worth labelling."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from offenselab.data import LabelScheme

_NEAR_REPEAT = 0.7  # The share of two posts' words that both have.
_WORD = re.compile(r"[^\W\d_]+")


def label_doubt(targets: np.ndarray, probabilities: np.ndarray, labels: LabelScheme) -> np.ndarray:
    """`[posts]`, from 0 to 1, by a model that has not seen them. An unknown label raises none."""
    if labels.multi_label:
        return np.nan_to_num(np.abs(probabilities - targets)).max(axis=1)
    return 1 - (probabilities * targets).sum(axis=1)


def without_near_repeats(order: Iterable[int], posts: Sequence[str]) -> Iterator[int]:
    """Those of `order` that are unlike every earlier one. `posts` are cleaned."""
    chosen: list[set[str]] = []
    for place in order:
        words = set(_WORD.findall(posts[place].lower())) or set(posts[place].split())
        if words and all(
            len(words & other) < _NEAR_REPEAT * len(words | other) for other in chosen
        ):
            chosen.append(words)
            yield place
