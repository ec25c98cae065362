"""The steps that every kind of run takes: claim a folder, get a model, score it and report."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from offenselab.evaluation.metrics import Metrics
from offenselab.experiment import environment
from offenselab.experiment.reporting import write_report
from offenselab.experiment.results import score_into
from offenselab.experiment.test_sets import TestSet
from offenselab.runs.folder import RunFolder
from offenselab.runs.record import About, Record
from offenselab_lite import store
from offenselab_lite.predictor import Predictor


def carry_out(
    folder: RunFolder,
    record: Record,
    provide_model: Callable[[RunFolder], Path],
    tests: Sequence[TestSet],
    data_dir: Path | None,
    *,
    overwrite: bool = False,
    wait: bool = False,
) -> dict[str, Metrics]:
    """Does whatever part of a run the folder does not hold yet, and returns the scores.

    `provide_model` is given the claimed folder. It makes the model there, unless that is done
    already, and returns the model's folder. With `wait`, a folder in use is waited for.
    """
    with folder.claimed(record, overwrite=overwrite, wait=wait) as work:
        results = score_into(work, provide_model(work), tests, data_dir)
        # Runs that share a folder leave its report to those that scored something in it.
        if results or (work.read_metrics() and not wait):
            write_report(work.path, data_dir, tests)
    return results


def save_model(folder: RunFolder, predictor: Predictor, about: About, **facts: Any) -> None:
    """Adds `facts` to the record, and then saves the model, which marks this step as done."""
    folder.update_record(about=about, **facts, **environment.described())
    store.save(predictor, folder.model, about.model_dump(exclude_defaults=True))
