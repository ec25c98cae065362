"""Writes a Parquet file, with the input's types where it had any."""

import contextlib
import datetime
from collections.abc import Iterator, Sequence
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from offenselab.tabular.cells import Row, cell_text
from offenselab.tabular.kinds import Long, conformed
from offenselab.tabular.writing import WriteRows, distinct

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


@contextlib.contextmanager
def parquet_writer(
    file: IO[bytes], columns: list[str], kinds: Sequence[Any], declared: pa.Schema | None
) -> Iterator[WriteRows]:
    """`declared` types the first columns, and `kinds` the others."""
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
