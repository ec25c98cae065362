"""Writes an xlsx workbook, in which text stays text."""

import contextlib
import datetime
import decimal
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import openpyxl
from openpyxl.cell import WriteOnlyCell

from offenselab.console import log
from offenselab.tabular.cells import Row, RowList, WriteRows, cell_text, is_missing
from offenselab.tabular.workbooks import CUT_MARK, RESTS_SHEET
from offenselab_lite.errors import UserError
from offenselab_lite.limits import MAX_SHEET_COLUMNS, MAX_SHEET_ROWS

MAX_ROWS = MAX_SHEET_ROWS - 1  # The header takes one row.

_MAX_CELL_LENGTH = 32_767
_EXACT_DIGITS = 15
_PIECE_LENGTH = 4_000  # A piece fits a cell even if each character becomes an escape of seven.
# XML cannot hold most control characters, and keeps a carriage return only as lxml writes it.
_RETURN = "" if openpyxl.LXML else "\r"
_NEEDS_ESCAPE = re.compile(
    f"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff{_RETURN}]|_(?=x[0-9A-Fa-f]{{4}})"
)


@contextlib.contextmanager
def workbook_writer(file: IO[bytes], columns: list[str]) -> Iterator[WriteRows]:
    if len(columns) > MAX_SHEET_COLUMNS:
        raise UserError(
            f"An xlsx sheet holds {MAX_SHEET_COLUMNS:,} columns, and there are {len(columns):,} to "
            "write. Name an output that ends in .csv or .parquet."
        )
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("predictions")
    sheet.freeze_panes = "A2"
    cut_rows = RowList()
    rests: list[str] = []

    def fitted(cell: Any) -> Any:
        value = _value(cell)
        if isinstance(value, str) and _is_too_long(value):
            text = cell_text(cell)
            rests.append(text[_PIECE_LENGTH:])
            value = _value(text[:_PIECE_LENGTH]) + CUT_MARK.format(len(rests))
        return _text_cell(sheet, value) if isinstance(value, str) else value

    def write(rows: Sequence[Row]) -> None:
        for number, cells in rows:
            earlier = len(rests)
            sheet.append(list(map(fitted, cells)))
            if len(rests) > earlier:
                cut_rows.add(number)

    with _naming_full_disk(), contextlib.closing(sheet):
        with _temporary_files_beside(file):
            write([Row(0, columns)])
        yield write
        if rests:
            _add_rests(book.create_sheet(RESTS_SHEET), rests)
    book.save(file)
    if cut_rows.count:
        log.warning(
            f"An xlsx cell holds {_MAX_CELL_LENGTH:,} characters, so longer text was cut, and "
            f"marked, in the input's {cut_rows}. It goes on in the sheet {RESTS_SHEET}."
        )


def _add_rests(sheet: Any, rests: Sequence[str]) -> None:
    """Writes a row for each cell that was cut, with the rest of its text in pieces."""
    with contextlib.closing(sheet):
        for rest in rests:
            pieces = (rest[at : at + _PIECE_LENGTH] for at in range(0, len(rest), _PIECE_LENGTH))
            sheet.append([_text_cell(sheet, _value(piece)) for piece in pieces])


@contextlib.contextmanager
def _temporary_files_beside(file: IO[bytes]) -> Iterator[None]:
    """Puts openpyxl's temporary files beside the output, where a kill cannot strand them."""
    usual, name = tempfile.tempdir, getattr(file, "name", None)
    tempfile.tempdir = str(Path(name).parent) if isinstance(name, str) else usual
    try:
        yield
    finally:
        tempfile.tempdir = usual


@contextlib.contextmanager
def _naming_full_disk() -> Iterator[None]:
    """Turns lxml's error for a full disk into a UserError. Rows wait in a temporary file."""
    try:
        yield
    except Exception as error:
        if type(error).__name__ != "SerialisationError":
            raise
        raise UserError(f"Cannot write the sheet's rows ({error}). Free some space.") from error


def _value(cell: Any) -> Any:
    """Returns the cell itself if a spreadsheet holds it without loss, and otherwise its text."""
    if is_missing(cell):
        return None
    if isinstance(cell, int | float):
        fits = abs(cell) < 10**_EXACT_DIGITS
    elif isinstance(cell, decimal.Decimal):
        fits = len(cell.as_tuple().digits) <= _EXACT_DIGITS
    elif isinstance(cell, datetime.date | datetime.time):
        fits = getattr(cell, "tzinfo", None) is None and getattr(cell, "year", 1900) >= 1900
    else:
        fits = isinstance(cell, datetime.timedelta)
    if fits:
        return cell
    return _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", cell_text(cell))


def _is_too_long(text: str) -> bool:
    """Tells whether the text overflows a cell. Excel counts most emoji as two characters."""
    return len(text.encode("utf-16-le")) > 2 * _MAX_CELL_LENGTH


def _text_cell(sheet: Any, text: str) -> Any:
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # Left alone, "=1+1" would be a formula and "#N/A" an error.
    return cell
