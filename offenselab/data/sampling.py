"""Stratified parts of a task's posts: seeded samples, and the folds of cross-validation."""

import dataclasses
import itertools
import random
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping

from offenselab.data.examples import Example, TaskData, stratum
from offenselab.data.posts import Stream
from offenselab_lite.errors import UserError

_Stratum = tuple[bool | None, ...]


def sample(examples: Iterable[Example], size: int, seed: int) -> Iterable[Example]:
    """Returns up to `size` examples, in their order and with the same share of each class.

    Every class keeps an example where `size` allows. Each set of labels is a stratum of its own.
    It takes two passes, and holds only the sample.
    """
    if size < 0:
        raise UserError(f"Cannot take a sample of {size} examples. Ask for 1 or more.")
    if isinstance(examples, Iterator):
        examples = list(examples)  # An iterator would not survive the first pass.
    left = Counter(stratum(example.target) for example in examples)
    if left.total() <= size:
        return examples
    wanted = _quotas(left, size)
    generator = random.Random(seed)
    chosen = []
    for example in examples:  # This is selection sampling (Knuth's Algorithm S) in each stratum.
        kind = stratum(example.target)
        if generator.random() * left[kind] < wanted[kind]:
            chosen.append(example)
            wanted[kind] -= 1
        left[kind] -= 1
    return chosen


def _quotas(counts: Counter[_Stratum], size: int) -> dict[_Stratum, int]:
    total = counts.total()
    shares = {target: size * count / total for target, count in counts.items()}
    needed = _covering(counts)[:size]
    least = {target: int(target in needed) for target in counts}
    quotas = {target: max(int(share), least[target]) for target, share in shares.items()}

    def excess(target: _Stratum) -> float:
        return quotas[target] - shares[target]

    while sum(quotas.values()) < size:
        quotas[min(quotas, key=excess)] += 1
    while sum(quotas.values()) > size:
        can_spare = (target for target in quotas if quotas[target] > least[target])
        quotas[max(can_spare, key=excess)] -= 1
    return quotas


def _covering(counts: Mapping[_Stratum, int]) -> list[_Stratum]:
    """Returns a few strata that between them have every class, the most useful first."""
    # Having no label at all is a class too.
    uncovered = {
        target: {index for index, value in enumerate(target) if value} or {-1} for target in counts
    }
    chosen = []
    while any(uncovered.values()):
        best = max(counts, key=lambda target: (len(uncovered[target]), counts[target]))
        chosen.append(best)
        uncovered = {target: classes - uncovered[best] for target, classes in uncovered.items()}
    return chosen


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
