"""Reads and writes Parquet files, a few rows at a time, keeping the input's types."""

import contextlib
import datetime
import json
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from offenselab.tabular.cells import Long, Row, Table, WriteRows, cell_text, conformed, distinct
from offenselab.tabular.records import HEAD_LINES
from offenselab_lite.errors import UserError

_ROWS_AT_A_TIME = 1024

_ROW_GROUP_BYTES = 8 << 20
_ARROW_TYPES = {
    bool: pa.bool_(),
    int: pa.int64(),
    Long: pa.int64(),
    float: pa.float64(),
    datetime.datetime: pa.timestamp("us"),
    datetime.date: pa.date32(),
    datetime.time: pa.time64("us"),
    datetime.timedelta: pa.duration("us"),
}


def read_parquet(name: str, file: IO[bytes]) -> Table:
    with _blaming(name):
        # Without a buffer size, Arrow would load a whole row group, which may be the whole file.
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
    # The detour through text keeps 0.1 from becoming 0.10000000149011612.
    if column.type == pa.float32():
        column = column.cast(pa.string()).cast(pa.float64())
    if "time64[ns]" not in str(column.type):
        with contextlib.suppress(OverflowError, ValueError):
            return column.to_pylist()
    try:
        texts = column.cast(pa.string()).to_pylist()
    except pa.ArrowException:  # The time is nested, or its zone is unknown here.
        texts = [" ".join(column[n : n + 1].to_string()[1:-1].split()) for n in range(len(column))]
    return [
        _Verbatim(text, cell) if cell.is_valid else None
        for text, cell in zip(texts, column, strict=True)
    ]


class _Verbatim(str):
    """The text of a time that Python has no type for. `scalar` is written back to Parquet."""

    scalar: pa.Scalar

    def __new__(cls, text: str, scalar: pa.Scalar) -> "_Verbatim":
        cell = super().__new__(cls, text)
        cell.scalar = scalar
        return cell


def class_names(schema: pa.Schema, column: str) -> list[str]:
    """Returns what a column's numbers stand for, if it is a ClassLabel of Hugging Face's."""
    with contextlib.suppress(LookupError, TypeError, ValueError, AttributeError):
        feature = json.loads(schema.metadata[b"huggingface"])["info"]["features"][column]
        return list(map(str, feature.get("feature", feature)["names"]))
    return []


@contextlib.contextmanager
def parquet_writer(
    file: IO[bytes], columns: list[str], kinds: Sequence[Any], declared: pa.Schema | None
) -> Iterator[WriteRows]:
    """Yields a writer. `declared` gives the first columns' types, and `kinds` the others'."""
    fields, names = list(declared or ()), distinct([cell_text(column) for column in columns])
    kept = len(fields)
    fields += [pa.field(names[p], _arrow_type(kinds[p])) for p in range(kept, len(columns))]
    schema = pa.schema(fields, declared.metadata if declared else None)
    group: list[pa.Table] = []

    def column(rows: Sequence[Row], place: int) -> pa.Array:
        cells = [getattr(row.cells[place], "scalar", row.cells[place]) for row in rows]
        if place >= kept:
            cells = [conformed(kinds[place], cell) for cell in cells]
        return pa.array(cells, fields[place].type)

    def write(rows: Sequence[Row]) -> None:
        arrays = [column(rows, place) for place in range(len(fields))]
        group.append(pa.Table.from_arrays(arrays, schema=schema))
        if sum(table.nbytes for table in group) >= _ROW_GROUP_BYTES:
            end_group()

    def end_group() -> None:
        writer.write_table(pa.concat_tables(group))
        group.clear()

    with pq.ParquetWriter(file, schema) as writer:
        yield write
        if group:
            end_group()


def _arrow_type(kind: Any) -> pa.DataType:
    if isinstance(kind, list):
        return pa.list_(_arrow_type(kind[0]))
    if isinstance(kind, dict):  # Parquet has no empty objects.
        fields = [(cell_text(key), _arrow_type(inner)) for key, inner in kind.items()]
        return pa.struct(fields) if fields else pa.string()
    return _ARROW_TYPES.get(kind, pa.string())
