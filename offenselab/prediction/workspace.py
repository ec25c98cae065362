"""Keeps an unfinished job in a hidden folder beside its output file.

Only the model's answers are kept, in a journal. A resumed job writes its output again from
the first row and takes those answers in place of scoring, so every format resumes in one way.
"""

import contextlib
import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import filelock

from offenselab_lite.errors import UserError
from offenselab_lite.files import put_in_place, read_json, remove, write_json

Answer = list[str | None]  # An answer holds the cells that are added to one row.


class Journal:
    """Stores the answers so far, as one line of JSON for each batch."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.rows = 0
        with path.open("a+b") as file:
            file.seek(0)
            sound_bytes = 0
            for line in file:
                if not (batch := _whole_batch(line)):
                    break
                self.rows += len(batch)
                sound_bytes += len(line)
            file.truncate(sound_bytes)  # A kill or a full disk may have torn the last line.

    def answers(self) -> Iterator[Answer]:
        with self._path.open("rb") as file:
            for line in file:
                yield from json.loads(line)

    def append(self, answers: Sequence[Answer]) -> None:
        with self._path.open("a", encoding="ascii") as file:
            file.write(json.dumps(answers) + "\n")

    def discard(self) -> None:
        remove(self._path)


class Workspace:
    def __init__(self, destination: Path) -> None:
        self._name = destination
        self._destination = destination.resolve()  # A link's target is replaced, not the link.
        self._folder = self._destination.with_name(f".{self._destination.name}.unfinished")
        self._job_file = self._folder / "job.json"
        self._journal_file = self._folder / "answers.jsonl"

    def may_replace(self) -> bool:
        """Tells whether the unfinished job was allowed to replace the file that is there."""
        replaces = self._job_file.is_file() and read_json(self._job_file)["replaces"]
        return bool(replaces) and replaces == self._stamp()

    @contextlib.contextmanager
    def locked(self) -> Iterator["Workspace"]:
        """Locks the folder, and removes it afterwards unless it holds an unfinished job."""
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self._folder / "lock").acquire(timeout=0)
        except filelock.Timeout as error:
            raise UserError(
                f"Another job is writing {self._name}. Wait for it, or pass another "
                "--predictions_file."
            ) from error
        with lock:
            try:
                yield self
            finally:
                for bulky in ("input", "output"):
                    remove(self._folder / bulky)
                if not self._has_answers():
                    shutil.rmtree(self._folder, ignore_errors=True)

    def keep_input(self, pipe: IO[bytes], name: str) -> Path:
        """Copies piped input, so that it can be counted, and recognised when it comes again."""
        copy = self._folder / "input" / name
        copy.parent.mkdir(exist_ok=True)
        with copy.open("wb") as file:
            shutil.copyfileobj(pipe, file)
        return copy

    def journal(self, identity: Mapping[str, Any], *, overwrite: bool) -> Journal:
        """Opens the journal. `identity` holds all that the answers depend on, by name."""
        if overwrite or not self._has_answers():
            remove(self._journal_file)
            replaces = self._stamp() if overwrite or self.may_replace() else None
            write_json(self._job_file, {"identity": identity, "replaces": replaces})
        before = read_json(self._job_file)["identity"]
        if changed := [name for name in identity if before.get(name) != identity[name]]:
            raise UserError(
                f"An unfinished job for {self._name} differs from this one in its "
                f"{' and '.join(changed)}. Run that command again to finish it; to start afresh, "
                f"pass --overwrite or remove {self._folder}."
            )
        return Journal(self._journal_file)

    @contextlib.contextmanager
    def output(self) -> Iterator[IO[bytes]]:
        """Yields a file that takes the destination's name only once it is whole on the disk."""
        partial = self._folder / "output"
        with partial.open("wb") as file:
            yield file
        try:
            put_in_place(partial, self._destination, overwrite=self.may_replace())
        except UserError as error:
            raise UserError(
                f"{self._name} was written by something else while this job ran. Move it away; "
                "the same command, without any --overwrite, then finishes without scoring again."
            ) from error
        remove(self._journal_file)

    def _has_answers(self) -> bool:
        return self._journal_file.is_file() and self._journal_file.stat().st_size > 0

    def _stamp(self) -> list[int] | None:
        return file_stamp(self._destination) if self._destination.exists() else None


def file_stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]


def _whole_batch(line: bytes) -> list[Answer]:
    try:
        return json.loads(line) if line.endswith(b"\n") else []
    except ValueError:
        return []
