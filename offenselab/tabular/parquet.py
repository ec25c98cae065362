"""Reads a Parquet file, a few rows at a time."""

import contextlib
import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from offenselab.tabular.cells import Row, Table
from offenselab.tabular.records import HEAD_LINES
from offenselab_lite.errors import UserError

_ROWS_AT_A_TIME = 1024


def read_parquet(name: str, file: IO[bytes]) -> Table:
    with _blaming(name):
        # Unbuffered, it would hold a whole row group, which may be the whole file.
        parquet = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    rows = _rows(name, parquet)
    sample = list(islice(rows, HEAD_LINES))
    schema = parquet.schema_arrow
    return Table("parquet", schema.names, sample, chain(sample, rows), schema)


@contextlib.contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise UserError(
            f"{name} is not valid Parquet ({str(error).strip()}). Replace it with a whole copy."
        ) from error


def _rows(name: str, parquet: pq.ParquetFile) -> Iterator[Row]:
    with _blaming(name):
        batches = parquet.iter_batches(_ROWS_AT_A_TIME, use_threads=False)
        rows = (row for batch in batches for row in zip(*map(_cells, batch.columns), strict=True))
        for number, cells in enumerate(rows, 1):
            yield Row(number, list(cells))


def _cells(column: pa.Array) -> list[Any]:
    if column.type == pa.float32():  # So that 0.1 does not become 0.10000000149011612.
        column = column.cast(pa.string()).cast(pa.float64())
    if "time64[ns]" not in str(column.type):
        with contextlib.suppress(OverflowError, ValueError):
            return column.to_pylist()
    try:
        texts = column.cast(pa.string()).to_pylist()
    except pa.ArrowException:  # It is nested, or its time zone is unknown here.
        texts = [" ".join(column[n : n + 1].to_string()[1:-1].split()) for n in range(len(column))]
    return [
        _Verbatim(text, cell) if cell.is_valid else None
        for text, cell in zip(texts, column, strict=True)
    ]


class _Verbatim(str):
    """The text of a time that Python has no type for. Parquet gets `scalar` back."""

    scalar: pa.Scalar

    def __new__(cls, text: str, scalar: pa.Scalar) -> "_Verbatim":
        cell = super().__new__(cls, text)
        cell.scalar = scalar
        return cell


def class_names(schema: pa.Schema, column: str) -> list[str]:
    """What the numbers in a column stand for, if it is a ClassLabel of Hugging Face's."""
    with contextlib.suppress(LookupError, TypeError, ValueError, AttributeError):
        feature = json.loads(schema.metadata[b"huggingface"])["info"]["features"][column]
        return list(map(str, feature.get("feature", feature)["names"]))
    return []
