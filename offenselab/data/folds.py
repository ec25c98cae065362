"""Cross-validation, which leaves the test set untouched."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator

from offenselab.data.examples import Example, TaskData
from offenselab.data.posts import Stream
from offenselab.data.targets import stratum


def hold_out_fold(
    data: TaskData, fold: int, folds: int, key: Callable[[str], Hashable] = str
) -> TaskData:
    """Moves one of `folds` parts of train and dev into `test`, in place of the test set.

    Each class is dealt round the folds in turn, and texts with the same `key` stay together.
    """
    fold_of: dict[int, int] = {}
    dealt: Counter[Hashable] = Counter()
    for example in itertools.chain(data.train, data.dev):
        if (text := hash(key(example.text))) not in fold_of:
            fold_of[text] = dealt[stratum(example.target)] % folds
            dealt[stratum(example.target)] += 1

    def part(*splits: Iterable[Example], held_out: bool) -> Stream[Example]:
        def rows() -> Iterator[Example]:
            everything = itertools.chain(*splits)
            return filter(
                lambda row: (fold_of[hash(key(row.text))] == fold) == held_out, everything
            )

        return Stream(rows, sum(1 for _ in rows()))

    return dataclasses.replace(
        data,
        train=part(data.train, held_out=False),
        dev=part(data.dev, held_out=False),
        test=part(data.train, data.dev, held_out=True),
    )
