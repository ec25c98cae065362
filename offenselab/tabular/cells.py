"""Rows and their cells, which keep the types that their file gave them.

Where a file declares no types, a column's *kind* is the narrowest type that holds all its cells. It
is None while no cell has a value, a Python type, `[kind]` for lists, or `{key: kind}` for objects.
Where the cells disagree, or have keys without end, it is `str`, which spells them all.
"""

import collections
import datetime
import decimal
import enum
import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from offenselab_lite.limits import MAX_JSON_KEYS, MAX_JSON_NESTING

_MOST_ROWS_NAMED = 20
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_quoted = json.JSONEncoder(ensure_ascii=False).encode


class Row(NamedTuple):
    number: int  # This is the line on which the row starts, or its number in a sheet.
    cells: list[Any]


WriteRows = Callable[[Sequence[Row]], None]


@dataclass
class Table:
    file_format: str
    columns: list[str]  # In JSON Lines this list grows, as later rows bring new keys.
    sample: list[Row]  # These are the first rows, which `rows` yields too.
    rows: Iterator[Row]
    schema: Any = None  # This is Arrow's schema, if the file has one.
    within: Sequence[str] = ()  # In JSON or XML, this path leads to the list of rows.
    warnings: Sequence[str] = ()
    shown: Callable[[str], str] = str  # It turns a stored post into what a reader sees.
    encoding: str | None = None  # xlsx and Parquet have None here.


class RowList:
    """Counts rows for a message, and names the first of them."""

    def __init__(self) -> None:
        self.count = 0
        self.first: list[int] = []

    def add(self, number: int) -> None:
        self.count += 1
        if self.count <= _MOST_ROWS_NAMED:
            self.first.append(number)

    def __str__(self) -> str:
        named, more = ", ".join(map(str, self.first)), self.count - len(self.first)
        return f"row{'s' * (self.count > 1)} {named}" + (f" and {more:,} more" if more else "")


class Absent(enum.Enum):
    """Marks a key that a JSON object lacks, which differs from a key whose value is null."""

    KEY = enum.auto()


class SpelledFloat(float):
    """A number from JSON, which is written out again digit for digit."""

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling

    def __repr__(self) -> str:
        return self.spelling


def is_missing(cell: Any) -> bool:
    return cell is None or cell is Absent.KEY or (isinstance(cell, float) and math.isnan(cell))


def is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_JSON_NESTING):
        if not (nested := [each for each in level if isinstance(each, dict | list)]):
            return False
        level = [
            part for each in nested for part in (each.values() if isinstance(each, dict) else each)
        ]
    return True


def cell_text(cell: Any) -> str:
    """Returns a cell of any type as text. A missing one is empty."""
    if isinstance(cell, str):
        # JSON can hold half of an emoji, which no encoding can.
        return cell if cell.isascii() else _LONE_SURROGATE.sub("\ufffd", cell)
    if is_missing(cell):
        return ""
    if isinstance(cell, bool | list | tuple | dict):
        return cell_text(as_json(cell))
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat()
    if isinstance(cell, decimal.Decimal):
        return f"{cell:f}"
    if isinstance(cell, bytes):
        return cell.decode("utf-8", "backslashreplace")
    return str(cell)


def as_json(cell: Any) -> str:
    """Returns a cell as JSON. Unlike `json.dumps`, it keeps decimals' digits and writes no NaN."""
    if isinstance(cell, str):
        return _quoted(cell)
    if is_missing(cell):
        return "null"
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, dict):
        pairs = (f"{_quoted(key)}: {as_json(value)}" for key, value in cell.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(cell, list | tuple):
        return f"[{', '.join(map(as_json, cell))}]"
    if type(cell) is float and math.isinf(cell):
        return _quoted(str(cell))
    is_number = isinstance(cell, int | float | decimal.Decimal)
    return cell_text(cell) if is_number else _quoted(cell_text(cell))


def filled_width(cells: Sequence[Any]) -> int:
    """Counts the cells, without the blank ones that spreadsheets leave at the end."""
    width = len(cells)
    while width and not cell_text(cells[width - 1]).strip():
        width -= 1
    return width


def distinct(columns: Sequence[str]) -> list[str]:
    """Returns unique names, as JSON and Parquet need. A second `note` becomes `note_2`."""
    taken, names = set(columns), {}
    numbers = collections.Counter[str]()
    for column in columns:
        name = column
        while name in names or (name != column and name in taken):
            numbers[column] += 1
            name = f"{column}_{numbers[column] + 1}"
        names[name] = column
    return list(names)


class Long:
    """The kind of the whole numbers that a float would round."""


def widened(kind: Any, cell: Any) -> Any:
    if kind is str or is_missing(cell):
        return kind
    if isinstance(cell, list) and (kind is None or isinstance(kind, list)):
        inner = kind[0] if kind else None
        for item in cell:
            inner = widened(inner, item)
        return [inner]
    if isinstance(cell, dict) and (kind is None or isinstance(kind, dict)):
        known = kind or {}
        known = known | {key: widened(known.get(key), value) for key, value in cell.items()}
        return known if len(known) <= MAX_JSON_KEYS else str
    own = _own_kind(cell)
    if kind is None or kind is own:
        return own
    if kind is int and own in (float, Long):
        return own
    return kind if own is int and kind in (float, Long) else str


def conformed(kind: Any, cell: Any) -> Any:
    """Converts a cell to its column's kind, which `widened` has fitted to it."""
    if is_missing(cell):
        return None
    if kind in (str, {}):
        return cell_text(cell)
    if isinstance(kind, list):
        return [conformed(kind[0], item) for item in cell]
    if isinstance(kind, dict):
        return {cell_text(key): conformed(kind[key], value) for key, value in cell.items()}
    return cell


def _own_kind(cell: Any) -> type:
    if type(cell) is int and abs(cell) > 2**53:
        return Long if -(2**63) <= cell < 2**63 else str
    return float if isinstance(cell, float) else type(cell)
