"""Training on a moderation log that the ready model has not seen: OLID's level A."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import offenselab
from offenselab.data import load_task
from offenselab.evaluation.metrics import f1_by_label
from offenselab.plain_tables import table

_SIZES = 200, 1000, 5000
_ALBERTS_SIZES = 200, 1000
_STARTS = {
    "the SVM": {"model": "svm"},
    "tuned from the ready model": {"init_checkpoint": "moderation"},
}
_HEADINGS = ["", "rows", "macro-F1", "95% interval"]


def ready_and_svm(_: str, scratch: Path) -> str:
    test = labelled_posts("olid_a", "test")
    is_flagged = np.array(list(map(bool, offenselab.load("moderation").predict(test.text))))
    untuned = f1_by_label(pd.get_dummies(test.label).to_numpy(), np.c_[~is_flagged, is_flagged])
    trained = (
        [name, *_train(size, scratch / f"{name}-{size}", time.perf_counter, **start)]
        for size in _SIZES
        for name, start in _STARTS.items()
    )
    as_it_comes = ["the ready model, by any label", 0, untuned.mean(), "", ""]
    return table([[*_HEADINGS, "minutes"], as_it_comes, *trained])


def albert(_: str, scratch: Path) -> str:
    """It is slow, so it counts the processor's time, and may share the machine."""
    trained = (
        ["ALBERT base", *_train(size, scratch / str(size), _processor_time, model="albert_base")]
        for size in _ALBERTS_SIZES
    )
    return table([[*_HEADINGS, "minutes of one core"], *trained])


def labelled_posts(task: str, split: str) -> pd.DataFrame:
    data = load_task(task)
    rows = [(post.text, data.labels.names[post.target.index(1)]) for post in getattr(data, split)]
    return pd.DataFrame(rows, columns=["text", "label"])


def _train(size: int, folder: Path, clock: Callable[[], float], **start: Any) -> list[object]:
    """The time includes scoring the test set."""
    log = labelled_posts("olid_a", "train").sample(size, random_state=0)
    test, started = labelled_posts("olid_a", "test"), clock()
    figures = offenselab.train(log, test_file=test, output_dir=folder, **start).metrics["custom"]
    interval = "{:.3f} to {:.3f}".format(*figures["interval"])
    return [size, figures.macro_f1, interval, f"{(clock() - started) / 60:.1f}"]


def _processor_time() -> float:
    return sum(os.times()[:4])  # With that of the workers.
