"""Finished runs, read back from their folders."""

import dataclasses
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from offenselab.data.tasks import TASKS
from offenselab.evaluation.metrics import Metrics
from offenselab.evaluation.scoring import Scored
from offenselab.runs.folder import SOURCES_FOLDER, RunFolder
from offenselab.runs.predictions import read_predictions
from offenselab.runs.record import About, Record, ScoredSet
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme


@dataclasses.dataclass(frozen=True)
class SavedRun:
    path: Path
    record: Record
    about: About
    metrics: dict[str, Metrics]  # The entries of metrics.json, by test set.
    renamed: dict[str, str] = dataclasses.field(default_factory=dict)  # A test set's name on disk.

    @classmethod
    def read(cls, path: Path) -> "SavedRun":
        folder = RunFolder(path)
        if not folder.holds_a_run:
            raise UserError(f"{path} is not a run's folder: there is no run.json in it.")
        record, metrics = folder.read_record(), folder.read_metrics()
        if record.kind == "pretraining":
            raise UserError(f"{path} holds a pretraining, which scores no test set.")
        if not record.about or not metrics:
            cure = "The command that began it finishes it."
            if folder.model.exists():
                cure = "Run its command again, without what kept it from scoring a test set."
            raise UserError(f"{path} has no scores yet. {cure}")
        return cls(path, record, record.about, metrics)

    @property
    def name(self) -> str:
        return self.path.resolve().name

    def name_among(self, runs: Iterable["SavedRun"]) -> str:
        """Returns its path below the folder that holds all of `runs`, which may be private."""
        shared = os.path.commonpath([run.path.resolve().parent for run in runs])
        return self.path.resolve().relative_to(shared).as_posix()

    @property
    def settings(self) -> dict[str, Any]:
        return self.record.settings

    def predictions(self, test: str) -> Scored:
        """Returns the answers on `test`, which is a key of `metrics`."""
        path = self.path / "predictions" / f"{self.renamed.get(test, test)}.tsv"
        metrics = self.metrics[test]
        scored = read_predictions(path, _labels(metrics), metrics.posts)
        return dataclasses.replace(scored, untaught=tuple(metrics.get("untaught", ())))

    def scored_set(self, test: str) -> ScoredSet:
        return self.record.tests.get(self.renamed.get(test, test), ScoredSet())

    def is_sample(self, test: str) -> bool:
        """Tells whether the model was trained, or `test` was scored, on only a sample of posts."""
        return self.about.sampled or self.scored_set(test).sampled

    def whole_test(self, test: str) -> str | None:
        """Returns the mark that `test` would have, had no learnt posts been left out."""
        return self.scored_set(test).whole or self.scored_set(test).mark

    def test_files(self, test: str) -> set[str]:
        """Returns the checksums of the files that `test` was read from."""
        return set(self.scored_set(test).checksums.values())


def find_runs(paths: Iterable[Path]) -> tuple[list[SavedRun], list[str]]:
    """Returns the finished runs at or under `paths`, and a sentence on each unusable one."""
    folders: dict[Path, Path] = {}
    runs, skipped = [], []
    for path in paths:
        if not path.exists():
            raise UserError(f"{path} does not exist. Pass runs' folders, or a folder of them.")
        for folder in list(run_folders(path)) or [path]:
            folders.setdefault(folder.resolve(), folder)
    for folder in folders.values():
        try:
            runs.append(SavedRun.read(folder))
        except UserError as error:
            skipped.append(str(error))
    if not runs:
        raise UserError("\n  ".join(["Found no finished run.", *skipped]))
    return runs, skipped


def run_folders(path: Path) -> Iterator[Path]:
    """Yields the runs' folders at or under `path`, finished or not."""
    if RunFolder(path).holds_a_run:
        yield path
    elif path.is_dir():
        for child in sorted(path.iterdir()):
            if child.name == SOURCES_FOLDER:  # Source stages are read only if named.
                continue
            # A link is followed only to a run, so that a loop of links cannot trap the search.
            if not child.is_symlink() or RunFolder(child).holds_a_run:
                yield from run_folders(child)


def _labels(metrics: Metrics) -> LabelScheme:
    names, multi_label = tuple(metrics["labels"]), metrics.multi_label
    known = {task.labels.names: task.labels.harmless for task in TASKS.values()}
    return LabelScheme(names, known.get(names), multi_label)
