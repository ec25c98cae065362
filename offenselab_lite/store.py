"""A trained model's folder: `model.json`, arrays in safetensors, and the tokenizer's files."""

import contextlib
import dataclasses
import logging
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from offenselab_lite import __version__, text
from offenselab_lite.decisions import DecisionRule, Ruled
from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json, sha256, staged, write_json
from offenselab_lite.labels import LabelScheme
from offenselab_lite.pairs import FAST_FOLDER, LINEAR_FOLDER, Blended, Cascade
from offenselab_lite.predictor import (
    Averaged,
    Calibrated,
    Cleaned,
    Description,
    Predictor,
    Shifted,
    member_folder,
)

FORMAT_VERSION = 1
MANIFEST_FILE = "model.json"

NetworkLoader = Callable[[Path, Description, LabelScheme], Predictor]


def save(predictor: Predictor, folder: Path, about: Mapping[str, Any]) -> None:
    """Writes the folder whole or not at all. `about` says how the model came to be."""
    with staged(folder) as scratch:
        scratch.mkdir()
        description = predictor.save(scratch)
        manifest = {
            "format_version": FORMAT_VERSION,
            "offenselab": __version__,
            **about,
            "labels": dataclasses.asdict(predictor.labels),
            "predictor": description,
            "files": checksums(scratch),
        }
        write_json(scratch / MANIFEST_FILE, manifest)


def checksums(folder: Path) -> dict[str, str]:
    paths = sorted(filter(Path.is_file, folder.rglob("*")))
    return {path.relative_to(folder).as_posix(): sha256(path) for path in paths}


def load(path: Path, load_network: NetworkLoader) -> tuple[Predictor, dict[str, Any]]:
    """The predictor and the manifest of a model's folder, or of the run that holds one."""
    folder = require_folder(path)
    with opened(folder) as manifest:
        labels = labels_of(manifest)
        return load_predictor(folder, manifest["predictor"], labels, load_network), manifest


def labels_of(manifest: Mapping[str, Any]) -> LabelScheme:
    scheme = manifest["labels"]
    return LabelScheme(tuple(scheme["names"]), scheme["harmless"], scheme["multi_label"])


def require_folder(path: Path) -> Path:
    if folder := find_folder(path):
        return folder
    raise UserError(
        f"{path} holds no trained model: there is no {MANIFEST_FILE} in it. "
        "Pass the model folder of a finished run, such as runs/demo-albert_base/model."
    )


def find_folder(path: Path) -> Path | None:
    candidates = (path.expanduser(), path.expanduser() / "model")
    return next((folder for folder in candidates if (folder / MANIFEST_FILE).is_file()), None)


@contextlib.contextmanager
def opened(folder: Path, manifest_file: str = MANIFEST_FILE) -> Iterator[dict[str, Any]]:
    """Yields the manifest of a sound folder, and blames the manifest for a gap found in it."""
    manifest = read_json(folder / manifest_file)
    try:
        if manifest["format_version"] > FORMAT_VERSION:
            raise UserError(
                f"{folder} is in model format {manifest['format_version']}, and this offenselab "
                f"reads up to {FORMAT_VERSION}. Upgrade offenselab."
            )
        for name, checksum in manifest["files"].items():
            if not (folder / name).is_file() or sha256(folder / name) != checksum:
                raise UserError(f"{folder / name} is missing or damaged. Copy the model again.")
        yield manifest
    except (KeyError, TypeError) as error:
        raise UserError(
            f"{folder / manifest_file} is damaged ({error!r}). Copy the model again."
        ) from error


def load_predictor(
    folder: Path, saved: Description, labels: LabelScheme, load_network: NetworkLoader
) -> Predictor:
    """The tree that `saved` describes. An export opens its networks in a way of its own."""

    def part(key: str = "inner", subfolder: str = "") -> Predictor:
        return load_predictor(folder / subfolder, saved[key], labels, load_network)

    match saved["kind"]:
        case "cleaned":
            _warn_of_other_libraries(saved)
            return Cleaned(part(), saved["profile"])
        case "shifted":
            return Shifted(part(), tuple(saved["offsets"]))
        case "calibrated":
            return Calibrated(part(), saved["scale"], tuple(saved["biases"]))
        case "ruled":
            return Ruled(part(), DecisionRule.load(saved["rule"]))
        case "blended":
            linear = part("linear", LINEAR_FOLDER)
            return Blended(part(), linear, tuple(saved["weights"]), tuple(saved["biases"]))
        case "cascade":
            rule = DecisionRule.load(saved["rule"])
            return Cascade(part(), part("fast", FAST_FOLDER), rule, saved["cutoff"])
        case "averaged":
            members = (
                load_predictor(member_folder(folder, place), member, labels, load_network)
                for place, member in enumerate(saved["members"])
            )
            return Averaged(tuple(members))
        case "linear":
            from offenselab_lite.linear.predictor import LinearPredictor

            return LinearPredictor.load(folder, labels)
        case "network":
            return load_network(folder, saved, labels)
    raise UserError(f"{folder} holds a {saved['kind']!r} predictor. Upgrade offenselab to use it.")


def _warn_of_other_libraries(saved: Description) -> None:
    then, now = saved["libraries"]["emoji"], text.library_versions()["emoji"]
    if saved["profile"] != "none" and then != now:
        logging.getLogger("offenselab").warning(
            f"This model was trained with emoji {then}, and {now} is installed. A few emoji may "
            f"get other names; `pip install emoji=={then}` gives the original ones."
        )
