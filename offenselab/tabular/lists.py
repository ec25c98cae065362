"""Chooses the list of records that holds the posts, in a JSON or XML document with several."""

from collections.abc import Iterable
from typing import NamedTuple

from offenselab.settings.files import FileOptions
from offenselab.tabular.fields import Keys, names_text
from offenselab.tabular.names import NUMBER_OR_LINK, TEXT_NAMES, matches, with_samples
from offenselab_lite.errors import UserError

_LISTS_OF_POSTS = (
    *TEXT_NAMES,
    {"replies", "reply", "answers", "data", "items", "results", "children"},
)


class Leaf(NamedTuple):
    """A field that holds a plain value."""

    path: Keys  # From the top of the document.
    records: Keys  # The path of the innermost list around it. It is empty at the top.
    sample: str

    @property
    def name(self) -> str:
        return ".".join(self.path)


def choose_list(
    name: str, leaves: Iterable[Leaf], options: FileOptions, *, top_is_list: bool
) -> tuple[Keys | None, list[str]]:
    """Returns the path of the shallowest list with text, and warnings of posts left out."""
    texts = _texts(list(leaves), options)
    filled = [leaf for leaf in texts if leaf.sample or (top_is_list and not leaf.records)]
    texts = sorted(filled or texts, key=lambda leaf: -len(leaf.path))
    lists = {leaf.records: leaf for leaf in texts}  # Each keeps its shallowest text.
    if not top_is_list and len(lists) > 1 and () in lists and len(lists[()].path) > 1:
        del lists[()]  # A text inside an object describes the document.
    if not lists:
        return None, []
    chosen = min(lists, key=len)
    rivals = [leaf for path, leaf in lists.items() if len(path) == len(chosen)]
    others = [
        leaf
        for path, leaf in lists.items()
        if len(path) > len(chosen) and matches(path[-1:], None, _LISTS_OF_POSTS)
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
    return chosen, [left_out.format(name, leaf.name) for leaf in others[:3]]


def _texts(leaves: list[Leaf], options: FileOptions) -> list[Leaf]:
    if not options.text_fields:
        return [leaf for leaf in leaves if _is_text(leaf)]
    given = options.text_fields[0]
    whole = [leaf for leaf in leaves if matches([leaf.name], given, ())]
    return whole or [leaf for leaf in leaves if matches(_shorter_names(leaf), given, ())]


def _is_text(leaf: Leaf) -> bool:
    """A field such as `comments` may count them, or link to them."""
    if NUMBER_OR_LINK.fullmatch(leaf.sample):
        return bool(matches(leaf.path[-1:], None, TEXT_NAMES[:1]))
    return names_text(leaf.path[-1:])


def _shorter_names(leaf: Leaf) -> list[str]:
    """A path may start at the record, or anywhere above it."""
    return [".".join(leaf.path[start:]) for start in range(len(leaf.records) + 1)]
