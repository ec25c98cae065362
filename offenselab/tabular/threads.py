"""Finds the posts that lie outside the text field: nested replies, and posts with only a title."""

from collections.abc import Iterable, Iterator, Sequence, Set
from typing import Any

from offenselab.tabular.cells import Absent
from offenselab.tabular.fields import Keys, decoded, dig, is_in_pieces, joined_text
from offenselab.tabular.names import REPLY_NAMES, TEXT_NAMES, could_be_text, is_text_name, matches

Record = dict[str, Any]


def with_replies(
    records: Iterable[tuple[int, Record]], names: Set[str]
) -> Iterator[tuple[int, Record]]:
    """Follows each record with the replies that it holds under these names, at any depth."""
    added = 0  # Later rows move down by this, so that each has its own number.
    for number, record in records:
        yield number + added, record
        for reply in _replies(record, names, (), record):
            added += 1
            yield number + added, reply


def _replies(holder: Record, names: Set[str], path: Keys, post: Record) -> Iterator[Record]:
    for key, value in holder.items():
        if not isinstance(value, dict | list):
            continue
        below, found = (*path, key), []
        if isinstance(value, list):
            if leads_to_replies(below, names) and not is_in_pieces(below, value):
                found = value
        elif leads_to_replies(below, names) and _text_in([value]) and _own_text(post, names):
            found = [value]  # XML cannot tell a list of one from an object.
        else:
            yield from _replies(value, names, below, post)
        for reply in (each for each in found if isinstance(each, dict)):
            if _own_text(reply, names):
                yield reply
            yield from _replies(reply, names, (), reply)


def leads_to_replies(path: Keys, names: Set[str] = REPLY_NAMES) -> bool:
    return any(key.lower() in names for key in path)


def text_in_place_of(path: Keys, row: Iterable[tuple[str, Any]]) -> str:
    """Returns the post of a row that has no text at the path.

    That is its title, and also its own text if it is a kind of record that lacks the field.
    """
    record = {column: cell for column, cell in row if cell is not Absent.KEY}
    holder = decoded(dig(record, path[:-1]))
    beside = holder if isinstance(holder, dict) else {}
    title = _text_in([beside], [{"title"}])
    own = "" if path[-1] in beside else _own_text(record, REPLY_NAMES)
    return "\n\n".join(filter(None, [title, own]))


def _own_text(record: Record, replies: Set[str]) -> str:
    level = [record]
    while level and not (text := _text_in(level)):
        inner = (decoded(each[key]) for each in level for key in each if key not in replies)
        level = [each for each in inner if isinstance(each, dict)]
    return text


def _text_in(objects: list[Record], names: Sequence[set[str]] = TEXT_NAMES) -> str:
    texts = {
        str(key): text
        for each in objects
        for key, value in each.items()
        if isinstance(value, str) or (is_text_name(str(key)) and is_in_pieces((key,), value))
        if (text := joined_text(value).strip()) and could_be_text(str(key), text)
    }
    return next((list(texts.values())[at] for at in matches(list(texts), names)), "")
