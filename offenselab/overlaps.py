"""No output of a command may be one of its inputs, by any name or link."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from offenselab_lite import manifests
from offenselab_lite.errors import UserError

Inputs = Mapping[str, Path | list[Path] | None]


def require_apart(inputs: Inputs, outputs: Iterable[Path | None]) -> None:
    """`inputs` go by flag, or by argument in capitals. A model stands for all its files."""
    read = {
        _identity(file): name if name.isupper() else f"--{name}"
        for name, given in inputs.items()
        for path in ([given] if isinstance(given, Path) else given or [])
        for file in _files_of(path.expanduser())
    }
    for output in filter(None, outputs):
        if output.is_file() and (name := read.get(_identity(output))):
            raise UserError(
                f"{output} would be written, and is read as {name}. Name another place for the "
                "output, or copy the input elsewhere."
            )


def _files_of(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    model = manifests.find_folder(path)
    return list(filter(Path.is_file, model.rglob("*"))) if model else []


def _identity(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_dev, status.st_ino
