"""A labelled post, its target, and the posts of a task.

A target is a share from 0 to 1 for each label, or unknown. Unknown never counts as 0.
"""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from offenselab_lite.labels import LabelScheme

SPLITS = ("train", "dev", "test")

Target = tuple[float, ...]

# Always use this one object. Tuples that hold it are then equal, though NaN equals nothing.
UNKNOWN = math.nan
MAJORITY = 0.5  # A post has a label if it gets at least this share of the votes.


@functools.lru_cache(1 << 10)
def stratum(target: Target) -> tuple[bool | None, ...]:
    """Returns whether the post has each label, or None where nobody knows."""
    return tuple(None if math.isnan(share) else share >= MAJORITY for share in target)


def labels_given(target: Target, names: Sequence[str]) -> list[str]:
    """Returns the labels in `names` that the post is known to have."""
    return list(itertools.compress(names, stratum(target)))


class Example(NamedTuple):
    id: str
    text: str
    target: Target


def answers_by_label(posts: Iterable[Example]) -> list[set[bool | None]]:
    """Returns for each label which of True, False and None, for unknown, the posts have."""
    return list(map(set, zip(*{stratum(post.target) for post in posts}, strict=True)))


def unlabelled(posts: Iterable[Example], label_count: int) -> list[Example]:
    """Returns the posts with a target in which each of so many labels is unknown."""
    return [post._replace(target=(UNKNOWN,) * label_count) for post in posts]


@dataclass(frozen=True)
class TaskData:
    """A task's splits. Each can be iterated many times, always in the same order.

    A split may be streamed from a file of millions of rows, so it has no length and no index.
    """

    name: str
    labels: LabelScheme
    train: Iterable[Example]
    dev: Iterable[Example]
    test: Iterable[Example]
    checksums: Mapping[str, str]  # This holds each source file's SHA-256, by "corpus/name".
    deviations: tuple[str, ...] = ()  # These sentences say how the data differs from the published.

    @property
    def splits(self) -> dict[str, Iterable[Example]]:
        return {"train": self.train, "dev": self.dev, "test": self.test}

    def posts_in(self, splits: Iterable[str]) -> Iterator[Example]:
        return itertools.chain.from_iterable(self.splits[split] for split in splits)
