"""Parses the lines of CSV and TSV files into cells."""

import contextlib
import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from offenselab.tabular.cells import Row, filled_width
from offenselab.tabular.names import column_name
from offenselab_lite.errors import UserError
from offenselab_lite.limits import MAX_COLUMNS, MAX_LINE_CHARACTERS
from offenselab_lite.plurals import counted

SEPARATORS = "\t,;|"
HEAD_LINES = 100  # A table must start within this many lines.

_OPEN_QUOTE = re.compile(r'"[^"]*(?:""[^"]*)*')
_QUOTED = re.compile(_OPEN_QUOTE.pattern + '"')


class LineError(Exception):
    """A fault in a file. Its arguments are the line's number and what is wrong there."""


@contextlib.contextmanager
def naming_lines(name: str) -> Iterator[None]:
    try:
        yield
    except LineError as error:
        number, problem = error.args
        raise UserError(f"{name}, line {number}: {problem}") from None


@dataclass(frozen=True)
class Dialect:
    separator: str
    tabs: int | None  # A line with this many tabs is a whole row. None trusts the quotes.
    padded: bool = False  # A space follows every separator.


def records(lines: Iterable[str], dialect: Dialect, first_number: int) -> Iterator[Row]:
    """Yields each record as soon as its last line has come. An empty line has no cells.

    All that lies past the limit on columns is left in one cell.
    """
    numbered = enumerate(lines, first_number)
    read_ahead: list[tuple[int, str]] = []
    remaining = iter(lambda: read_ahead.pop() if read_ahead else next(numbered, None), None)

    def next_is_row() -> bool:
        following = next(numbered, None)
        if following is not None:
            read_ahead.append(following)
        return following is None or following[1].count("\t") == dialect.tabs

    for number, line in remaining:
        content = line.rstrip("\r\n")
        cells = content.split(dialect.separator, MAX_COLUMNS) if content else []
        if dialect.padded:
            cells = [cell.lstrip(" ") for cell in cells]
        if '"' not in line:
            yield Row(number, cells)
            continue
        # Many TSV files are written with no quoting at all. So a line with all its tabs is a row,
        # unless it leaves a quote open and the next line is not a row.
        could_be_row = dialect.separator == "\t" and line.count("\t") == dialect.tabs
        if could_be_row and (not any(map(_OPEN_QUOTE.fullmatch, cells)) or next_is_row()):
            yield Row(number, [_unquote(cell) for cell in cells])
            continue
        cells = _quoted_record(number, chain([line], (later for _, later in remaining)), dialect)
        if could_be_row and any("\t" in cell.partition("\n")[2] for cell in cells):
            raise _unbalanced(number, "it would swallow the rows below")
        if len(cells) > MAX_COLUMNS:
            cells[MAX_COLUMNS:] = [dialect.separator.join(cells[MAX_COLUMNS:])]
        yield Row(number, cells)


def require_width(row: Row, width: int) -> None:
    number, cells = row
    if len(cells) < width or (len(cells) > width and filled_width(cells) > width):
        raise LineError(
            number,
            f"a row should have {counted(width, 'cell')}, but {cells[0][:30]!r} starts one of "
            f"{len(cells)}. Put double quotes around text that holds a separator or a line "
            "break, and check that the file is not cut short.",
        )


def repeats_header(cells: list[str], header: list[str]) -> bool:
    """Tells whether a row repeats the header, as in joined files. `header` is normalised."""
    last = len(header) - 1
    # Two letters of one cell rule out most rows quickly.
    if last < 0 or cells[last].strip()[:2].casefold().replace(" ", "_") != header[last][:2]:
        return False
    return [column_name(cell) for cell in cells[: last + 1]] == header


def is_padded(cells: list[str]) -> bool:
    return all(cell.startswith(" ") for cell in cells[1:])


def _quoted_record(number: int, lines: Iterable[str], dialect: Dialect) -> list[str]:
    reader = csv.reader(
        lines, delimiter=dialect.separator, skipinitialspace=dialect.padded, strict=True
    )
    usual_limit = csv.field_size_limit(MAX_LINE_CHARACTERS)  # The limit is global.
    try:
        return next(reader)
    except csv.Error as error:
        # The module would name the separator, and a table of one column has none.
        detail = "text follows it" if "expected after" in str(error) else str(error)
        raise _unbalanced(number, detail) from None
    finally:
        csv.field_size_limit(usual_limit)


def _unbalanced(number: int, detail: str) -> LineError:
    return LineError(
        number,
        f"a double quote is not balanced ({detail}). "
        'Put quotes around the whole text, and write each quote inside it as "".',
    )


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell
