"""Files that appear whole or not at all."""

import contextlib
import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from offenselab_lite.errors import UserError


@contextlib.contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yields a scratch path for a file or folder, which replaces `path` once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch, old = (path.with_name(f".{path.name}{n}.{os.getpid()}.partial") for n in ("", ".old"))
    remove(scratch)
    try:
        yield scratch
        if scratch.is_dir() and os.path.lexists(path):
            remove(old)
            path.replace(old)  # Deleting it takes time, and could stop halfway.
            scratch.replace(path)
            remove(old)
        else:
            scratch.replace(path)
    finally:
        remove(scratch)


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
    """It changes with any edit, so what was learnt from a file can be cached under it."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
