"""A first pass over the input, so that a bad last row does not come to light hours later."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from offenselab.console import progress
from offenselab.prediction.job import PredictionJob
from offenselab.tabular import open_posts
from offenselab.tabular.cells import widened
from offenselab.tabular.source import name_of
from offenselab_lite.errors import UserError


@dataclass(frozen=True)
class Survey:
    rows: range  # This shard's, counted from 0.
    columns: list[str]
    kinds: list[Any]  # Filled in only where Parquet is to be written from another format.


def survey(job: PredictionJob, path: Path | None) -> Survey:
    """It covers the whole file, so that all shards agree on the columns and their types."""
    count, has_text = 0, False
    kinds: dict[int, Any] = {}
    with (
        open_posts(path, job.options, labelled=False, name=name_of(job.source)) as posts,
        progress("Reading", None, " rows") as bar,
    ):
        output_format = job.output_format(posts.file_format)
        needs_kinds = output_format == "parquet" and posts.schema is None
        for row in posts.rows:
            count += 1
            has_text = has_text or bool(posts.text(row).strip())
            bar.update()
            if needs_kinds:
                for place, cell in enumerate(row.cells):
                    kinds[place] = widened(kinds.get(place), cell)
    rows, columns = job.shard(count), posts.columns
    if count and not has_text and len(columns) > 1 and not job.options.text_fields:
        raise UserError(
            f"The column {posts.text_name!r} of {name_of(job.source)} is empty in every "
            f"row. Pass --text_column. The columns are: {', '.join(columns[:40])}."
        )
    if output_format == "xlsx":
        _require_room_in_sheet(len(rows))
    return Survey(rows, columns, [kinds.get(place) for place in range(len(columns))])


def _require_room_in_sheet(rows: int) -> None:
    from offenselab.tabular.workbook_writing import MAX_ROWS

    if rows > MAX_ROWS:
        raise UserError(
            f"An xlsx sheet holds {MAX_ROWS:,} rows, and there are {rows:,} to write. Pass a "
            "--predictions_file that ends in .csv or .parquet, or split the job with --num_shards."
        )
