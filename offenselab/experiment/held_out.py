"""Takes other tasks' dev and test posts out of what a stage trains on."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

from offenselab.data import TASKS, Corpus, Example, load
from offenselab.data.own.description import OwnData
from offenselab.data.own.tasks import resolve_task
from offenselab.data.posts import wording_key


def named(names: str | None, own: OwnData) -> tuple[Corpus, ...]:
    """Returns the tasks of the setting `held_out_tasks`."""
    return tuple(resolve_task(name, own) for name in filter(None, (names or "").split(",")))


def implied(source: Corpus, target: Corpus) -> tuple[Corpus, ...]:
    """Holds the target's posts out of a moderation corpus, which may have been drawn from them."""
    return (target,) if source.is_for_moderation else ()


def posts(tasks: Iterable[Corpus], data_dir: Path | None) -> Iterator[Example]:
    """Returns the dev and test posts of these tasks."""
    for task in dict.fromkeys(tasks):
        data = load(task, data_dir)
        yield from chain(data.dev, data.test)


def matcher(
    task: Corpus, held_out: Iterable[Corpus], data_dir: Path | None
) -> Callable[[Example], bool]:
    """Tells whether a post of `task` is a dev or test post of any of `held_out`."""
    wordings = {wording_key(post.text) for post in posts(held_out, data_dir)}
    # A mixture disguises and pads some posts, so its copies are known by their ids.
    originals = {
        f"{corpus}:{post.id}"
        for corpus in task.scored_on
        for post in load(TASKS[corpus], data_dir).train
        if wording_key(post.text) in wordings
    }
    return lambda post: (
        post.id.rpartition("-")[0] in originals or wording_key(post.text) in wordings
    )
