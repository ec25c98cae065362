"""Finds the manifest that describes a model, and checks it and the files that it lists.

The checks here and in `store` are plain Python, since importing pydantic would delay the ready
model's first answer by 8%.
"""

import contextlib
import functools
import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from offenselab_lite.errors import UserError
from offenselab_lite.files import expanded, read_json, sha256, version_of
from offenselab_lite.labels import LabelScheme

FORMAT_VERSION = 1
MANIFEST_FILE = "model.json"
EXPORT_FILE = "export.json"  # An export's manifest has this name.
RUN_FILE = "run.json"  # A run keeps its record in this file, beside its `model` folder.
READY_MODEL = "moderation"

_SEAL = "description_sha256"  # Manifests of the first release lack this key.
_NAMES = ("task", "model", "trained_on")


class DamageError(UserError):
    """A manifest holds something impossible. `opened` adds the file's name and the cure."""


def require(holds: object, flaw: str) -> None:
    if not holds:
        raise DamageError(flaw)


def model_path(given: str | os.PathLike[str]) -> Path:
    """Expands a model's path, as a user gave it. Only the bare name stands for the ready model.

    pathlib drops the dot of `./moderation`, so a folder of that name is made absolute here.
    """
    path = expanded(given)
    if path != Path(READY_MODEL):
        return path
    if isinstance(given, str):
        is_own = given != READY_MODEL or bool(find_folder(path.absolute()))
    else:
        is_own = path.exists()
    return path.absolute() if is_own else path


def require_folder(path: Path) -> Path:
    if folder := find_folder(path):
        return folder
    cause = f"there is no {MANIFEST_FILE} in it" if path.exists() else "it is not there"
    raise UserError(
        f"{path} holds no trained model: {cause}. "
        f"Pass a finished run, an export, or {READY_MODEL} for the ready model."
    )


def find_folder(path: Path) -> Path | None:
    """Returns the folder that holds the manifest of a model, a run or an export, or None."""
    candidates = [path, path / "model"]
    if path == Path(READY_MODEL):
        candidates.append(Path(__file__).with_name(READY_MODEL))
    return next((folder for folder in candidates if manifest_path(folder).is_file()), None)


def manifest_path(folder: Path) -> Path:
    paths = folder / MANIFEST_FILE, folder / EXPORT_FILE
    return next(filter(Path.is_file, paths), paths[0])


def fingerprint(folder: Path) -> str:
    """Returns the manifest's checksum, which covers the model's files, as it lists theirs."""
    return sha256(manifest_path(folder))


def checksums(folder: Path) -> dict[str, str]:
    paths = sorted(filter(Path.is_file, folder.rglob("*")))
    return {path.relative_to(folder).as_posix(): sha256(path) for path in paths}


def sealed(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the manifest with a checksum of everything in it that shapes the answers."""
    keys = ["labels", "predictor", "files", *manifest.keys() & {"rules"}]
    description = json.dumps([manifest[key] for key in keys])
    return {**manifest, _SEAL: hashlib.sha256(description.encode()).hexdigest()}


def labels_of(manifest: Mapping[str, Any]) -> LabelScheme:
    scheme = manifest["labels"]
    return LabelScheme(tuple(scheme["names"]), scheme["harmless"], scheme["multi_label"])


def languages_of(manifest: Mapping[str, Any]) -> tuple[str, ...]:
    """Returns a model's languages.

    Earlier models name one language or none, and their public tasks are all in English.
    """
    is_public = "custom" not in manifest.get("trained_on", "custom")
    main = manifest.get("language", "en" if is_public else None)
    return tuple(manifest.get("languages") or filter(None, [main]))


def read_labels(folder: Path) -> LabelScheme:
    with opened(folder) as manifest:
        return labels_of(manifest)


@contextlib.contextmanager
def opened(folder: Path) -> Iterator[dict[str, Any]]:
    """Checks a model's folder, and yields its manifest. A missing key is reported as damage."""
    path = manifest_path(folder)
    manifest = read_json(path)
    try:
        if manifest["format_version"] > FORMAT_VERSION:
            raise UserError(
                f"{folder} is in model format {manifest['format_version']}, and this offenselab "
                f"reads up to {FORMAT_VERSION}. Upgrade offenselab."
            )
        _check(manifest, folder)
        for name, checksum in manifest["files"].items():
            if not _is_intact(folder / name, checksum):
                raise UserError(f"{folder / name} is missing or damaged. Copy the model again.")
        yield manifest
    except DamageError as flaw:
        raise UserError(f"{path} is damaged: {flaw}. Copy the model again.") from None
    except (KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{path} is damaged ({error!r}). Copy the model again.") from error


def _is_intact(file: Path, checksum: str) -> bool:
    try:
        return file.is_file() and _has_checksum(file.absolute(), checksum, version_of(file))
    except OSError:
        return False


@functools.lru_cache(maxsize=256)
def _has_checksum(file: Path, checksum: str, _version: object) -> bool:
    """Checks a file once, since a command opens its model several times and hashing is slow."""
    return sha256(file) == checksum


def _check(manifest: Mapping[str, Any], folder: Path) -> None:
    """Checks all but the description of the predictor, which `store` checks as it builds it."""
    labels, files = labels_of(manifest), list(map(PurePosixPath, manifest["files"]))
    names = labels.names
    strays = [file for file in files if file.is_absolute() or ".." in file.parts]
    require(files and not strays, "it does not list the model's own files")
    texts = (*names, *(manifest.get(key, "") for key in _NAMES))
    require(all(isinstance(text, str) for text in texts), "a name in it is not text")
    are_distinct = names and len(set(names)) == len(names)
    require(are_distinct and labels.harmless in (None, *names), "its labels contradict each other")
    if _SEAL in manifest:
        require(sealed(manifest) == manifest, "it has changed since it was written")
    elif orders := _orders_when_scored(folder, names):
        order = ", ".join(orders[0])
        require(names in orders, f"its labels were in the order {order} when its run scored it")


def _orders_when_scored(folder: Path, names: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Returns the orders of the labels in the run's metrics, for a manifest with no checksum."""
    with contextlib.suppress(UserError, KeyError, TypeError):
        tests = read_json(folder.parent / "metrics.json") if folder.name == "model" else {}
        return [tuple(t["labels"]) for t in tests.values() if set(t["labels"]) == set(names)]
    return []
