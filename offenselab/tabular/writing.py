"""Writes a table in any format, a batch of rows at a time."""

import contextlib
import gzip
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Any

from offenselab.escaping import for_spreadsheet
from offenselab.tabular.cells import Absent, Row, WriteRows, as_json, cell_text, distinct


@dataclass(frozen=True)
class Layout:
    file_format: str
    columns: list[str]  # For JSON Lines, this list may grow between batches.
    gzipped: bool = False
    spreadsheet_safe: bool = True  # In CSV and TSV, this keeps a cell from being a formula.
    kinds: Sequence[Any] = ()  # Parquet needs each column's kind, as `cells.py` defines it.
    # In Parquet, this Arrow schema types the first columns, and outranks `kinds`.
    schema: Any = None
    byte_order_mark: bool = False  # In CSV and TSV, Excel recognises UTF-8 by this mark.


@contextlib.contextmanager
def open_writer(file: IO[bytes], layout: Layout) -> Iterator[WriteRows]:
    """Yields a writer. The table is complete once the block ends, and the file stays open."""
    with contextlib.ExitStack() as stack:
        sink: Any = file
        if layout.gzipped:  # With no name or time in it, the same rows give the same bytes.
            sink = stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
        if layout.file_format == "xlsx":
            from offenselab.tabular.workbook_writing import workbook_writer

            yield stack.enter_context(workbook_writer(sink, layout.columns))
        elif layout.file_format == "parquet":
            from offenselab.tabular.parquet import parquet_writer

            yield stack.enter_context(
                parquet_writer(sink, layout.columns, layout.kinds, layout.schema)
            )
        elif layout.file_format == "jsonl":
            yield _json_writer(sink, layout.columns)
        else:
            yield _delimited_writer(sink, layout)


def _json_writer(file: IO[bytes], columns: list[str]) -> WriteRows:
    def write(rows: Sequence[Row]) -> None:
        keys = distinct(columns)
        for row in rows:
            pairs = zip(keys, row.cells, strict=False)
            line = as_json({key: cell for key, cell in pairs if cell is not Absent.KEY})
            # Half of an emoji goes out as the escape that it came in as.
            file.write(f"{line}\n".encode("utf-8", "backslashreplace"))

    return write


def _delimited_writer(file: IO[bytes], layout: Layout) -> WriteRows:
    separator = "\t" if layout.file_format == "tsv" else ","
    # Before Python 3.13, the csv module leaves a carriage return unquoted in a file of \n lines.
    needs_quotes = re.compile(f'[{separator}"\r\n]').search

    def field(cell: Any) -> str:
        text = cell_text(cell)
        if layout.spreadsheet_safe:
            text = for_spreadsheet(text)
        return '"' + text.replace('"', '""') + '"' if needs_quotes(text) else text

    def write(rows: Sequence[Row]) -> None:
        file.write("".join(separator.join(map(field, row.cells)) + "\n" for row in rows).encode())

    if layout.byte_order_mark:
        file.write("\ufeff".encode())
    write([Row(0, layout.columns)])
    return write
