"""Takes other tasks' dev and test posts out of what a stage trains on."""

import html
import re
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path

from offenselab.data import TASKS, Example, Task
from offenselab.data.own.tasks import load
from offenselab.data.posts import repeat_key

_NOT_THE_WORDING = re.compile(r"https?://\S+|@\w+|<user>|\b(?:url|rt)\b|[\W_]")


def matcher(
    task: Task, held_out: Iterable[Task], data_dir: Path | None
) -> Callable[[Example], bool]:
    """Tells whether a post of `task` is a dev or test post of any of `held_out`."""
    others = (load(each, data_dir) for each in dict.fromkeys(held_out))
    wordings = {_wording(post.text) for data in others for post in chain(data.dev, data.test)}
    # A mixture disguises and pads some posts, so its copies are known by their ids.
    originals = {
        f"{corpus}:{post.id}"
        for corpus in task.scored_on
        for post in load(TASKS[corpus], data_dir).train
        if _wording(post.text) in wordings
    }
    return lambda post: post.id.rpartition("-")[0] in originals or _wording(post.text) in wordings


def _wording(text: str) -> str:
    """Corpora that share a tweet write its mentions, links and punctuation in their own ways."""
    return _NOT_THE_WORDING.sub("", html.unescape(text).casefold()) or repeat_key(text)
