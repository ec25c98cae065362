"""No output of a command may be one of its inputs, by any name or link."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from offenselab.experiment.reloading import own_data_beside
from offenselab.runs.contents import written_files
from offenselab.runs.folder import RunFolder
from offenselab_lite import manifests
from offenselab_lite.errors import UserError
from offenselab_lite.files import check_output

Inputs = Mapping[str, Path | list[Path] | None]


def check_outputs(inputs: Inputs, outputs: Sequence[Path | None], *, overwrite: bool) -> None:
    """Refuses, before any work is done, the files that a command cannot or must not write."""
    protect_inputs(inputs, outputs)
    for output in filter(None, outputs):
        check_output(output, overwrite=overwrite)


def protect_inputs(inputs: Inputs, outputs: Iterable[Path | None]) -> None:
    """Refuses an output that is an input. The keys are flags, or arguments in capitals."""
    existing = [output for output in outputs if output and output.is_file()]
    if not existing:
        return
    read = {
        _identity(file): name if name.isupper() else f"--{name}"
        for name, given in inputs.items()
        for path in ([given] if isinstance(given, Path) else given or [])
        for file in _files_of(path)
        if file.is_file()
    }
    for output in existing:
        if name := read.get(_identity(output)):
            raise UserError(
                f"{output} would be written, and is read as {name}. Name another place for the "
                "output, or copy the input elsewhere."
            )


def _files_of(path: Path) -> list[Path]:
    """Returns a file, or a model's files with all that its run wrote or was trained on."""
    if path.is_file():
        return [path]
    model = manifests.find_folder(path) or path / "model"
    files = list(model.rglob("*"))
    if run := RunFolder.around(model):
        files += [run.path / manifests.RUN_FILE, *written_files(run.path)]
        with contextlib.suppress(UserError, KeyError):  # Comparisons pass over a damaged run.
            files += own_data_beside(model)[0].files.values()
    return files


def _identity(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_dev, status.st_ino
