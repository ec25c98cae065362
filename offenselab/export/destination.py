"""Checks the folder that an export is written to. It may replace only an earlier export."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from core_tf.family import EncoderFamily, NetworkFamily
from offenselab.console import log
from offenselab.models.catalog import FAMILIES
from offenselab_lite.errors import UserError
from offenselab_lite.files import expanded, read_json
from offenselab_lite.manifests import EXPORT_FILE

# An export for `transformers` has this file in place of export.json, since we cannot load it.
RECORD_FILE = "offenselab.json"
_LITTER = {"__pycache__", ".DS_Store"}


def check_export(
    family: str, model_dir: Path, export_dir: Path, *, overwrite: bool, export_format: str = ""
) -> None:
    """Refuses now what would be refused after training. It does not start TensorFlow."""
    require_apart(model_dir, export_dir)
    require_free(export_dir, overwrite=overwrite)
    if export_format == "transformers":
        require_one_encoder([family])
    if not isinstance(FAMILIES.get(family), NetworkFamily):
        log.info("A linear model is exported as a script and its arrays, without a SavedModel.")


def require_one_encoder(families: Sequence[str]) -> None:
    """Refuses a model unless it has exactly one network, and that is a transformer encoder."""
    encoders = sum(isinstance(FAMILIES[family], EncoderFamily) for family in families)
    if encoders != 1 or len(families) != 1:
        held = "several networks" if len(families) > 1 else "none"
        raise UserError(
            "--export_format=transformers holds one transformer encoder, and this model has "
            f"{held}. Pass --export_format=onnx, which holds any model."
        )


def require_apart(model_dir: Path, export_dir: Path) -> None:
    source, target = model_dir.resolve(), expanded(export_dir).resolve()
    if target.is_relative_to(source) or source.is_relative_to(target):
        raise UserError(
            f"The export in {export_dir} and the model in {model_dir} would lie one in the other. "
            "Give --export_dir a folder of its own."
        )


def require_free(export_dir: Path, *, overwrite: bool) -> None:
    folder = expanded(export_dir).resolve()
    nearest = next(filter(os.path.exists, (folder, *folder.parents)))
    if not nearest.is_dir():
        raise UserError(f"{nearest} is a file. Give --export_dir a folder.")
    if os.path.ismount(folder) or Path.cwd().is_relative_to(folder):
        raise UserError(
            f"An export takes its folder's place, and {folder} is in use. "
            f"Name a folder inside it: --export_dir={export_dir / 'export'}."
        )
    if not os.access(parent := folder.parent if nearest == folder else nearest, os.W_OK | os.X_OK):
        raise UserError(f"{parent} cannot be written to. Pass another --export_dir.")
    if nearest != folder or not any(folder.iterdir()):
        return
    if not (earlier := earlier_export(folder)):
        raise UserError(
            f"{export_dir} holds files and is not an earlier export, so it is never replaced. "
            "Give --export_dir a new or empty folder."
        )
    if added := sorted(set(contents(folder)) - {EXPORT_FILE, RECORD_FILE, *earlier["contents"]}):
        raise UserError(
            f"{export_dir / added[0]} is no part of the earlier export, and would be lost with it. "
            "Move it away, or pass another --export_dir."
        )
    if not overwrite:
        raise UserError(
            f"{export_dir} holds an earlier export. Pass another --export_dir, or --overwrite to "
            "replace it. Without --model_dir, --overwrite also starts the training again."
        )


def earlier_export(folder: Path) -> dict[str, Any] | None:
    """Returns the manifest of the export in `folder`, if there is one."""
    for name in (EXPORT_FILE, RECORD_FILE):
        with contextlib.suppress(UserError):
            manifest = read_json(folder / name)
            if {"offenselab", "model_sha256", "contents"} <= manifest.keys():
                return manifest
    return None


def contents(folder: Path) -> list[str]:
    """Lists every file below `folder`, except what Python and file managers leave behind."""
    files = (path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir())
    return sorted(file.as_posix() for file in files if _LITTER.isdisjoint(file.parts))
