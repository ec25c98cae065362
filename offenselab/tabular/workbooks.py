"""Reads a sheet of an xlsx workbook."""

import contextlib
import functools
import re
import shutil
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL

from offenselab.settings.files import FileOptions
from offenselab.tabular.cells import Row, Table, cell_text, filled_width
from offenselab.tabular.columns import column_names, find_header, names_text
from offenselab.tabular.names import TEXT_NAMES, column_name, matches
from offenselab.tabular.records import HEAD_LINES, repeats_header
from offenselab_lite.errors import UserError, choose
from offenselab_lite.limits import MAX_SHEET_ROWS
from offenselab_lite.plurals import counted
from offenselab_lite.text.characters import mend_surrogates

# Our workbooks keep the rest of a text that no cell can hold in this sheet.
RESTS_SHEET = "long_cells"
CUT_MARK = f" [goes on in row {{}} of {RESTS_SHEET}] [cut to fit the cell]"
_CUT = re.compile(re.escape(CUT_MARK).replace(r"\{\}", r"(\d+)") + "$")
# xlsx may store any UTF-16 unit as this escape, and must do so for control characters.
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
# Strict Open XML differs by its namespaces, which openpyxl does not know.
_USUAL = b"schemas.openxmlformats.org"
_STRICT_NAMES = {
    b"purl.oclc.org/ooxml/spreadsheetml/main": _USUAL + b"/spreadsheetml/2006/main",
    b"purl.oclc.org/ooxml/officeDocument/": _USUAL + b"/officeDocument/2006/",
}


def read_workbook(name: str, file: IO[bytes], options: FileOptions) -> Table:
    with _blaming(name):
        file = _transitional(file)
        book = _load(file, data_only=False)
        sheet, rests = _choose_sheet(name, book, options), _rests(book)
        head = _head(sheet, options)
    header = find_header(head, options)
    start = header.number if header else 0
    body = [row for row in head if row.number > start and filled_width(row.cells)]
    width = max((filled_width(row.cells) for row in head if row.number >= start), default=0)
    columns = column_names(name, header, width, options)
    named = [place for given in options.text_fields for place in matches(columns, given)]
    texts = named if options.text_fields else matches(columns, TEXT_NAMES)
    rows = _fitted(name, _computed(name, file, sheet, texts), start, columns)
    return Table("xlsx", columns, body, _rejoined(rows, rests) if rests else rows)


def _rests(book: Any) -> dict[str, str]:
    """Returns the rest of each text that we had to cut, by the row that its mark names."""
    rows = book[RESTS_SHEET].iter_rows(values_only=True) if RESTS_SHEET in book else ()
    return {
        str(number): "".join(cell_text(_unescaped(cell)) for cell in cells)
        for number, cells in enumerate(rows, 1)
    }


def _rejoined(rows: Iterator[Row], rests: dict[str, str]) -> Iterator[Row]:
    def whole(cell: Any) -> Any:
        if not isinstance(cell, str):
            return cell
        return _CUT.sub(lambda mark: rests.get(mark[1], mark[0]), cell)

    return (Row(number, list(map(whole, cells))) for number, cells in rows)


@contextlib.contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # openpyxl and zipfile have no one error for a damaged file.
        raise UserError(
            f"{name} is not a whole xlsx workbook or zip archive ({error}). Save it again."
        ) from error


def _transitional(file: IO[bytes]) -> IO[bytes]:
    with zipfile.ZipFile(file) as strict:
        if "_rels/.rels" not in strict.namelist() or b"purl.oclc.org" not in strict.open(
            "_rels/.rels"
        ).read(1 << 16):
            return file
        copy = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the rows)
        with zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as usual:
            for name in strict.namelist():
                with strict.open(name) as old, usual.open(name, "w", force_zip64=True) as new:
                    start = old.read(1 << 20)  # Namespaces are declared at the top.
                    for pair in _STRICT_NAMES.items():
                        start = start.replace(*pair)
                    new.write(start)
                    shutil.copyfileobj(old, new)
    return copy


def _load(file: IO[bytes], *, data_only: bool) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The warnings are about styles, which are not read.
        book = openpyxl.load_workbook(file, read_only=True, data_only=data_only, keep_links=False)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs state too few rows, and the rest would be lost.
        sheet._get_row = functools.partial(_without_empty_cells, sheet._get_row)
    return book


def _without_empty_cells(get_row: Any, cells: list[dict[str, Any]], *rest: Any) -> Any:
    """Drops empty cells, since openpyxl pads a row up to its last, even a style in column XFD."""
    return get_row([cell for cell in cells if cell["value"] is not None], *rest)


def _choose_sheet(name: str, book: Any, options: FileOptions) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if options.sheet is not None:
        return choose("--sheet", options.sheet, sheets)
    if len(sheets) > 1:
        sheets.pop(RESTS_SHEET, None)
    heads = {t: _head(s, options) for t, s in sheets.items() if s.sheet_state == "visible"}
    filled = [title for title in heads if any(filled_width(row.cells) for row in heads[title])]
    headers = {title: find_header(heads[title], options) for title in filled}
    likely = [t for t, header in headers.items() if header and names_text(header, options)]
    if len(likely or filled) > 1:
        raise UserError(f"{name} has the sheets {', '.join(map(repr, filled))}. Pass --sheet.")
    return sheets[(likely or filled or list(sheets))[0]]


def _head(sheet: Any, options: FileOptions) -> list[Row]:
    rows = sheet.iter_rows(max_row=HEAD_LINES + (options.header_row or 0), values_only=True)
    return [Row(number, list(map(_unescaped, row))) for number, row in enumerate(rows, 1)]


def _computed(name: str, file: IO[bytes], sheet: Any, text_columns: list[int]) -> Iterator[Row]:
    """Yields the rows with each formula's stored result, which takes a second reader."""
    results, results_read = None, 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number > MAX_SHEET_ROWS:
            raise UserError(f"{name} has a row past the {MAX_SHEET_ROWS:,} rows of a sheet.")
        if not row:
            continue
        cells = [cell.value for cell in row]
        if formulas := [place for place, cell in enumerate(row) if cell.data_type == "f"]:
            results = results or _load(file, data_only=True)[sheet.title].iter_rows()
            stored = next(islice(results, number - results_read - 1, None))
            results_read = number
            for place in formulas:
                result = stored[place] if place < len(stored) else EMPTY_CELL
                typed = getattr(cells[place], "text", cells[place])
                # A post that starts with = is often saved as a formula, which gives no text.
                is_post = place in text_columns and result.data_type != "s"
                cells[place] = typed if is_post or result.value is None else result.value
        yield Row(number, list(map(_unescaped, cells)))


def _fitted(name: str, rows: Iterator[Row], last: int, columns: list[str]) -> Iterator[Row]:
    """Yields the rows below row `last`, each as wide as the table."""
    width = len(columns)
    header = [column_name(column) for column in columns] if width > 1 else []
    with _blaming(name):
        for number, cells in rows:
            if number <= last or not (filled_width(cells) or (width == 1 and cells[0])):
                continue
            if filled_width(cells) > width:
                raise UserError(
                    f"{name}, row {number}: a cell lies to the right of the table's "
                    f"{counted(width, 'column')}. Give its column a name, or clear it."
                )
            if width == 1:  # In the only column, a gap is an empty post.
                yield from (Row(blank, [None]) for blank in range(last + 1, number))
            last = number
            cells = list(islice(chain(cells, [None] * width), width))
            if not repeats_header([cell_text(cell) for cell in cells], header):
                yield Row(number, cells)


def _unescaped(cell: Any) -> Any:
    if isinstance(cell, str) and "_x" in cell:
        return mend_surrogates(_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), cell))
    return cell
