"""Settles the output's columns in a first pass over the input, before any post is scored."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from offenselab.console import log, progress
from offenselab.prediction.answers import PostScorer
from offenselab.prediction.job import PredictionJob
from offenselab.tabular.cells import Absent, Row, widened
from offenselab.tabular.posts import Posts, open_posts
from offenselab.tabular.source import is_gzip_name, name_of
from offenselab.tabular.writing import Layout
from offenselab_lite.errors import UserError


@dataclass(frozen=True)
class Survey:
    rows: range  # These are this shard's rows, counted from 0.
    columns: list[str]
    kinds: list[Any]  # The columns' types are known only if another format becomes Parquet.


def survey(job: PredictionJob, path: Path | None) -> Survey:
    """Reads the whole file, so that a bad last row shows early and all shards agree on columns."""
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


class Output:
    def __init__(
        self, job: PredictionJob, posts: Posts, found: Survey | None, scorer: PostScorer
    ) -> None:
        columns = found.columns if found else posts.columns
        self._posts, self._width, self._added = posts, len(columns), scorer.columns(columns)
        if self._added != scorer.columns():
            log.info(f"The usual names are taken, so the new columns are {', '.join(self._added)}.")
        self.layout = Layout(
            job.output_format(posts.file_format),
            [*columns, *self._added],
            gzipped=job.destination is not None and is_gzip_name(job.destination),
            spreadsheet_safe=job.spreadsheet_safe is not False,
            byte_order_mark=bool(job.spreadsheet_safe),
            kinds=[*found.kinds, *scorer.kinds] if found else (),
            schema=posts.schema,
        )

    def row(self, row: Row, added: list[Any]) -> Row:
        own, late = row.cells[: self._width], row.cells[self._width :]
        if late:
            self._take_late_keys()
        return Row(row.number, own + [Absent.KEY] * (self._width - len(own)) + added + late)

    def _take_late_keys(self) -> None:
        """Adds columns for the keys that piped JSON Lines lacked in its first rows."""
        for key in self._posts.columns[len(self.layout.columns) - len(self._added) :]:
            if self.layout.file_format != "jsonl" or key in self._added:
                raise UserError(
                    f"The key {key!r} came after the output's columns were settled. Pass a "
                    "--predictions_file, so that all the input is read first."
                )
            self.layout.columns.append(key)
