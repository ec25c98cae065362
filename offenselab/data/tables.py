"""Reads known columns from a corpus's CSV or TSV file, however it was saved. It streams."""

import codecs
import json
import statistics
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from offenselab.data.columns import Column
from offenselab.tabular.cells import filled_width
from offenselab.tabular.names import column_name
from offenselab.tabular.records import (
    HEAD_LINES,
    SEPARATORS,
    Dialect,
    LineError,
    is_padded,
    naming_lines,
    records,
    repeats_header,
    require_width,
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


@dataclass(frozen=True)
class _Layout:
    dialect: Dialect
    lines_above: int
    header: list[str]  # Its cells, less blank ones at the end. Empty if there is none.
    positions: Sequence[int]  # Of the wanted columns.
    width: int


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
            layout = _find_layout(path, head, columns, header_optional)
            yield from _rows(chain(head[layout.lines_above :], file), layout, columns)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error


def _find_layout(
    path: Path, head: list[str], columns: Sequence[Column], header_optional: bool
) -> _Layout:
    """Finds the header, or failing that the first row, under whatever title is above it."""
    if not any(line.strip() for line in head):
        raise UserError(f"{path} is empty. Replace it with a whole copy.")
    fewest_missing = list(columns)
    for index, line in enumerate(head):
        for separator in SEPARATORS:
            cells = line.split(separator)
            header = [column_name(cell) for cell in cells]
            found = [next((name for name in c.names if name in header), None) for c in columns]
            missing = [column for column, name in zip(columns, found, strict=True) if name is None]
            if not missing:
                positions = [header.index(name) for name in found if name is not None]
                dialect = Dialect(separator, line.count("\t"), is_padded(cells))
                width = max(filled_width(header), max(positions) + 1)
                return _Layout(dialect, index + 1, header[: filled_width(header)], positions, width)
            if any(found):
                fewest_missing = min(fewest_missing, missing, key=len)
    if header_optional and (layout := _find_first_row(head, columns)):
        return layout
    raise MissingColumnsError(
        f"{path} has no column named {' or '.join(repr(c.names[0]) for c in fewest_missing)}. "
        f"It should be a CSV or TSV file with the columns {', '.join(c.names[0] for c in columns)}"
        f"; it starts with {head[0].strip()[:60]!r}.",
        fewest_missing,
    )


def _find_first_row(head: list[str], columns: Sequence[Column]) -> _Layout | None:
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
            return _Layout(dialect, start - 1, [], range(len(columns)), len(cells))
    return None


def _rows(lines: Iterable[str], layout: _Layout, columns: Sequence[Column]) -> Iterator[list[Any]]:
    wanted = list(zip(layout.positions, columns, strict=True))
    for row in records(lines, layout.dialect, layout.lines_above + 1):
        number, cells = row
        if not any(map(str.strip, cells)):
            continue
        require_width(row, layout.width)
        if repeats_header(cells, layout.header):
            continue
        values = []
        for position, column in wanted:
            try:
                values.append(column.parse(cells[position]))
            except ValueError as error:
                raise LineError(
                    number, f"{column.names[0]} is {cells[position][:60]!r}, but should be {error}."
                ) from None
        yield values


def _parses(cells: list[str], columns: Sequence[Column]) -> bool:
    try:
        for column, cell in zip(columns, cells, strict=False):
            column.parse(cell)
    except ValueError:
        return False
    return True
