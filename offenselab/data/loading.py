"""Reads the examples of a corpus."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from offenselab.data.corpus import Corpus
from offenselab.data.examples import SPLITS, Example, TaskData
from offenselab.data.own.description import CUSTOM
from offenselab.data.own.loading import load_files, relabelled
from offenselab.data.posts import Post, Stream, mapped
from offenselab.data.sources import locate
from offenselab.data.splits import Split, mix
from offenselab.data.tasks import TASKS, find_task
from offenselab_lite.files import sha256
from offenselab_lite.labels import LabelScheme

_INDIVIDUALS_HATEFUL = (
    "Offence aimed at an individual counts as hateful in OLID and SOLID, "
    "where Bulukin's figures count only offence aimed at a group."
)


def load_task(
    name: str,
    data_dir: Path | None = None,
    *,
    individuals_hateful: bool = False,
    test_only: bool = False,
) -> TaskData:
    """Reads a task, after downloading any of its files that are missing.

    Args:
        name: A task, or a merge such as "davidson+solid".
        data_dir: Holds one folder a corpus. Default: `$OFFENSELAB_DATA_DIR`, else the cache.
        individuals_hateful: In `solid`, whether offence aimed at an individual is hateful too.
        test_only: Needs only the test set's files, and leaves train and dev empty.

    Example:
        >>> load_task("demo").labels.names
        ('hateful', 'offensive', 'neither')
    """
    task = find_task(name, individuals_hateful=individuals_hateful)
    return load(task, data_dir, test_only=test_only)


def load(task: Corpus, data_dir: Path | None, *, test_only: bool = False) -> TaskData:
    """Reads any corpus. `test_only` needs only the test files, and leaves train and dev empty."""
    return (_load_own if task.is_own else _load_published)(task, data_dir, test_only)


def _load_own(task: Corpus, data_dir: Path | None, test_only: bool) -> TaskData:
    """Merges the user's files with the published parts, all in the labels of `task`."""
    is_merge = "+" in task.name
    # Parts with the same labels load together, since some merges leave out a dev set.
    alike = defaultdict(list)
    for part in task.parts:
        alike[TASKS[part].labels].append(part)
    parts = []
    for names in alike.values():
        data = load_task(
            "+".join(names),
            data_dir,
            individuals_hateful=task.individuals_hateful,
            test_only=test_only,
        )
        parts.append(relabelled(data, task, f"{data.name}:" * (is_merge and len(names) == 1)))
    if task.own.files:
        parts.append(load_files(task, f"{CUSTOM}:" * is_merge, test_only))
    if len(parts) == 1:
        return dataclasses.replace(parts[0], name=task.name)
    train, dev, test = (mix([getattr(part, split) for part in parts]) for split in SPLITS)
    checksums = {name: value for part in parts for name, value in part.checksums.items()}
    deviations = tuple(sentence for part in parts for sentence in part.deviations)
    return TaskData(task.name, task.labels, train, dev, test, checksums, deviations)


def _load_published(task: Corpus, data_dir: Path | None, test_only: bool) -> TaskData:
    test = {name: part.test for name, part in task.parts.items()}
    learnt = {} if test_only else task.parts
    train = {name: part.train for name, part in learnt.items()}
    dev = {
        name: part.dev for name, part in learnt.items() if part.dev_is_trained_on_by not in learnt
    }
    splits = [*train.values(), *dev.values(), *test.values()]
    sets = {posts.title: posts for split in splits for posts in split.sets}
    located = locate([posts.layouts for posts in sets.values()], data_dir)
    read = {
        title: posts.read(*paths.values())
        for (title, posts), paths in zip(sets.items(), located, strict=True)
    }

    def build(parts: Mapping[str, Split]) -> Iterable[Example]:
        is_merge = len(task.parts) > 1
        built = [
            _examples(
                split.select(*(read[posts.title] for posts in split.sets)),
                task.labels,
                id_prefix=f"{name}:" if is_merge else "",
            )
            for name, split in parts.items()
        ]
        return built[0] if built and not is_merge else mix(built)

    differences = {title: posts.compare(read[title]) for title, posts in sets.items()}
    deviations = [f"{title} {how}." for title, how in differences.items() if how]
    if task.individuals_hateful:
        deviations.append(_INDIVIDUALS_HATEFUL)
    files = {
        f"{file.corpus}/{path.name}": path for paths in located for file, path in paths.items()
    }
    checksums = {name: sha256(path) for name, path in files.items()}
    return TaskData(
        task.name, task.labels, build(train), build(dev), build(test), checksums, tuple(deviations)
    )


def _examples(
    posts: list[Post] | Stream[Post], labels: LabelScheme, id_prefix: str
) -> list[Example] | Stream[Example]:
    return mapped(lambda post: Example(id_prefix + post.id, post.text, post.target(labels)), posts)
