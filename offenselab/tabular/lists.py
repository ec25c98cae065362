"""Chooses the list of records that holds the posts, in a JSON or XML document with several."""

from collections.abc import Iterable, Set
from itertools import product
from typing import NamedTuple

from offenselab.settings.files import FileOptions
from offenselab.tabular.fields import Keys
from offenselab.tabular.names import (
    REPLY_NAMES,
    TEXT_NAMES,
    could_be_text,
    is_text_name,
    matches,
    with_samples,
)
from offenselab.tabular.threads import leads_to_replies
from offenselab_lite.errors import UserError

_LISTS_OF_POSTS = (*TEXT_NAMES, {*REPLY_NAMES, "reply", "data", "items", "results"})


class Leaf(NamedTuple):
    """A field that holds a plain value."""

    path: Keys  # The path starts at the top of the document.
    records: Keys  # This is the path of the innermost list around the field, or empty at the top.
    sample: str

    @property
    def name(self) -> str:
        return ".".join(self.path)


def choose_list(
    name: str, leaves: Iterable[Leaf], options: FileOptions, replies: Set[str], *, top_is_list: bool
) -> tuple[Keys | None, list[str]]:
    """Returns the path of the shallowest list with text, and warnings of posts left out.

    Lists under the names in `replies` are read with the posts that hold them.
    """
    texts = _texts(list(leaves), options)
    filled = [leaf for leaf in texts if leaf.sample or (top_is_list and not leaf.records)]
    texts = sorted(filled or texts, key=lambda leaf: -len(leaf.path))
    lists = {leaf.records: leaf for leaf in texts}  # Each list keeps its shallowest text.
    if not top_is_list and len(lists) > 1 and () in lists and len(lists[()].path) > 1:
        del lists[()]  # A text inside an object describes the document.
    if not lists:
        return None, []
    chosen = min(lists, key=len)
    rivals = [leaf for path, leaf in lists.items() if len(path) == len(chosen)]
    others = [
        leaf
        for path, leaf in lists.items()
        if len(path) > len(chosen) and matches(path[-1:], _LISTS_OF_POSTS)
    ]
    if not (chosen or top_is_list or options.text_fields):
        rivals += others
    if len(rivals) > 1:
        raise UserError(
            f"{name} has text in several lists: "
            f"{with_samples((leaf.name, leaf.sample) for leaf in rivals)}. "
            "Pass the path of the posts as --text_column."
        )
    left_out = "{0} has more posts in {1}, which are not read. --text_column={1} reads those."
    unread = [
        leaf
        for leaf in others
        if leaf.path[: len(chosen)] != chosen
        or not leads_to_replies(leaf.records[len(chosen) :], replies)
    ]
    return chosen, [left_out.format(name, leaf.name) for leaf in unread[:3]]


def thread_start(leaves: list[Leaf]) -> Keys | None:
    """Returns the path of a post that is in no list, and has the shape of its own replies."""
    texts = list(filter(_is_text, leaves))
    for first, reply in product((leaf for leaf in texts if not leaf.records), texts):
        shape = reply.path[len(reply.records) :]
        start = first.path[: -len(shape)]
        is_inside = reply.path[: len(start)] == start
        if (
            (*start, *shape) == first.path
            and is_inside
            and leads_to_replies(reply.records[len(start) :])
        ):
            return start
    return None


def _texts(leaves: list[Leaf], options: FileOptions) -> list[Leaf]:
    if not options.text_fields:
        return [leaf for leaf in leaves if _is_text(leaf)]
    given = options.text_fields[0]
    named = [leaf for leaf in leaves if matches(_shorter_names(leaf), given)]
    whole = next((leaf for leaf in named if matches([leaf.name], given)), None)
    above = whole.records if whole else ()
    return [leaf for leaf in named if leaf.records[: len(above)] == above]


def _is_text(leaf: Leaf) -> bool:
    return is_text_name(leaf.path[-1]) and could_be_text(leaf.path[-1], leaf.sample)


def _shorter_names(leaf: Leaf) -> list[str]:
    """Returns the names of a leaf, whose path may start at its record or anywhere above."""
    return [".".join(leaf.path[start:]) for start in range(len(leaf.records) + 1)]
