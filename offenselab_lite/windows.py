"""Scoring a post that is longer than the model's input."""

from typing import TypeVar

import numpy as np

from offenselab_lite.labels import LabelScheme

Token = TypeVar("Token")


def cut(ids: list[Token], size: int, long_posts: str) -> list[list[Token]]:
    """The post's first `size` ids, or windows that overlap by half and end where it ends."""
    if long_posts == "truncate" or len(ids) <= size:
        return [ids[:size]]
    last = len(ids) - size
    return [ids[start : start + size] for start in (*range(0, last, max(1, size // 2)), last)]


def combine(probabilities: np.ndarray, labels: LabelScheme) -> np.ndarray:
    """One row from a post's windows: the least harmless, since one insult is enough."""
    if labels.harmless is None:
        return probabilities.mean(axis=0)
    return probabilities[probabilities[:, labels.names.index(labels.harmless)].argmin()]
