"""The steps that every kind of run takes: claim a folder, get a model, score it and report."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from offenselab import machine
from offenselab.console import log
from offenselab.evaluation.metrics import Metrics
from offenselab.experiment.input_protection import Inputs, protect_inputs
from offenselab.experiment.reloading import RunPosts
from offenselab.experiment.results import score_into
from offenselab.experiment.test_sets import TestSet
from offenselab.report.pages import write_run_page
from offenselab.runs.contents import REPORT_FILE, written_files
from offenselab.runs.folder import RunFolder
from offenselab.runs.record import About, Record
from offenselab.runs.saved import SavedRun
from offenselab.settings.commands import Report
from offenselab.settings.request import Request
from offenselab_lite import store
from offenselab_lite.errors import UserError
from offenselab_lite.predictor import Predictor


def carry_out(
    folder: RunFolder,
    record: Record,
    provide_model: Callable[[RunFolder], Path],
    tests: Sequence[TestSet],
    request: Request,
    *,
    inputs: Inputs,
    is_shared: bool = False,
) -> dict[str, Metrics]:
    """Does whatever part of a run the folder does not hold yet, and returns the scores.

    `provide_model` is given the claimed folder. It makes the model there, unless that is done
    already, and returns the model's folder. `inputs` are the files that must not be written to.
    Runs take turns in a folder that `is_shared`, and never overwrite it.
    """
    data_dir, overwrite = request.resources.data_dir, request.overwrite and not is_shared
    protect_inputs(inputs, written_files(folder.path, [test.name for test in tests]))
    with folder.claimed(record, overwrite=overwrite, wait=is_shared) as work:
        results = score_into(work, provide_model(work), tests, data_dir)
        # Runs that share a folder leave its report to those that scored something in it.
        if results or (work.read_metrics() and not is_shared):
            write_report(work.path, data_dir, tests)
    made = {} if is_shared else {"Model": folder.model, "Report": folder.path / REPORT_FILE}
    log.info("".join(f"\n{title}: {path}" for title, path in made.items() if path.exists()))
    return results


def save_model(folder: RunFolder, predictor: Predictor, about: About, **facts: Any) -> None:
    """Adds `facts` to the record, and then saves the model, which marks this step as done."""
    folder.update_record(about=about, **facts, **machine.described())
    store.save(predictor, folder.model, about.model_dump(exclude_defaults=True))


def write_report(folder: Path, data_dir: Path | None, at_hand: Sequence[TestSet] = ()) -> Path:
    """Writes report.html. The posts of test sets that are not `at_hand` are read again."""
    saved = SavedRun.read(folder)
    texts = {test.name: {post.id: post.text for post in test.examples} for test in at_hand}
    why_missing = {}
    for test in [name for name in saved.metrics if name not in texts]:
        try:
            texts[test] = RunPosts(RunFolder(folder), data_dir).scored_texts(test)
        except UserError as error:
            why_missing[test] = str(error)
            log.warning(f"The report leaves out the mistakes on {test}. {error}")
    return write_run_page(saved.path, texts, why_missing=why_missing)


def report_again(command: Report) -> None:
    print(write_report(command.folder, command.resources.data_dir))
