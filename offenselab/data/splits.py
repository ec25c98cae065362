"""Makes a task's splits from sets of posts. No split depends on a run's seed."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import chain
from typing import TypeVar

import numpy as np

from offenselab.data.posts import Post, PostSet, Stream, relabel

T = TypeVar("T")

_SEED = 42  # Bulukin used this seed.


@dataclass(frozen=True)
class Split:
    sets: tuple[PostSet, ...]
    # It takes the posts of each set, and returns those of the split.
    select: Callable[..., list[Post] | Stream[Post]] = lambda posts: posts


@dataclass(frozen=True)
class Splits:
    train: Split
    dev: Split
    test: Split
    _: KW_ONLY
    # This task trains on these dev posts, so a merge with it leaves them out of dev.
    dev_is_trained_on_by: str | None = None


def cut_60_20_20(posts: PostSet, labels: Mapping[str, str] | None = None) -> Splits:
    """Splits the posts as Bulukin did. `labels` renames and drops classes beforehand."""

    def share(start: float, stop: float) -> Split:
        def select(found: list[Post]) -> list[Post]:
            kept = _shuffled(relabel(found, labels) if labels else found)
            return kept[int(start * len(kept)) : int(stop * len(kept))]

        return Split((posts,), select)

    return Splits(share(0, 0.6), share(0.6, 0.8), share(0.8, 1))


def mix(parts: Sequence[list[T] | Stream[T]]) -> list[T] | Stream[T]:
    """Shuffles parts together. A stream keeps its order, and the rest is spread through it."""
    held = _shuffled(list(chain.from_iterable(part for part in parts if isinstance(part, list))))
    streams = [part for part in parts if isinstance(part, Stream)]
    if not streams:
        return held
    return Stream(lambda: _interleave([held, *streams]), sum(map(len, parts)))


def _shuffled(rows: list[T]) -> list[T]:
    """Returns the order of pandas' `sample(frac=1, random_state=42)`."""
    return [rows[index] for index in np.random.RandomState(_SEED).permutation(len(rows))]


def _interleave(parts: Sequence[list[T] | Stream[T]]) -> Iterator[T]:
    generator = random.Random(_SEED)
    iterators = [iter(part) for part in parts]
    left = [len(part) for part in parts]
    while any(left):
        [index] = generator.choices(range(len(parts)), weights=left)
        left[index] -= 1
        yield next(iterators[index])
