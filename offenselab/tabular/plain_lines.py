"""Reads the formats that have one post on each line, and no columns: plain lines and fastText's."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from offenselab.tabular.cells import Row, Table
from offenselab.tabular.decoding import require_length

_FASTTEXT_PREFIX = "__label__"
_FASTTEXT_LINE = re.compile(rf"\s*((?:{_FASTTEXT_PREFIX}\S+\s*)*)(.*)", re.DOTALL)


def read_plain_lines(head: list[str], rest: Iterator[str]) -> Table:
    has_line_feeds = any(line.endswith("\n") for line in head)

    def rows(lines: Iterable[str]) -> Iterator[Row]:
        whole = _up_to_line_feeds(lines) if has_line_feeds else lines
        return (Row(number, [line.rstrip("\r\n")]) for number, line in enumerate(whole, 1))

    return Table("lines", ["text"], list(rows(head)), rows(chain(head, rest)))


def _up_to_line_feeds(lines: Iterable[str]) -> Iterator[str]:
    """Joins lines up to each line feed, so that a stray carriage return adds no row."""
    number, pieces, length = 1, [], 0
    for line in lines:
        pieces.append(line)
        require_length(number, length := length + len(line))
        if line.endswith("\n"):
            yield "".join(pieces)
            number, pieces, length = number + 1, [], 0
    if pieces:
        yield "".join(pieces)


def is_fasttext(head: list[str]) -> bool:
    return "".join(head[:3]).lstrip().startswith(_FASTTEXT_PREFIX)


def read_fasttext(head: list[str], rest: Iterator[str]) -> Table:
    """Reads lines that hold their labels, as in `__label__rude`, and then their text."""

    def split(row: Row) -> Row:
        [(labels, post)] = _FASTTEXT_LINE.findall(row.cells[0])[:1]
        return Row(row.number, [post, labels.replace(_FASTTEXT_PREFIX, "").split() or None])

    lines = read_plain_lines(head, rest)
    rows = (split(row) for row in lines.rows if row.cells[0].strip())
    return Table("lines", ["text", "label"], list(map(split, lines.sample)), rows)
