"""The steps that every kind of run takes: claim a folder, get a model, score it and report."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from offenselab.console import log
from offenselab.evaluation.metrics import Metrics
from offenselab.experiment import environment
from offenselab.experiment.reloading import reload_scored
from offenselab.experiment.results import score_into
from offenselab.experiment.test_sets import TestSet
from offenselab.report.pages import write_run_page
from offenselab.runs.folder import RunFolder
from offenselab.runs.record import About, Record
from offenselab.runs.saved import SavedRun
from offenselab_lite import store
from offenselab_lite.errors import UserError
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


def write_report(folder: Path, data_dir: Path | None, at_hand: Sequence[TestSet] = ()) -> Path:
    """Writes report.html. The posts of test sets that are not `at_hand` are read again."""
    saved = SavedRun.read(folder)
    texts = {test.name: {post.id: post.text for post in test.examples} for test in at_hand}
    why_missing = {}
    for test in [name for name in saved.metrics if name not in texts]:
        try:
            texts[test] = read_scored_posts(saved, test, data_dir)
        except UserError as error:
            why_missing[test] = str(error)
            log.warning(f"The report leaves out the mistakes on {test}. {error}")
    return write_run_page(saved.path, texts, why_missing=why_missing)


def show_files(folder: RunFolder) -> None:
    """Tells the user where a finished run's model and report are."""
    paths = {"Model": folder.model, "Report": folder.path / "report.html"}
    log.info("".join(f"\n{title}: {path}" for title, path in paths.items() if path.exists()))


def read_scored_posts(saved: SavedRun, test: str, data_dir: Path | None) -> dict[str, str]:
    """Reads only the posts that were scored, since a fold may come from millions of rows."""
    wanted = set(saved.predictions(test).ids)
    examples = reload_scored(saved.record, test, data_dir)
    posts = {example.id: example.text for example in examples if example.id in wanted}
    if len(posts) < len(wanted):
        raise UserError(
            f"The files of {test} are not those that the run was scored on. "
            "Pass the run's --data_dir."
        )
    return posts
