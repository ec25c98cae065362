"""Reads known columns from a corpus's file, however it was saved.

Nothing is guessed about a cell: it is text unless its `Column` parses it.
"""

import contextlib
import statistics
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product
from pathlib import Path
from typing import Any

from offenselab.settings.files import FileOptions
from offenselab.tabular.cells import Row, Table, cell_text, filled_width
from offenselab.tabular.decoding import detect_encoding, text_lines
from offenselab.tabular.delimited import read_delimited
from offenselab.tabular.names import bare, column_name, keyword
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


@dataclass(frozen=True)
class Column:
    names: tuple[str, ...]  # A header may use any of these, in snake case. The first is usual.
    parse: Callable[[str], Any] = str  # Its ValueError says what the cell should be.


def label_column(names: tuple[str, ...], labels: Mapping[str, str] | tuple[str, ...]) -> Column:
    """Returns a column that holds one of `labels`, or a code that `labels` maps to a label."""
    spellings = labels if isinstance(labels, Mapping) else {label: label for label in labels}
    by_keyword = {keyword(spelling): label for spelling, label in spellings.items()}

    @lru_cache(maxsize=64)
    def parse(cell: str) -> str:
        label = by_keyword.get(keyword(cell))
        if label is None:
            raise ValueError(f"one of {', '.join(filter(None, spellings))}")
        return label

    return Column(names, parse)


def probability(cell: str) -> float:
    try:
        value = float(cell.replace(",", "."))  # Below 1, a comma can only be a decimal comma.
    except ValueError:
        value = -1.0
    if not 0 <= value <= 1:
        raise ValueError("a number from 0 to 1")
    return value


def numbers(cell: str) -> set[int]:
    try:
        return set(map(int, cell.split(",")))
    except ValueError:
        raise ValueError("whole numbers between commas") from None


def identifier(cell: str) -> str:
    if not (value := bare(cell)):
        raise ValueError("filled in")
    return value


ID = Column(("id",), identifier)
TEXT = Column(("text", "tweet", "comment_text", "tweet_text", "full_text"))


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
    """Yields the file's lines, each with its own ending."""
    with open_source(path) as source, naming_lines(str(path)):
        yield from text_lines(source, detect_encoding(source))


def read_lines(
    name: str, lines: Iterable[str], columns: Sequence[Column], *, header_optional: bool = False
) -> Iterator[list[Any]]:
    """Works like `read_table`, for a table that is not a file of its own."""
    with naming_lines(name):
        lines = (line.replace("\r\n", "\n").replace("\r", "\n") for line in lines)
        table, places = _table(
            name, list(islice(lines, HEAD_LINES)), lines, columns, header_optional
        )
        for row in table.rows:
            yield _row_values(row, places, columns)


def _table(
    name: str, head: list[str], rest: Iterator[str], columns: Sequence[Column], optional: bool
) -> tuple[Table, Sequence[int]]:
    """Reads the table like a user's file, trying each set of options that might fit it."""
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


def _row_values(row: Row, places: Sequence[int], columns: Sequence[Column]) -> list[Any]:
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
        return bool(_row_values(row, range(len(columns)), columns))
    return False


def read_unquoted(path: Path, columns: Sequence[Column]) -> Iterator[list[Any]]:
    """Reads a tab-separated file with no header, in which a quotation mark is only text."""
    with naming_lines(str(path)):
        for number, line in enumerate(file_lines(path), 1):
            if not line.strip():
                continue
            cells = line.rstrip("\r\n").split("\t")
            if len(cells) != len(columns):
                names = ", ".join(column.names[0] for column in columns)
                raise LineError(number, f"it should hold {names}, with tabs between them.")
            yield _row_values(Row(number, cells), range(len(columns)), columns)


def read_zipped(path: Path, member: str, columns: Sequence[Column]) -> Iterator[list[Any]]:
    try:
        with zipfile.ZipFile(path) as archive:
            lines = [line.decode() for line in archive.read(member).splitlines(keepends=True)]
    except (zipfile.BadZipFile, zlib.error, KeyError, UnicodeDecodeError) as error:
        raise UserError(f"Cannot read {member} in {path}. Replace it with a whole copy.") from error
    return read_lines(f"{member} in {path}", lines, columns)


def read_sheet(path: Path, columns: Sequence[Column]) -> Iterator[list[Any]]:
    from offenselab.tabular.workbooks import read_workbook  # openpyxl is slow to import.

    with path.open("rb") as file, naming_lines(str(path)):
        table = read_workbook(str(path), file, FileOptions())
        header, names = list(map(column_name, table.columns)), [c.names[0] for c in columns]
        if missing := [name for name in names if name not in header]:
            raise UserError(
                f"{path} has no column named {missing[0]!r}. Replace it with a whole copy."
            )
        places = list(map(header.index, names))
        for number, cells in table.rows:
            yield _row_values(Row(number, list(map(cell_text, cells))), places, columns)
