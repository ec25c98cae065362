"""Reads the rows in one pass, and writes them out in order with the model's answers."""

import collections
import sys
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO

from offenselab.console import log, progress
from offenselab.plain_tables import table
from offenselab.prediction.answers import UNSCORED, PostScorer
from offenselab.prediction.job import PredictionJob
from offenselab.prediction.output import Output, Survey
from offenselab.prediction.workspace import Answer, Journal
from offenselab.tabular.cells import Row, RowList
from offenselab.tabular.posts import Posts, open_posts
from offenselab.tabular.source import name_of
from offenselab.tabular.writing import open_writer
from offenselab_lite.limits import MAX_POST_CHARACTERS
from offenselab_lite.plurals import counted

# A batch is also the most work that a kill can lose.
_BATCH_ROWS = 512
_BATCH_ROWS_TO_EXPLAIN = 16  # Each post is scored again for each of its words.
_BATCH_CHARACTERS = 200_000


class Tally:
    """Counts the answers, for the summary at the end of a job."""

    def __init__(self) -> None:
        self._predictions: collections.Counter[str | None] = collections.Counter()
        self._outcomes: collections.Counter[str | None] = collections.Counter()
        self._unscored, self._empty = RowList(), RowList()

    def add(self, row: Row, text: str, answer: Answer, outcome: str | None) -> None:
        if not text.strip():
            self._empty.add(row.number)
        if answer[0] == UNSCORED:
            self._unscored.add(row.number)
        else:
            self._predictions[answer[0]] += 1
        if outcome:
            self._outcomes[outcome] += 1

    def report(self, destination: Path | None) -> None:
        scored = self._predictions.total()
        place = f" into {destination}" if destination else ""
        log.info(f"Scored {counted(scored, 'post')}{place}.")
        for title, counts in {"": self._predictions, "By its policy:\n": self._outcomes}.items():
            ranked, total = counts.most_common(), counts.total()
            if rows := [[name or "no label", n, f"{n / total:.1%}"] for name, n in ranked]:
                log.info(title + table(rows))
        if self._empty.count:
            log.info(f"Scored with no text: the input's {self._empty}.")
        if self._unscored.count:
            log.warning(
                f"Left unscored, for a post of over {MAX_POST_CHARACTERS:,} characters: the "
                f"input's {self._unscored}. The prediction there reads {UNSCORED!r}."
            )


class _Batch:
    """Gathers posts, and hands them on when it is full or a pipe falls silent."""

    def __init__(self, most_rows: int, handle: Callable[[list[Row], list[str]], None]) -> None:
        self._most_rows, self._handle = most_rows, handle
        self._rows: list[Row] = []
        self._texts: list[str] = []
        self._characters = 0

    def add(self, row: Row, text: str) -> None:
        self._rows.append(row)
        self._texts.append(text)
        self._characters += len(text)
        if len(self._rows) >= self._most_rows or self._characters >= _BATCH_CHARACTERS:
            self.flush()

    def flush(self) -> None:
        if self._rows:
            self._handle(self._rows, self._texts)
            self._rows, self._texts, self._characters = [], [], 0


def score_rows(
    job: PredictionJob,
    source: Path | None,
    found: Survey | None,
    scorer: PostScorer,
    file: IO[bytes],
    journal: Journal | None,
) -> Tally:
    """Scores and writes the rows. `found` is None for a pipe, which is answered as it comes."""
    tally, done = Tally(), journal.rows if journal else 0
    earlier: Iterator[Answer] = islice(journal.answers(), done) if journal else iter(())

    def answer(rows: list[Row], texts: list[str]) -> None:
        answers = list(islice(earlier, len(rows)))
        fresh = scorer.answer(texts[len(answers) :])
        if journal and fresh:
            journal.append(fresh)
        answered = []
        for row, text, cells in zip(rows, texts, answers + fresh, strict=True):
            tally.add(row, text, cells, scorer.outcome(cells))
            answered.append(output.row(row, scorer.cells(cells)))
        with bar.external_write_mode(sys.stdout):  # The rows may go to the bar's terminal.
            write(answered)
            file.flush()
        bar.update(len(fresh))

    batch = _Batch(_BATCH_ROWS_TO_EXPLAIN if job.explain or job.mask else _BATCH_ROWS, answer)
    name, total = name_of(job.source), len(found.rows) if found else None
    with open_posts(source, job.options, labelled=False, name=name, on_pause=batch.flush) as posts:
        _announce(job, posts, done)
        output = Output(job, posts, found, scorer)
        rows = islice(posts.rows, found.rows.start, found.rows.stop) if found else posts.rows
        with (
            open_writer(file, output.layout) as write,
            progress("Scoring", total, " posts", done) as bar,
        ):
            for row in rows:
                batch.add(row, posts.text(row))
            batch.flush()
    file.flush()
    return tally


def _announce(job: PredictionJob, posts: Posts, done: int) -> None:
    column = f"the column {posts.text_name!r}"
    part = "each line" if posts.file_format == "lines" else column
    shard = f", shard {job.shard_index} of 0 to {job.num_shards - 1}" * (job.num_shards > 1)
    log.info(f"Scoring {part} of {job.source or 'standard input'}{shard}.")
    posts.warn()
    if done:
        log.info(f"Going on from the {counted(done, 'row')} scored before.")
