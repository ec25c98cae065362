"""A run's folder: who may write to it, and the files in it."""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock

from offenselab.console import log
from offenselab.evaluation.metrics import Metrics
from offenselab.evaluation.scoring import Scored
from offenselab.runs import contents, migration
from offenselab.runs.contents import DEV_FILE, LEARNT_FILE, METRICS_FILE, REPORT_FILE
from offenselab.runs.learnt import Learnt
from offenselab.runs.predictions import read_predictions, rewrite_predictions, write_predictions
from offenselab.runs.record import FileFacts, Record
from offenselab.training.job import CHECKPOINT_FILE
from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json, remove, write_json, write_text
from offenselab_lite.labels import LabelScheme
from offenselab_lite.manifests import RUN_FILE

SOURCES_FOLDER = "sources"  # It holds the source stages of the runs beside it.
_REPLACEMENT = ".replacement"
_PROGRESS = ("model", CHECKPOINT_FILE, METRICS_FILE)
_RESULTS = ("eval_results.txt", "predictions", DEV_FILE, REPORT_FILE)
_OUTPUTS = (*_PROGRESS, *_RESULTS, "logs", "records")


@dataclasses.dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def around(cls, model: Path) -> "RunFolder | None":
        """Returns the run whose model this is. A copy under another name may be any model."""
        run = cls(model.resolve().parent)
        return run if run.model == model.resolve() and run.holds_a_run else None

    @property
    def model(self) -> Path:
        return self.path / "model"

    @property
    def holds_a_run(self) -> bool:
        """Whether a run was begun here, even if it is not finished."""
        return (self.path / RUN_FILE).is_file()

    @property
    def _has_progress(self) -> bool:
        return any((self.path / name).exists() for name in _PROGRESS)

    def place_of_work(self, record: Record, *, overwrite: bool) -> "RunFolder":
        """Returns this folder, or the hidden one in it where a replacement for its run is made."""
        replacement = RunFolder(self.path / _REPLACEMENT)
        if overwrite:
            return replacement if self.holds_a_run and self._has_progress else self
        with contextlib.suppress(UserError):
            if replacement.continues(record, overwrite=False):
                return replacement
        return self

    def has_model_of(self, record: Record, *, overwrite: bool) -> bool:
        """Tells whether this run's model is made already. Another run's work is an error."""
        work = self.place_of_work(record, overwrite=overwrite)
        return work.continues(record, overwrite=overwrite) and work.model.exists()

    @contextlib.contextmanager
    def claimed(
        self, record: Record, *, overwrite: bool, wait: bool = False
    ) -> Iterator["RunFolder"]:
        """Locks the folder for one run, and yields the folder that the run is to write to.

        A run that is being replaced stays untouched until the block has ended without an error.
        With `wait`, runs that share the folder take turns.
        """
        with self._locked(wait=wait):
            work = self.place_of_work(record, overwrite=overwrite)
            if overwrite:
                remove(self.path / _REPLACEMENT)
            if work == self:
                self._open(record, overwrite=overwrite)
                yield self
                return
            self.read_record()  # Refuses a run.json that is not ours.
            contents.require_replaceable(self.path, work.path)
            log.info(f"The run in {self.path} stays until its replacement is whole.")
            try:
                work._open(record, overwrite=False)
                yield work
                contents.replace(self.path, work.path)
            finally:
                if not work._has_progress:
                    remove(work.path)

    @contextlib.contextmanager
    def _locked(self, *, wait: bool) -> Iterator[None]:
        if self.path.is_file():
            raise UserError(f"{self.path} is a file. Pass another --output_dir.")
        self.path.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.path / ".lock")
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout as error:
            if not wait:
                raise UserError(
                    f"Another run is using {self.path}. Wait for it, or pass another --output_dir."
                ) from error
            log.info(f"Waiting for the run that is using {self.path}.")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def _open(self, record: Record, *, overwrite: bool) -> None:
        if self.continues(record, overwrite=overwrite):
            is_trained = self.model.exists()
            if added := migration.settings_to_take_up(self.path, record, is_trained=is_trained):
                self.update_record(settings=self.read_record().settings | added)
        else:
            contents.clear_results(self.path)
            write_json(self.path / RUN_FILE, record.as_json())
        contents.clear_partial(self.path)

    def continues(self, record: Record, *, overwrite: bool) -> bool:
        """Tells whether the folder holds this run's work. Any other work in it is an error."""
        if not (self.path / RUN_FILE).exists():
            if taken := [name for name in _OUTPUTS if (self.path / name).exists()]:
                raise UserError(
                    f"{self.path} is not a run's folder, and a run would replace its "
                    f"{', '.join(taken)}. Pass another --output_dir."
                )
            return False
        earlier = self.read_record()  # Also refuses a run.json that is not ours.
        if overwrite or not self._has_progress:
            return False
        differences = [
            f"{name} was {value}, and is now {now[name]}"
            for part, now in record.identity.items()
            for name, value in earlier.identity[part].items()
            if name in now and value != now[name]
        ]
        if earlier.kind != record.kind:
            differences.insert(0, f"its kind was {earlier.kind}, and is now {record.kind}")
        if differences:
            raise UserError(
                f"{self.path} holds a different run: {'; '.join(differences[:4])}. "
                "Pass another --output_dir, or --overwrite to replace that run."
            )
        return True

    def read_record(self) -> Record:
        return migration.read_record(self.path)

    def update_record(self, **fields: Any) -> None:
        write_json(self.path / RUN_FILE, Record(**dict(self.read_record()) | fields).as_json())

    def record_files(self, files: list[FileFacts]) -> None:
        """Records how the user's files have just been read, if the run has any."""
        if files:
            self.update_record(files=files, older_reader=False)

    def write_learnt(self, learnt: Learnt) -> None:
        learnt.save(self.path / LEARNT_FILE)

    def read_learnt(self) -> Learnt | None:
        path = self.path / LEARNT_FILE
        return Learnt.load(path) if path.is_file() else None

    def read_metrics(self) -> dict[str, Metrics]:
        path = self.path / METRICS_FILE
        by_test = read_json(path) if path.exists() else {}
        return {test: Metrics(figures) for test, figures in by_test.items()}

    def rewrite_tables(self, *, spreadsheet_safe: bool) -> None:
        for path in contents.written_files(self.path):
            if path.suffix == ".tsv" and path.is_file():
                rewrite_predictions(path, spreadsheet_safe=spreadsheet_safe)

    def write_dev(self, scored: Scored) -> None:
        write_predictions(self.path / DEV_FILE, scored)

    def read_dev(self, labels: LabelScheme) -> Scored:
        return read_predictions(self.path / DEV_FILE, labels)

    def add_results(self, task: str, scored: Scored, metrics: Metrics) -> None:
        everything = self.read_metrics() | {task: metrics}
        write_predictions(self.path / "predictions" / f"{task}.tsv", scored)
        notes = [
            f"{name}.tsv: {note}\n" for name in everything for note in everything[name]["notes"]
        ]
        if notes:
            write_text(self.path / "predictions" / "NOTES.txt", "".join(notes))
        write_text(self.path / "eval_results.txt", "".join(_key_value_lines("", everything)))
        write_json(self.path / METRICS_FILE, everything)  # Last: it marks the task as done.


def _key_value_lines(prefix: str, values: Mapping[str, Any]) -> Iterator[str]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _key_value_lines(f"{prefix}{key}/", value)
        elif key == "notes":
            yield from (f"{prefix}note = {note}\n" for note in value)
        else:
            yield f"{prefix}{key} = {value}\n"
