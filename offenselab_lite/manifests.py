"""The file that describes a model: finding it, and checking it and the files that it lists."""

import contextlib
import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json, sha256
from offenselab_lite.labels import LabelScheme

FORMAT_VERSION = 1
MANIFEST_FILE = "model.json"
EXPORT_FILE = "export.json"  # An export's manifest.
READY_MODEL = "moderation"

_SEAL = "description_sha256"  # The first release wrote none.


def require_folder(path: Path) -> Path:
    if folder := find_folder(path):
        return folder
    raise UserError(
        f"{path} holds no trained model: there is no {MANIFEST_FILE} in it. "
        "Pass the model folder of a finished run, such as runs/demo-albert_base/model."
    )


def find_folder(path: Path) -> Path | None:
    """That of a model, a run or an export. Failing those, `moderation` is the ready model."""
    candidates = [path.expanduser(), path.expanduser() / "model"]
    if path == Path(READY_MODEL):
        candidates.append(Path(__file__).with_name(READY_MODEL))
    return next((folder for folder in candidates if manifest_path(folder).is_file()), None)


def manifest_path(folder: Path) -> Path:
    paths = folder / MANIFEST_FILE, folder / EXPORT_FILE
    return next(filter(Path.is_file, paths), paths[0])


def fingerprint(folder: Path) -> str:
    """Of the whole model, since its manifest holds the other files' checksums."""
    return sha256(manifest_path(folder))


def checksums(folder: Path) -> dict[str, str]:
    paths = sorted(filter(Path.is_file, folder.rglob("*")))
    return {path.relative_to(folder).as_posix(): sha256(path) for path in paths}


def sealed(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """With a checksum of all in it that shapes the answers."""
    description = json.dumps([manifest[key] for key in ("labels", "predictor", "files")])
    return {**manifest, _SEAL: hashlib.sha256(description.encode()).hexdigest()}


def labels_of(manifest: Mapping[str, Any]) -> LabelScheme:
    scheme = manifest["labels"]
    return LabelScheme(tuple(scheme["names"]), scheme["harmless"], scheme["multi_label"])


@contextlib.contextmanager
def opened(folder: Path, manifest_file: str | None = None) -> Iterator[dict[str, Any]]:
    """Yields the manifest of a sound folder, and blames the manifest for a gap found in it."""
    path = folder / manifest_file if manifest_file else manifest_path(folder)
    manifest = read_json(path)
    try:
        if manifest["format_version"] > FORMAT_VERSION:
            raise UserError(
                f"{folder} is in model format {manifest['format_version']}, and this offenselab "
                f"reads up to {FORMAT_VERSION}. Upgrade offenselab."
            )
        if flaw := next(_flaws(manifest), None):
            raise UserError(f"{path} is damaged: {flaw}. Copy the model again.")
        for name, checksum in manifest["files"].items():
            if not (folder / name).is_file() or sha256(folder / name) != checksum:
                raise UserError(f"{folder / name} is missing or damaged. Copy the model again.")
        yield manifest
        if _SEAL in manifest and sealed(manifest) != manifest:  # Last, as the vaguest complaint.
            raise UserError(
                f"{path} is damaged: it has changed since it was written. Copy it again."
            )
    except (KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{path} is damaged ({error!r}). Copy the model again.") from error


def _flaws(manifest: Mapping[str, Any]) -> Iterator[str]:
    labels, files = labels_of(manifest), list(map(PurePosixPath, manifest["files"]))
    if not files or any(file.is_absolute() or ".." in file.parts for file in files):
        yield "it does not list the model's own files"
    if len(set(labels.names)) < len(labels.names) or labels.harmless not in (None, *labels.names):
        yield "its labels contradict each other"
    yield from _misfits(manifest["predictor"], labels)


def _misfits(saved: Mapping[str, Any], labels: LabelScheme) -> Iterator[str]:
    count = len(labels.names)
    for key, value in saved.items():
        if key in ("biases", "scales", "offsets") and len(value) != count:
            if value or key != "offsets":
                yield f"it has {len(value)} {key} for {count} labels"
        elif key == "num_labels" and value != count:
            yield f"it has {value} outputs for {count} labels"
        elif key == "thresholds":
            yield from (f"{name!r} is no label" for name in value if name not in labels.names)
        elif key == "members" or isinstance(value, dict):
            for part in value if key == "members" else [value]:
                yield from _misfits(part, labels)
