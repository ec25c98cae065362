"""The forms of file, and of cell, that only the ready model's corpora come in."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from offenselab.data.columns import Column
from offenselab.data.tables import file_lines, read_lines, row_values
from offenselab.settings.files import FileOptions
from offenselab.tabular.cells import Row, cell_text
from offenselab.tabular.names import column_name
from offenselab.tabular.records import LineError, naming_lines
from offenselab_lite.errors import UserError


def numbers(cell: str) -> set[int]:
    try:
        return set(map(int, cell.split(",")))
    except ValueError:
        raise ValueError("whole numbers between commas") from None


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
            yield row_values(Row(number, cells), range(len(columns)), columns)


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
            yield row_values(Row(number, list(map(cell_text, cells))), places, columns)
