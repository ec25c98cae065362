"""Turns the user's files into examples, and gives published posts the user's labels."""

import functools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from offenselab.data.corpus import Corpus
from offenselab.data.examples import MAJORITY, SPLITS, UNKNOWN, Example, Target, TaskData
from offenselab.data.own import labels
from offenselab.data.own.description import CUSTOM
from offenselab.data.own.labelled_file import LabelledFile
from offenselab.data.own.splitting import TRAIN, split_off
from offenselab.data.own.tasks import how_to_map
from offenselab.data.posts import Stream, mapped
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme


def read_files(task: Corpus, *, test_only: bool = False) -> dict[str, LabelledFile]:
    return (task.own.for_test() if test_only else task.own).read()


def posts_by_row(file: LabelledFile, task: Corpus) -> dict[int, Example]:
    """Returns the labelled posts that are within the limit, by the numbers of their rows."""
    posts = _examples(file, np.arange(len(file.label_numbers)), task, "")
    pairs = zip(file.row_numbers(), posts, strict=True)
    return {number: post for number, post in pairs if number not in file.too_long}


def load_files(task: Corpus, prefix: str, test_only: bool) -> TaskData:
    files = read_files(task, test_only=test_only)
    for file in files.values():
        file.require_whole_posts()
        _require_known_labels(file, task)
    splits: dict[str, Iterable[Example]] = {split: [] for split in SPLITS}
    for split, (file, places) in _choose_rows(files).items():
        if split == "test" or not test_only:
            # Folds join train and dev, whose files may have the same ids.
            own_prefix = prefix + "dev:" * (split == "dev" and "dev" in files)
            splits[split] = _examples(file, places, task, own_prefix)
    checksums = {f"{split}_file/{file.path.name}": file.checksum for split, file in files.items()}
    return TaskData(CUSTOM, task.labels, splits["train"], splits["dev"], splits["test"], checksums)


def _choose_rows(files: Mapping[str, LabelledFile]) -> dict[str, tuple[LabelledFile, np.ndarray]]:
    """Returns each split's file and rows. Empty posts are kept only in a test file."""
    rows = {
        split: (file, np.flatnonzero(file.has_text | (split == "test")))
        for split, file in files.items()
    }
    if "train" not in rows:
        return rows
    file, places = rows["train"]
    keys, numbers = file.repeat_keys[places], file.label_numbers[places]
    missing = [split for split in ("test", "dev") if split not in files]
    parts = split_off(keys, numbers, len(missing))
    for part, split in enumerate(missing, 1):
        rows[split] = file, places[parts == part]
        if not len(rows[split][1]):
            raise UserError(
                f"{file.path} has too few different posts ({len(np.unique(keys))}) to split a "
                f"{split} set off. Add posts: each label needs 3, and does far better with 100."
            )
    # The keys are hashes, so their order is a shuffle, and undoes any sorting by label or date.
    shuffled = np.lexsort((numbers, keys))
    rows["train"] = file, places[shuffled[parts[shuffled] == TRAIN]]
    return rows


def _require_known_labels(file: LabelledFile, task: Corpus) -> None:
    known = task.labels.names
    if task.labels.multi_label == (file.shares is None):
        raise UserError(
            f"Of {file.path} and the training posts, only one can have several labels a post. Give "
            f"both the same form, with the labels {labels.listed(known)}."
        )
    strays = [name for name in file.names if not labels.find(task.own.label_map(name), known)]
    if not strays:
        return
    found, cure = labels.listed(strays), how_to_map(LabelScheme(tuple(strays)), task.labels)
    if not task.labels.multi_label:
        found = ", ".join(f"{name!r} (first in row {file.first_row(name):,})" for name in strays)
        cure = f"Correct those rows, or rename them. {cure}"
    raise UserError(f"{file.path} has labels that the training posts lack: {found}. {cure}")


def _relabelling(names: Sequence[str], task: Corpus, prefix: str) -> Callable[[Example], Example]:
    """Returns a function that turns a post with a target in `names` into one of the task."""
    places = [
        [place for place, name in enumerate(names) if labels.key(name) == labels.key(label)]
        for label in task.labels.names
    ]
    # A post of one class lacks all others, but nothing is known of another independent label.
    absent = UNKNOWN if task.labels.multi_label else 0.0

    @functools.lru_cache(1 << 10)
    def retargeted(target: Target) -> Target:
        return tuple(_highest([target[at] for at in each]) if each else absent for each in places)

    return lambda post: Example(prefix + post.id, post.text, retargeted(post.target))


def _highest(shares: Sequence[float]) -> float:
    """Returns the share of labels that a map joins. A no counts only if all of them are known."""
    known = [share for share in shares if not math.isnan(share)]
    is_decided = known and (len(known) == len(shares) or max(known) >= MAJORITY)
    return max(known) if is_decided else UNKNOWN


def _examples(file: LabelledFile, places: np.ndarray, task: Corpus, prefix: str) -> Stream[Example]:
    changed = _relabelling(list(map(task.own.label_map, file.names)), task, prefix)
    return Stream(lambda: map(changed, file.posts(places)), len(places))


def relabelled(data: TaskData, task: Corpus, prefix: str) -> TaskData:
    names, deviations = data.labels.names, data.deviations
    if (label_map := task.own.label_map.within(names)) and not data.labels.multi_label:
        names = tuple(map(label_map, names))
        deviations += (f"The labels of {data.name} are mapped: {label_map}.",)
    changed = _relabelling(names, task, prefix)
    train, dev, test = (mapped(changed, posts) for posts in data.splits.values())
    return TaskData(data.name, task.labels, train, dev, test, data.checksums, deviations)
