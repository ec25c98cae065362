"""Writes files and folders so that they appear whole or not at all, and replace nothing unasked."""

import contextlib
import errno
import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from offenselab_lite.errors import UserError

# This matches the folders of a path that opens a text, follows "=", or stands in a sentence. Every
# run has a `model`, so the folder before that name stays.
_ROOT = r"(?:~|\.{1,2})?/"
_FOLDERS = re.compile(
    rf"^{_ROOT}(?:[^/]+/(?!model$))*"
    rf"|(?<==){_ROOT}(?:[^/|,]+/)*"
    rf"|(?<=[\s\"'(]){_ROOT}(?:[^\s/]+/)+"
)


def expanded(path: str | os.PathLike[str]) -> Path:
    """Expands `~`. An unknown user's name stays as it is, where pathlib would raise."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextlib.contextmanager
def open_output(path: Path, *, overwrite: bool) -> Iterator[IO[bytes]]:
    """Opens a file that the user named. If `path` is a link, it stays one."""
    check_output(path, overwrite=overwrite)
    with staged(path.resolve(), overwrite=overwrite) as scratch, scratch.open("wb") as file:
        yield file


def check_output(path: Path, *, overwrite: bool) -> None:
    """Raises what `open_output` would, so that a command can stop before it does its work."""
    if path.exists() and not path.is_file():
        kind = "a folder" if path.is_dir() else "not a file"
        raise UserError(f"{path} is {kind}. Name a file for the output.")
    if path.exists() and not overwrite:
        raise _taken(path)
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Name another place.") from error


@contextlib.contextmanager
def staged(path: Path, *, overwrite: bool = True) -> Iterator[Path]:
    """Yields a scratch path for a file or folder, which moves to `path` once it is complete.

    The default suits our own files, such as a run's. Users' outputs go through `open_output`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = _hidden_beside(path, "")
    remove(scratch)
    try:
        yield scratch
        put_in_place(scratch, path, overwrite=overwrite)
    finally:
        remove(scratch)


def put_in_place(finished: Path, path: Path, *, overwrite: bool) -> None:
    """Renames a finished file or folder, once its bytes are on the disk."""
    for file in filter(Path.is_file, [finished, *finished.rglob("*")]):
        with file.open("r+b") as opened:
            os.fsync(opened.fileno())
    if overwrite and path.exists() and path.is_dir() == finished.is_dir():
        shutil.copymode(path, finished)  # A private file must stay private.
    if finished.is_dir():
        _move_folder(finished, path, overwrite)
    elif overwrite:
        finished.replace(path)
    else:
        _move_to_free_name(finished, path)


def _move_to_free_name(file: Path, path: Path) -> None:
    try:
        os.link(file, path)  # Unlike a rename, this fails if the name is taken.
    except OSError:
        if os.path.lexists(path):
            raise _taken(path) from None
        file.replace(path)  # FAT and some network drives have no hard links.
    file.unlink(missing_ok=True)


def _move_folder(folder: Path, path: Path, overwrite: bool) -> None:
    old = _hidden_beside(path, ".old")
    remove(old)
    try:
        if overwrite and os.path.lexists(path):
            path.replace(old)  # Deleting the old folder takes time, and could stop halfway.
        folder.replace(path)  # This replaces nothing but an empty folder.
    except BaseException as error:
        if os.path.lexists(old) and not os.path.lexists(path):
            old.replace(path)
        if getattr(error, "errno", None) in (errno.ENOTEMPTY, errno.EEXIST, errno.ENOTDIR):
            raise _taken(path) from None
        raise
    remove(old)


def _hidden_beside(path: Path, mark: str) -> Path:
    return path.with_name(f".{path.name}{mark}.{os.getpid()}.partial")


def _taken(path: Path) -> UserError:
    return UserError(
        f"{path} exists already, and would be lost. Move it, name another output, or pass "
        "--overwrite."
    )


def append_line(path: Path, line: str) -> None:
    """Appends a line, whole or not at all. A new file can be read only by its owner."""
    path.touch(0o600)
    with path.open("a+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - 1, 0))
        # Editors may omit the last line break.
        opening = "" if file.read(1) in (b"", b"\n") else "\n"
        content = f"{opening}{line}\n".encode()
        if file.write(content) < len(content):
            file.truncate(size)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def without_folders(value: Any) -> Any:
    """Cuts each path in a JSON value to its last name, so that a shared file reveals no folder."""
    if isinstance(value, dict):
        return {key: without_folders(each) for key, each in value.items()}
    if isinstance(value, list):
        return [without_folders(each) for each in value]
    return _FOLDERS.sub(_in_place_of_folders, value) if isinstance(value, str) else value


def _in_place_of_folders(folders: re.Match[str]) -> str:
    """Returns "./" before a user's folder that has the ready model's name, and else nothing."""
    return "./" if re.match(r"moderation(?![\w./-])", folders.string[folders.end() :]) else ""


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with staged(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def read_json(path: Path) -> dict[str, Any]:
    try:
        value = json.loads(path.read_bytes())
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON: {error}.") from error
    if not isinstance(value, dict):
        raise UserError(f"{path} should hold a JSON object.")
    return value


def version_of(path: Path) -> tuple[int, int, int]:
    """Returns a value that changes with any edit of the file, for use as a cache key."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
