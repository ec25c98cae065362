"""Scoring files: how time and memory grow with the number of rows."""

import random
import sys
from pathlib import Path

from benchmarks.scale import SIZES, growth_table
from benchmarks.turns import Turn, Work, contender, serve
from offenselab.data import load_task
from offenselab.tabular.cells import Row
from offenselab.tabular.writing import Layout, open_writer

_FORMATS = ("csv", "jsonl", "parquet")
_ROWS_AT_A_TIME = 10_000


def predict_growth(_: str, scratch: Path) -> str:
    """Each job is a new process, which loads Singh's SVM and writes the format that it reads."""
    from offenselab.experiment.planning import make_plan
    from offenselab.experiment.run import run
    from offenselab.settings.request import Request
    from offenselab.settings.spec import Spec

    model = scratch / "predict-svm"
    run(make_plan(Spec(task="olid_a", model="svm")), model, Request(eval_tasks=()))
    turns = {
        file_format: [_score(model, scratch / f"posts.{file_format}", size) for size in SIZES]
        for file_format in _FORMATS
    }
    return growth_table(turns)


def _score(model: Path, path: Path, size: int) -> Turn:
    _write_posts(path, size)
    with contender(sys.executable, "prediction", "job", model) as take_turn:
        return take_turn(str(path))


def _write_posts(path: Path, size: int) -> None:
    """Halves of OLID's tweets, joined at random so that few posts repeat."""
    tweets = [post.text.split() for post in load_task("olid_a").train]
    draw = random.Random(0)

    def row(number: int) -> Row:
        start, end = draw.choices(tweets, k=2)
        return Row(number, [number, " ".join(start[: len(start) // 2 + 1] + end[len(end) // 2 :])])

    layout = Layout(path.suffix[1:], ["id", "text"], kinds=[int, str])
    with path.open("wb") as file, open_writer(file, layout) as write:
        for first in range(0, size, _ROWS_AT_A_TIME):
            write([row(number) for number in range(first, first + _ROWS_AT_A_TIME)])


def job(model: str) -> Work:
    from offenselab.prediction.job import PredictionJob
    from offenselab.prediction.running import predict_file

    def score(name: str) -> None:
        source = Path(name)
        predict_file(Path(model), PredictionJob(source, source.with_stem("scored")), overwrite=True)

    return score


if __name__ == "__main__":
    serve({"job": job})
