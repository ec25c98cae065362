"""Takes other tasks' dev and test posts out of what a stage trains on."""

import dataclasses
import functools
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, filterfalse
from pathlib import Path
from typing import Any

from offenselab.data.corpus import Corpus
from offenselab.data.examples import Example, TaskData
from offenselab.data.loading import load
from offenselab.data.own.description import OwnData
from offenselab.data.own.tasks import resolve_task
from offenselab.data.posts import Stream, wording_key
from offenselab.data.tasks import TASKS
from offenselab.settings.spec import Spec


def named(spec: Spec) -> tuple[Corpus, ...]:
    """Returns the tasks of the setting `held_out_tasks`."""
    names = filter(None, (spec.overrides.get("held_out_tasks") or "").split(","))
    return tuple(resolve_task(name, OwnData.of(spec)) for name in names)


def implied(source: Corpus, target: Corpus) -> tuple[Corpus, ...]:
    """Holds the target's posts out of a moderation corpus, which may have been drawn from them."""
    return (target,) if source.is_for_moderation else ()


def posts(tasks: Iterable[Corpus], data_dir: Path | None) -> Iterator[Example]:
    """Returns the dev and test posts of these tasks."""
    for task in dict.fromkeys(tasks):
        data = load(task, data_dir)
        yield from chain(data.dev, data.test)


def take_out(
    others: Sequence[Corpus],
    task: Corpus,
    data: TaskData,
    splits: Sequence[str],
    data_dir: Path | None,
) -> tuple[TaskData, tuple[str, ...]]:
    """Takes the dev and test posts of `others` out of these splits, and gives their ids too."""
    if not others:
        return data, ()
    wordings = {wording_key(post.text) for post in posts(others, data_dir)}
    # A mixture disguises and pads some posts, so its copies are known by their ids.
    originals = {
        f"{corpus}:{post.id}"
        for corpus in task.scored_on
        for post in load(TASKS[corpus], data_dir).train
        if wording_key(post.text) in wordings
    }

    def is_held_out(post: Example) -> bool:
        return post.id.rpartition("-")[0] in originals or wording_key(post.text) in wordings

    taken_out: list[str] = []
    kept: dict[str, Any] = {}
    for split in splits:
        whole = data.splits[split]
        if ids := [post.id for post in filter(is_held_out, whole)]:
            rest = functools.partial(filterfalse, is_held_out, whole)
            kept[split] = Stream(rest, sum(1 for _ in whole) - len(ids))
            taken_out += ids
    return dataclasses.replace(data, **kept), tuple(taken_out)
