"""Cuts a post that is longer than the model's input into windows, and joins their scores."""

import itertools
from collections.abc import Hashable, Iterable, Sequence, Sized
from typing import TypeVar

import numpy as np

from offenselab_lite.labels import LabelScheme

Token = TypeVar("Token")
Passage = tuple[str, float]  # This pairs a text with the divisor of its odds of harm.


def cut(ids: list[Token], size: int, long_posts: str) -> list[list[Token]]:
    """Returns the post's first `size` ids, or windows that overlap by half and reach its end."""
    if long_posts == "truncate" or len(ids) <= size:
        return [ids[:size]]
    last = len(ids) - size
    return [ids[start : start + size] for start in (*range(0, last, max(1, size // 2)), last)]


def by_post(rows: np.ndarray, posts: Iterable[Sized]) -> list[np.ndarray]:
    """Splits the rows into an array for each post, with a row for each of that post's windows."""
    ends = itertools.accumulate(map(len, posts), initial=0)
    return [rows[start:end] for start, end in itertools.pairwise(ends)]


def combine(probabilities: np.ndarray, labels: LabelScheme) -> np.ndarray:
    """Returns the least harmless of a post's windows, since one insult is enough.

    Without a harmless label, it returns their mean.
    """
    if labels.harmless is None:
        return probabilities.mean(axis=0)
    return probabilities[probabilities[:, labels.names.index(labels.harmless)].argmin()]


def spans_in(tokens: Sequence[Hashable], size: int) -> float:
    """Returns a post's length in windows. Repeats are ignored, so filler cannot lower the score."""
    if len(tokens) <= size:
        return 1.0
    return (len(set(zip(tokens, tokens[1:], tokens[2:], strict=False))) + 2) / size


def worst(
    probabilities: np.ndarray, labels: LabelScheme, spans: float | Sequence[float]
) -> np.ndarray:
    """Returns each label's worst score, for a post as long as `spans` windows end to end.

    Every span is another chance of a false alarm, so the odds of harm are divided by their number,
    as in Bonferroni's correction. A plain insult stays likely even so. `spans` may differ by row.
    """
    divisors = np.maximum(spans, 1).reshape(-1, 1)
    if labels.multi_label:
        return (probabilities / (probabilities + (1 - probabilities) * divisors)).max(axis=0)
    if labels.harmless is None:  # Any label may be the harmful one, and a mean would dilute it.
        highest = probabilities.max(axis=0)
        return highest / highest.sum()
    rows = probabilities * np.where(np.array(labels.names) == labels.harmless, divisors, 1)
    return combine(rows / rows.sum(axis=1, keepdims=True), labels)
