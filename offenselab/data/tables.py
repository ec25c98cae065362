"""Reads known columns from a corpus's CSV or TSV file, however it was saved. It streams."""

import contextlib
import statistics
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from pathlib import Path
from typing import Any

from offenselab.data.columns import Column
from offenselab.settings.files import FileOptions
from offenselab.tabular.cells import Row, Table, filled_width
from offenselab.tabular.decoding import detect_encoding, text_lines
from offenselab.tabular.delimited import read_delimited
from offenselab.tabular.names import column_name
from offenselab.tabular.records import (
    HEAD_LINES,
    SEPARATORS,
    Dialect,
    LineError,
    is_padded,
    naming_lines,
    records,
)
from offenselab.tabular.source import open_source
from offenselab_lite.errors import UserError


class MissingColumnsError(UserError):
    def __init__(self, message: str, columns: Sequence[Column]) -> None:
        super().__init__(message)
        self.columns = tuple(columns)


def read_table(
    path: Path, columns: Sequence[Column], *, header_optional: bool = False
) -> Iterator[list[Any]]:
    """Yields each row's values for `columns`. With no header, those are its first cells."""
    return read_lines(str(path), file_lines(path), columns, header_optional=header_optional)


def file_lines(path: Path) -> Iterator[str]:
    """The file's lines, each with its own ending."""
    with open_source(path, str(path), lambda: None) as source, naming_lines(str(path)):
        yield from text_lines(source, detect_encoding(source))


def read_lines(
    name: str, lines: Iterable[str], columns: Sequence[Column], *, header_optional: bool = False
) -> Iterator[list[Any]]:
    """As `read_table`, for a table that is not a file of its own."""
    with naming_lines(name):
        lines = (line.replace("\r\n", "\n").replace("\r", "\n") for line in lines)
        table, places = _table(
            name, list(islice(lines, HEAD_LINES)), lines, columns, header_optional
        )
        for row in table.rows:
            yield row_values(row, places, columns)


def _table(
    name: str, head: list[str], rest: Iterator[str], columns: Sequence[Column], optional: bool
) -> tuple[Table, Sequence[int]]:
    """It is read as a user's file is, under each set of flags that might fit it."""
    if not any(line.strip() for line in head):
        raise UserError(f"{name} is empty. Replace it with a whole copy.")
    missing = list(columns)
    for first, last, separator in product(columns[0].names, columns[-1].names, SEPARATORS):
        with contextlib.suppress(UserError, LineError):
            options = FileOptions(first, last, separator=separator)
            header = list(map(column_name, read_delimited(name, head, iter(()), options).columns))
            found = [[header.index(n) for n in column.names if n in header] for column in columns]
            if all(found):
                return read_delimited(name, head, rest, options), [places[0] for places in found]
            missing = min(missing, [c for c in columns if set(c.names).isdisjoint(header)], key=len)
    tabs = statistics.mode(line.count("\t") for line in head if line.strip())
    for separator in SEPARATORS * optional:
        with contextlib.suppress(UserError, LineError, StopIteration):
            # A title is narrower than the table. Anything as wide is a row, good or bad.
            padded = all(is_padded(line.split(separator)) for line in head)
            rows = records(head, Dialect(separator, tabs, padded), 1)
            top = next(row for row in rows if filled_width(row.cells) >= len(columns))
            is_named = any(column_name(cell) in c.names for cell in top.cells for c in columns)
            untitled = ["\n"] * (top.number - 1) + head[top.number - 1 :]
            table = read_delimited(
                name, untitled, rest, FileOptions(separator=separator, header_row=0)
            )
            if any(_parses(row, columns) for row in ([top] if is_named else table.sample)):
                return table, range(len(columns))
    raise MissingColumnsError(
        f"{name} has no column named {' or '.join(repr(c.names[0]) for c in missing)}. "
        f"It should be a CSV or TSV file with the columns {', '.join(c.names[0] for c in columns)}"
        f"; it starts with {head[0].strip()[:60]!r}.",
        missing,
    )


def row_values(row: Row, places: Sequence[int], columns: Sequence[Column]) -> list[Any]:
    values = []
    for place, column in zip(places, columns, strict=True):
        try:
            values.append(column.parse(row.cells[place]))
        except ValueError as error:
            problem = f"{column.names[0]} is {row.cells[place][:60]!r}, but should be {error}."
            raise LineError(row.number, problem) from None
    return values


def _parses(row: Row, columns: Sequence[Column]) -> bool:
    with contextlib.suppress(LineError, IndexError):
        return bool(row_values(row, range(len(columns)), columns))
    return False
