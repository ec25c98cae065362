"""Reads CSV and TSV files whose separator and header are not known beforehand."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from offenselab.settings.files import FileOptions
from offenselab.tabular.cells import Row, Table, filled_width
from offenselab.tabular.columns import column_names, find_header, names_more, names_text
from offenselab.tabular.names import column_name
from offenselab.tabular.records import (
    SEPARATORS,
    Dialect,
    LineError,
    is_padded,
    records,
    repeats_header,
    require_width,
)
from offenselab_lite.errors import UserError
from offenselab_lite.limits import MAX_COLUMNS

_NO_SEPARATOR = "\udfff"  # A table of one column gets this, since text never holds it.


@dataclass(frozen=True)
class _Reading:
    """What the first lines look like with one separator."""

    dialect: Dialect
    header: Row | None
    body: list[Row]

    @property
    def start(self) -> int:
        return self.header.number if self.header else 1

    @property
    def width(self) -> int:
        """Counts the columns. Unnamed ones at the end count if they hold anything."""
        if self.header is None:
            return len(self.body[0].cells) if self.body else 0
        alike = (row for row in self.body if len(row.cells) == len(self.header.cells))
        return max(filled_width(row.cells) for row in [self.header, *alike])

    @property
    def is_regular(self) -> bool:
        """Tells whether most rows fit the columns. The reader reports the others by line."""
        width = self.width
        fitting = sum(filled_width(row.cells) <= width <= len(row.cells) for row in self.body)
        return width > 1 and fitting >= 0.8 * len(self.body)

    def names_text(self, options: FileOptions) -> bool:
        return self.header is not None and names_text(self.header, options)

    def is_convincing(self, options: FileOptions) -> bool:
        """Tells whether these are columns, and not posts that happen to hold the separator."""
        if self.header is None or self.width < 2:
            return False
        is_named, is_at_top = self.names_text(options), self.start == 1
        if is_named and names_more(self.header, options):
            return is_at_top or self.is_regular
        if self.dialect.padded:  # Commas in prose are followed by a space too.
            return False
        return (is_named and is_at_top) or (self.is_regular and len(self.body) >= 2 - is_named)


def is_table(head: list[str], options: FileOptions) -> bool:
    """Tells a table from plain lines, where the file's name does not."""
    readings = (_reading(head, separator, options) for separator in SEPARATORS)
    return any(reading.is_convincing(options) for reading in readings)


def read_delimited(
    name: str, head: list[str], rest: Iterator[str], options: FileOptions, *, is_tsv: bool = False
) -> Table:
    reading = _best_reading(name, head, options)
    if is_tsv and reading.dialect.separator == _NO_SEPARATOR and "\t" not in "".join(head):
        # Tabs switch on the handling of TSV's unbalanced quotes.
        reading = _reading(head, "\t", options)
    header, dialect, start = reading.header, reading.dialect, reading.start
    columns = column_names(name, header, reading.width, options)
    if len(columns) > MAX_COLUMNS:
        raise UserError(f"{name} has over {MAX_COLUMNS:,} columns. Keep those that are needed.")
    found = records(chain(head[start - 1 :], rest), dialect, start)
    if header:
        next(found)
    # In a table of one column, a row like the header is a post.
    repeated = columns[: filled_width(columns)] if header and len(columns) > 1 else []
    rows = _rows(found, len(columns), [column_name(column) for column in repeated])
    return Table("tsv" if dialect.separator == "\t" else "csv", columns, reading.body, rows)


def _best_reading(name: str, head: list[str], options: FileOptions) -> _Reading:
    if options.delimiter:
        return _reading(head, options.delimiter, options)
    readings = [_reading(head, separator, options) for separator in SEPARATORS]
    split = [reading for reading in readings if reading.width > 1]
    whole = _reading(head, _NO_SEPARATOR, options)
    if whole.names_text(options) and not any(r.is_convincing(options) for r in split):
        return whole
    named = [reading for reading in readings if reading.names_text(options)]
    if named := [r for r in named if r.header and len(r.header.cells) > 1]:
        return max(named, key=lambda reading: (reading.is_regular, -reading.start, reading.width))
    regular = [reading for reading in split if reading.is_regular]
    if len(regular) == 1 or (regular and regular[0].dialect.separator == "\t"):
        return regular[0]
    if regular or (split and options.header_row is not None):
        candidates = " or ".join(repr(reading.dialect.separator) for reading in regular or split)
        raise UserError(
            f"Cannot tell whether {candidates} separates the columns of {name}. Pass --separator, "
            "or --file_format=lines if each line is one post."
        )
    return max(split, key=lambda reading: reading.width, default=whole)


def _reading(head: list[str], separator: str, options: FileOptions) -> _Reading:
    start = options.header_row or 1
    rows = list(_sound_records(head, Dialect(separator, None), start))
    header = find_header(rows, options)
    first = header or next((row for row in rows if row.cells), None)
    if first is None:
        return _Reading(Dialect(separator, None), None, [])
    line = head[first.number - 1]
    padded = separator in line and is_padded(line.split(separator, MAX_COLUMNS))
    if header is None:  # One row of posts proves nothing.
        padded = padded and all(is_padded(later.split(separator, MAX_COLUMNS)) for later in head)
    # Asking for CSV with tabs says that the quotes are sound.
    tabs = None if options.file_format == "csv" else line.count("\t")
    dialect = Dialect(separator, tabs, padded)
    rows = list(_sound_records(head, dialect, first.number))
    if header and rows:
        header = rows.pop(0)
    return _Reading(dialect, header, [row for row in rows if filled_width(row.cells)])


def _sound_records(head: list[str], dialect: Dialect, start: int) -> Iterator[Row]:
    """Yields the head's records. It skips broken lines, and stops at a post that the head cuts."""
    while start <= len(head):
        try:
            yield from records(head[start - 1 :], dialect, start)
            return
        except LineError as error:
            number, problem = error.args
            if number > 1 and "end of data" in problem:
                return
            start = number + 1


def _rows(found: Iterable[Row], width: int, header: list[str]) -> Iterator[Row]:
    for row in found:
        # With one column, only an empty line is a blank row: `""` and spaces are posts.
        if any(map(str.strip, row.cells)) or len(row.cells) == width == 1:
            require_width(row, width)
            if not repeats_header(row.cells, header):
                del row.cells[width:]
                yield row
