"""A labelled post, and a task's posts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from offenselab_lite.labels import LabelScheme

SPLITS = ("train", "dev", "test")


class Example(NamedTuple):
    id: str
    text: str
    target: tuple[float, ...]  # For each label, a share from 0 to 1 or `targets.UNKNOWN`.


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
    checksums: Mapping[str, str]  # SHA-256 of each source file, by "corpus/name".
    deviations: tuple[str, ...] = ()  # Sentences on how the data differs from the published data.
