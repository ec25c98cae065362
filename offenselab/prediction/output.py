"""The shape of the output: the input's columns, and then those that scoring adds."""

from typing import Any

from offenselab.console import log
from offenselab.prediction.answers import PostScorer
from offenselab.prediction.job import PredictionJob
from offenselab.prediction.survey import Survey
from offenselab.tabular import Posts, Row
from offenselab.tabular.cells import Absent
from offenselab.tabular.source import is_gzip_name
from offenselab.tabular.writing import Layout
from offenselab_lite.errors import UserError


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
        """JSON Lines from a pipe may bring keys that its first rows lacked."""
        for key in self._posts.columns[len(self.layout.columns) - len(self._added) :]:
            if self.layout.file_format != "jsonl" or key in self._added:
                raise UserError(
                    f"The key {key!r} came after the output's columns were settled. Pass a "
                    "--predictions_file, so that all the input is read first."
                )
            self.layout.columns.append(key)
