"""Puts an export's folder together."""

import shutil
from pathlib import Path
from typing import Any

from offenselab.console import log
from offenselab.export import destination, script
from offenselab.export.card import model_card
from offenselab.export.parts import Parts, parts_of
from offenselab.export.served import MANIFEST_FILE, SAVED_MODEL
from offenselab.models import loading
from offenselab.models.families import WEIGHTS_FILE
from offenselab_lite import __version__, store
from offenselab_lite.files import read_json, sha256, staged, write_json, write_text


def export_model(model_dir: Path, export_dir: Path, *, overwrite: bool) -> None:
    """Writes the folder whole or not at all. `overwrite` lets it replace an earlier export."""
    source = store.require_folder(model_dir).resolve()
    target = export_dir.expanduser().resolve()
    destination.require_apart(source, export_dir)
    model_sha256 = sha256(source / store.MANIFEST_FILE)
    if not overwrite and _holds(target, model_sha256):
        log.info(f"This model is already exported to {export_dir}.")
        return
    destination.require_free(export_dir, overwrite=overwrite)

    predictor, manifest = loading.load(source)
    parts = parts_of(predictor)
    with staged(target) as scratch:
        _write_model(source, manifest, parts, scratch)
        # Only these are checked on loading: the card and the script are the user's to edit.
        files = store.checksums(scratch)
        script.write_script(scratch)
        write_text(scratch / "requirements.txt", script.requirements(manifest["predictor"], parts))
        write_text(scratch / "README.md", model_card(predictor, parts, manifest, _scores(source)))
        # The rest of the model's manifest may name the user's folders.
        kept = {key: manifest[key] for key in ("format_version", "labels", "predictor")}
        about = {"offenselab": __version__, "model_sha256": model_sha256}
        listed = {"files": files, "contents": destination.contents(scratch)}
        write_json(scratch / MANIFEST_FILE, about | kept | listed)
        destination.require_free(export_dir, overwrite=overwrite)  # Time has passed.
    log.info(f"Export: {export_dir} (its README.md says how to call it)")


def _holds(folder: Path, model_sha256: str) -> bool:
    earlier = destination.earlier_export(folder)
    if not earlier or earlier["model_sha256"] != model_sha256:
        return False
    return set(earlier["contents"]) <= set(destination.contents(folder))


def _write_model(source: Path, manifest: dict[str, Any], parts: Parts, folder: Path) -> None:
    """The model's own files, with a SavedModel in the place of each network's weights."""
    replaced = {network.place / WEIGHTS_FILE for network in parts.networks}
    for name in set(map(Path, manifest["files"])) - replaced:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, folder / name)
    for network in parts.networks:
        from offenselab.export.saved_model import write_saved_model  # It starts TensorFlow.

        write_saved_model(network, folder / network.place / SAVED_MODEL)


def _scores(model: Path) -> dict[str, Any]:
    """Those of the run that the model lies in. A copy under another name may be any model."""
    path = model.parent / "metrics.json"
    return read_json(path) if model.name == "model" and path.is_file() else {}
