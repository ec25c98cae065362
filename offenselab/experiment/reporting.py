"""Writes a run's report.html, which needs the posts that its predictions name only by id."""

from collections.abc import Sequence
from pathlib import Path

from offenselab.comparison import SavedRun
from offenselab.console import log
from offenselab.experiment.reloading import reload_scored
from offenselab.experiment.test_sets import TestSet
from offenselab.report.pages import write_run_page
from offenselab.runs.folder import RunFolder
from offenselab_lite.errors import UserError


def write_report(folder: Path, data_dir: Path | None, at_hand: Sequence[TestSet] = ()) -> Path:
    """Test sets that are not `at_hand` are read from `data_dir`."""
    saved = SavedRun.read(folder)
    texts = {test.name: {post.id: post.text for post in test.examples} for test in at_hand}
    why_missing = {}
    for test in [name for name in saved.metrics if name not in texts]:
        try:
            texts[test] = _read_posts(saved, test, data_dir)
        except UserError as error:
            why_missing[test] = str(error)
            log.warning(f"The report leaves out the mistakes on {test}. {error}")
    return write_run_page(saved.path, texts, why_missing=why_missing)


def show_files(folder: RunFolder) -> None:
    """Tells the user where a finished run's model and report are."""
    paths = {"Model": folder.model, "Report": folder.path / "report.html"}
    log.info("".join(f"\n{title}: {path}" for title, path in paths.items() if path.exists()))


def _read_posts(saved: SavedRun, test: str, data_dir: Path | None) -> dict[str, str]:
    """Only the posts that were scored, since a fold may come from millions of rows."""
    wanted = set(saved.predictions(test).ids)
    examples = reload_scored(saved.record, test, data_dir)
    posts = {example.id: example.text for example in examples if example.id in wanted}
    if len(posts) < len(wanted):
        raise UserError(
            f"The files of {test} are not those that the run was scored on. "
            "Pass the run's --data_dir."
        )
    return posts
