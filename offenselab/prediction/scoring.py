"""Reads the rows in one pass, and writes them out in order with the model's answers."""

import collections
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO

from offenselab import parallel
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

# A kill loses only the batches that are being scored.
_BATCH_ROWS = 512
_BATCH_ROWS_TO_EXPLAIN = 16  # Each post is scored again for each of its words.
_BATCH_CHARACTERS = 200_000
_ROWS_FOR_WORKERS = 20_000  # Fewer rows are scored in the time that workers take to start.
_MOST_WORKERS = 8  # More would wait for the one process that reads and writes.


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


class _Batches:
    """Gathers rows into batches, and keeps each batch until its answers come.

    `earlier` holds the answers to the first rows, from a job that was stopped.
    """

    def __init__(self, most_rows: int, earlier: Iterator[Answer]) -> None:
        self._most_rows, self._earlier = most_rows, earlier
        self._rows: list[Row] = []
        self._texts: list[str] = []
        self._characters = 0
        self._waiting = collections.deque[tuple[list[Row], list[str], list[Answer]]]()

    def texts_to_score(self, rows: Iterable[Row], posts: Posts) -> Iterator[list[str]]:
        for row in rows:
            text = posts.text(row)
            self._rows.append(row)
            self._texts.append(text)
            self._characters += len(text)
            if len(self._rows) >= self._most_rows or self._characters >= _BATCH_CHARACTERS:
                yield from self.close()
        yield from self.close()

    def close(self) -> Iterator[list[str]]:
        """Ends the batch, if it has rows, and yields those of its texts that lack an answer."""
        if self._rows:
            rows, texts = self._rows, self._texts
            self._rows, self._texts, self._characters = [], [], 0
            answers = list(islice(self._earlier, len(rows)))
            self._waiting.append((rows, texts, answers))
            yield texts[len(answers) :]

    def answered(self, fresh: list[Answer]) -> Iterator[tuple[Row, str, Answer]]:
        """Returns the oldest batch that waits, which `fresh` completes."""
        rows, texts, answers = self._waiting.popleft()
        return zip(rows, texts, answers + fresh, strict=True)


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
    batches = _Batches(_BATCH_ROWS_TO_EXPLAIN if job.explain or job.mask else _BATCH_ROWS, earlier)

    def write_out(fresh: list[Answer]) -> None:
        if journal and fresh:
            journal.append(fresh)
        answered = []
        for row, text, cells in batches.answered(fresh):
            tally.add(row, text, cells, scorer.outcome(cells))
            answered.append(output.row(row, scorer.cells(cells)))
        with bar.external_write_mode(sys.stdout):  # The rows may go to the bar's terminal.
            write(answered)
            file.flush()
        bar.update(len(fresh))

    def on_pause() -> None:
        for texts in batches.close():
            write_out(scorer.answer(texts))

    name, total = name_of(job.source), len(found.rows) if found else None
    with open_posts(source, job.options, labelled=False, name=name, on_pause=on_pause) as posts:
        _announce(job, posts, done)
        output = Output(job, posts, found, scorer)
        rows = islice(posts.rows, found.rows.start, found.rows.stop) if found else posts.rows
        with (
            open_writer(file, output.layout) as write,
            progress("Scoring", total, " posts", done) as bar,
        ):
            for fresh in _scored(batches.texts_to_score(rows, posts), scorer, (total or 0) - done):
                write_out(fresh)
    file.flush()
    return tally


def _scored(batches: Iterable[list[str]], scorer: PostScorer, rows: int) -> Iterator[list[Answer]]:
    """Scores the batches in order. `rows` counts those that are known to be left."""
    if scorer.uses_one_core and rows >= _ROWS_FOR_WORKERS:
        return parallel.run(_answer, zip(batches), scorer, most_workers=_MOST_WORKERS)
    return map(scorer.answer, batches)


def _answer(texts: list[str], scorer: PostScorer) -> list[Answer]:
    return scorer.answer(texts)


def _announce(job: PredictionJob, posts: Posts, done: int) -> None:
    column = f"the column {posts.text_name!r}"
    part = "each line" if posts.file_format == "lines" else column
    shard = f", shard {job.shard_index} of 0 to {job.num_shards - 1}" * (job.num_shards > 1)
    log.info(f"Scoring {part} of {job.source or 'standard input'}{shard}.")
    posts.warn()
    if done:
        log.info(f"Going on from the {counted(done, 'row')} scored before.")
