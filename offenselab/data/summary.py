"""Summarizes a task's data before training: its size, its balance and its repeats."""

from array import array
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from offenselab.data.examples import MAJORITY, Example, answers_by_label


@dataclass(frozen=True)
class DataSummary:
    rows: dict[str, int]
    label_counts: dict[str, tuple[int, ...]]  # The counts are in the order of the labels.
    shared_with_test: int  # This counts the test posts whose text is also in another split.
    conflicting: int  # This counts the texts that are labelled in more than one way.


def one_sided(examples: Iterable[Example]) -> list[int]:
    """Returns the places of the labels that are partly unknown, and have one value where known."""
    sides = answers_by_label(examples)
    return [place for place, seen in enumerate(sides) if None in seen and len(seen) < 3]


def summarize(
    splits: Mapping[str, Iterable[Example]], key: Callable[[str], Hashable] = str
) -> DataSummary:
    """Reads each split once, and keeps 12 bytes a row: a hash of its text, and its target.

    Texts with the same `key` count as one.
    """
    targets: dict[tuple[float, ...], int] = {}
    text_hashes, target_numbers = array("q"), array("I")
    spans = {}
    for name, examples in splits.items():
        start = len(text_hashes)
        for example in examples:
            text_hashes.append(hash(key(example.text)))
            target_numbers.append(targets.setdefault(example.target, len(targets)))
        spans[name] = slice(start, len(text_hashes))
    texts, numbers = np.asarray(text_hashes), np.asarray(target_numbers)

    shares = np.array(list(targets), ndmin=2)
    has_label = shares >= MAJORITY
    label_counts = {
        name: tuple((np.bincount(numbers[span], minlength=len(has_label)) @ has_label).tolist())
        for name, span in spans.items()
    }

    test = texts[spans.get("test", slice(0))]
    is_shared = np.zeros(len(test), bool)
    for name in spans.keys() - {"test"}:
        other = np.sort(texts[spans[name]])
        is_shared |= other.searchsorted(test, "left") < other.searchsorted(test, "right")
        del other

    return DataSummary(
        rows={name: span.stop - span.start for name, span in spans.items()},
        label_counts=label_counts,
        shared_with_test=int(is_shared.sum()),
        conflicting=len(conflicting_texts(texts, numbers, shares)),
    )


def conflicting_texts(texts: np.ndarray, numbers: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Returns the texts that have a label in one row and are known to lack it in another.

    Each row has an integer for its text, and the number of its target among `targets`.
    """
    order = texts.argsort()
    texts, numbers = texts[order], numbers[order]
    changes = np.flatnonzero((texts[1:] == texts[:-1]) & (numbers[1:] != numbers[:-1]))
    rows = np.union1d(changes, changes + 1)
    suspects, starts = np.unique(texts[rows], return_index=True)
    shares = targets[numbers[rows]]
    has, lacks = (
        np.logical_or.reduceat(s, starts) for s in (shares >= MAJORITY, shares < MAJORITY)
    )
    return suspects[(has & lacks).any(axis=1)]
