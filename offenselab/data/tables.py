"""Reads known columns from a corpus's CSV or TSV file, however it was saved. It streams."""

import codecs
import json
import statistics
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from offenselab.data.columns import Column
from offenselab.tabular.cells import filled_width
from offenselab.tabular.delimited import read_delimited
from offenselab.tabular.headers import find_known_header
from offenselab.tabular.names import column_name
from offenselab.tabular.options import FileOptions
from offenselab.tabular.records import (
    HEAD_LINES,
    SEPARATORS,
    Dialect,
    LineError,
    is_padded,
    naming_lines,
    records,
)
from offenselab_lite.errors import UserError


def _as_windows_1252(error: Any) -> tuple[str, int]:
    """Bytes that are not UTF-8 come from Excel on Windows, however far into the file they are."""
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("as_windows_1252", _as_windows_1252)


class MissingColumnsError(UserError):
    def __init__(self, message: str, columns: Sequence[Column]) -> None:
        super().__init__(message)
        self.columns = tuple(columns)


def read_table(
    path: Path, columns: Sequence[Column], *, header_optional: bool = False
) -> Iterator[list[Any]]:
    """Yields each row's values for `columns`. With no header, those are its first cells."""
    try:
        with path.open("rb") as raw:
            encoding = json.detect_encoding(raw.read(4))  # Tells UTF-8, -16 and -32 apart.
        with (
            naming_lines(str(path)),
            path.open(encoding=encoding, errors="as_windows_1252") as file,
        ):
            head = list(islice(file, HEAD_LINES))
            options, head, places = _find_layout(path, head, columns, header_optional)
            for number, cells in read_delimited(str(path), head, file, options).rows:
                yield [_parsed(number, cells[p], c) for p, c in zip(places, columns, strict=True)]
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error


def _find_layout(
    path: Path, head: list[str], columns: Sequence[Column], header_optional: bool
) -> tuple[FileOptions, list[str], Sequence[int]]:
    """How to read the table, its first lines without any title, and the columns' places."""
    if not any(line.strip() for line in head):
        raise UserError(f"{path} is empty. Replace it with a whole copy.")
    number, separator, places = find_known_header(head, [column.names for column in columns])
    if not (missing := [c for c, place in zip(columns, places, strict=True) if place < 0]):
        return FileOptions(separator=separator, header_row=number), head, places
    if header_optional and (first_row := _find_first_row(head, columns)):
        number, separator = first_row
        untitled = ["\n"] * (number - 1) + head[number - 1 :]
        return FileOptions(separator=separator, header_row=0), untitled, range(len(columns))
    raise MissingColumnsError(
        f"{path} has no column named {' or '.join(repr(c.names[0]) for c in missing)}. "
        f"It should be a CSV or TSV file with the columns {', '.join(c.names[0] for c in columns)}"
        f"; it starts with {head[0].strip()[:60]!r}.",
        missing,
    )


def _find_first_row(head: list[str], columns: Sequence[Column]) -> tuple[int, str] | None:
    tabs = statistics.mode(line.count("\t") for line in head if line.strip())
    for separator in SEPARATORS:
        padded = all(is_padded(line.split(separator)) for line in head if separator in line)
        dialect = Dialect(separator, tabs, padded)
        start, parsed = None, False
        try:
            for number, cells in records(head, dialect, 1):
                # A title is narrower than the table. Anything as wide is a row, good or bad.
                if filled_width(cells) >= len(columns):
                    start = start or number
                    if parsed := _parses(cells, columns):
                        break
                    if any(column_name(cell) in c.names for cell in cells for c in columns):
                        return None  # A header after all, but one that lacks a column.
        except LineError:
            continue
        if start and parsed:
            return start, separator
    return None


def _parsed(number: int, cell: str, column: Column) -> Any:
    try:
        return column.parse(cell)
    except ValueError as error:
        raise LineError(
            number, f"{column.names[0]} is {cell[:60]!r}, but should be {error}."
        ) from None


def _parses(cells: list[str], columns: Sequence[Column]) -> bool:
    try:
        for column, cell in zip(columns, cells, strict=False):
            column.parse(cell)
    except ValueError:
        return False
    return True
