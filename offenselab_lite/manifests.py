"""Finds the manifest that describes a model, and checks it and the files that it lists."""

import contextlib
import functools
import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json, sha256, version_of
from offenselab_lite.labels import LabelScheme

FORMAT_VERSION = 1
MANIFEST_FILE = "model.json"
EXPORT_FILE = "export.json"  # An export's manifest has this name.
READY_MODEL = "moderation"

_KEYED_BY_LABEL = ("thresholds", "counts_as")
_SEAL = "description_sha256"  # Manifests of the first release lack this key.
_NAMES = ("task", "model", "trained_on")
_LARGEST = 1e15  # This is above any fitted number, and far below overflow.


def model_path(given: str | os.PathLike[str]) -> Path:
    """Expands a model's path, as a user gave it. Only the bare name stands for the ready model.

    pathlib drops the dot of `./moderation`, so a folder of that name is made absolute here.
    """
    path = Path(os.path.expanduser(given))  # noqa: PTH111 (pathlib raises on an unknown user)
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
    """Returns the manifest's checksum, which covers the whole model through those inside it."""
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
def opened(folder: Path, manifest_file: str | None = None) -> Iterator[dict[str, Any]]:
    """Checks a model's folder, and yields its manifest. A missing key is reported as damage."""
    path = folder / manifest_file if manifest_file else manifest_path(folder)
    manifest = read_json(path)
    try:
        if manifest["format_version"] > FORMAT_VERSION:
            raise UserError(
                f"{folder} is in model format {manifest['format_version']}, and this offenselab "
                f"reads up to {FORMAT_VERSION}. Upgrade offenselab."
            )
        if flaw := next(_flaws(manifest, folder), None):
            raise UserError(f"{path} is damaged: {flaw}. Copy the model again.")
        for name, checksum in manifest["files"].items():
            if not _is_intact(folder / name, checksum):
                raise UserError(f"{folder / name} is missing or damaged. Copy the model again.")
        yield manifest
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


def _flaws(manifest: Mapping[str, Any], folder: Path) -> Iterator[str]:
    labels, files = labels_of(manifest), list(map(PurePosixPath, manifest["files"]))
    names = labels.names
    if not files or any(file.is_absolute() or ".." in file.parts for file in files):
        yield "it does not list the model's own files"
    if not all(isinstance(text, str) for text in (*names, *(manifest.get(k, "") for k in _NAMES))):
        yield "a name in it is not text"
    if len(set(names)) < max(len(names), 1) or labels.harmless not in (None, *names):
        yield "its labels contradict each other"
    yield from _misfits(manifest["predictor"], names)
    if _SEAL in manifest:
        if sealed(manifest) != manifest:
            yield "it has changed since it was written"
    elif (orders := _orders_when_scored(folder, names)) and names not in orders:
        yield f"its labels were in the order {', '.join(orders[0])} when its run scored it"


def _orders_when_scored(folder: Path, names: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Returns the orders of the labels in the run's metrics, to check a manifest with no seal."""
    with contextlib.suppress(UserError, KeyError, TypeError):
        tests = read_json(folder.parent / "metrics.json") if folder.name == "model" else {}
        return [tuple(t["labels"]) for t in tests.values() if set(t["labels"]) == set(names)]
    return []


def _misfits(saved: Mapping[str, Any], names: tuple[str, ...]) -> Iterator[str]:
    if saved.get("kind") == "network" and not saved.keys() >= {"max_seq_length", "long_posts"}:
        yield "it does not say how long posts are read"
    for key, value in saved.items():
        if not _fits(key, value, names, is_rule="kind" not in saved):
            yield f"{key} is {value!r:.80} for {len(names)} labels"
        elif key == "base":  # The base has labels of its own.
            yield from _misfits(value["predictor"], labels_of(value).names)
        elif key == "members" or (isinstance(value, dict) and key not in _KEYED_BY_LABEL):
            for part in value if key == "members" else [value]:
                yield from _misfits(part, tuple(saved.get("counts_as", names)))


def _fits(key: str, value: Any, names: tuple[str, ...], is_rule: bool) -> bool:
    match key:
        case "biases" | "scales" | "offsets":
            return _are_numbers(value, len(names)) or (is_rule and value == [])
        case "weights":
            return _are_numbers(value, 2)
        case "scale":
            return _are_numbers([value], 1)
        case "thresholds":
            return set(value) <= set(names) and _are_numbers(list(value.values()), len(value))
        case "cutoff" | "review_above" | "remove_above":  # These may be infinite.
            return isinstance(value, float) or _are_numbers([value], 1)
        case "words" | "max_seq_length":
            return type(value) is int and 2 < value < _LARGEST
        case "num_labels":
            return value == len(names)
        case "labels":
            return bool(value) and set(value) <= set(names)
        case "counts_as":
            return isinstance(value, dict) and set(value.values()) - {None} == set(names)
        case "maps":
            return all(
                each["label"] in names
                and _are_numbers(each["weights"], len(names))
                and _are_numbers(each["ours"], len(each["theirs"]) or 1)
                and _are_numbers(each["theirs"], len(each["ours"]))
                for each in value
            )
        case "members":
            return bool(value)
        case "profile" | "long_posts":
            return isinstance(value, str)
    return True


def _are_numbers(values: Any, count: int) -> bool:
    return (
        isinstance(values, list)
        and len(values) == count
        and all(isinstance(value, int | float) and abs(value) < _LARGEST for value in values)
    )
