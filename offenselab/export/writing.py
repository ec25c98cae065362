"""Puts an export's folder together."""

import dataclasses
import functools
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from offenselab.console import log
from offenselab.data.examples import Example
from offenselab.export import destination, script
from offenselab.export.card import model_card
from offenselab.export.written_posts import held_out_posts, written_posts
from offenselab.models import loading
from offenselab.models.parts import parts_of
from offenselab.models.served import SAVED_MODEL
from offenselab.models.stored_weights import WEIGHTS_FILE
from offenselab.runs.trained import TrainedModel
from offenselab_lite import __version__, manifests, store
from offenselab_lite.errors import choose
from offenselab_lite.files import expanded, staged, without_folders, write_json, write_text
from offenselab_lite.networks import GRAPH_FILE
from offenselab_lite.onnx_engine import TABLE_FILE
from offenselab_lite.predictor import Predictor
from offenselab_lite.rules import Rules

DevPosts = Callable[[], Sequence[Example]] | None
Written = tuple[Predictor, dict[str, Any]]  # The model, and what its manifest says of the format.


def export_model(
    model_dir: Path,
    export_dir: Path,
    *,
    overwrite: bool,
    export_format: str = "saved_model",
    dev_posts: DevPosts = None,
    rules: Path | None = None,
) -> None:
    """Writes the folder whole or not at all.

    Args:
        overwrite: Lets it replace an earlier export.
        export_format: One of `FORMATS`.
        dev_posts: Gives the posts that judge ONNX's int8, and what `transformers` loses. Without
            any, ONNX stays float32.
        rules: A file of rules. The manifest takes its text, and the export then follows it.
    """
    write_files = choose("export format", export_format, FORMATS)
    model = TrainedModel.at(manifests.require_folder(model_dir).resolve())
    manifest, target = model.manifest, expanded(export_dir).resolve()
    destination.require_apart(model.folder, export_dir)
    identity = {"model_sha256": model.fingerprint}
    if "rules" in manifest:
        identity["rules"] = manifest["rules"]
    if rules:
        identity["rules"] = Rules.read(rules, model.labels, manifest.get("base_labels", ())).source
    if export_format == "onnx":
        identity["onnx"] = "int8 where close" if dev_posts else "float32"
    if export_format == "transformers":
        identity["format"] = export_format
    if not overwrite and _holds(target, identity):
        log.info(f"This model is already exported to {export_dir}.")
        return
    destination.require_free(export_dir, overwrite=overwrite)

    with staged(target, overwrite=overwrite) as scratch:
        scratch.mkdir()
        about = {key: value for key, value in manifest.items() if key not in _OF_THE_FOLDER}
        about = without_folders(about) | identity | {"offenselab": __version__}
        write_files(model, scratch, about, dev_posts)
        destination.require_free(export_dir, overwrite=overwrite)  # A file may have appeared.
    log.info(f"Export: {export_dir} (its README.md says how to call it)")


def _holds(folder: Path, identity: Mapping[str, str]) -> bool:
    earlier = destination.earlier_export(folder)
    if not earlier or any(earlier.get(k) != identity.get(k) for k in _IDENTITY):
        return False
    return set(earlier["contents"]) <= set(destination.contents(folder))


def _write_with_script(
    write_networks: Callable[[TrainedModel, Path, DevPosts], Written],
    model: TrainedModel,
    folder: Path,
    about: dict[str, Any],
    dev_posts: DevPosts,
) -> None:
    """Writes the whole model, with the code that runs it."""
    manifest = model.manifest
    for name in map(Path, manifest["files"]):
        if name.name not in (WEIGHTS_FILE, GRAPH_FILE, TABLE_FILE):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(model.folder / name, folder / name)
    predictor, facts = write_networks(model, folder, dev_posts)
    # Only these are checked on loading: the card and the script are the user's to edit.
    about = about | facts | {key: manifest[key] for key in ("labels", "predictor")}
    about["files"] = manifests.checksums(folder)
    parts = parts_of(predictor)
    script.write_script(folder)
    write_text(folder / "requirements.txt", script.requirements(manifest["predictor"], parts))
    write_text(folder / "README.md", model_card(predictor, parts, about, _scores(model)))
    about["contents"] = destination.contents(folder)
    write_json(folder / manifests.EXPORT_FILE, manifests.sealed(about))


def _write_for_transformers(
    model: TrainedModel, folder: Path, about: dict[str, Any], dev_posts: DevPosts
) -> None:
    from offenselab.export.transformers.folder import write_folder

    predictor, manifest = store.load(model.folder, loading.load_trainable)
    parts = parts_of(predictor)
    destination.require_one_encoder([network.predictor.family for network in parts.networks])
    posts = (dev_posts() if dev_posts else ()) or written_posts(model.folder, _WRITTEN_POSTS)
    facts = write_folder(folder, predictor, parts.networks[0], about, posts)
    about = about | {"transformers": facts | {"was_graph": GRAPH_FILE in manifest["files"]}}
    write_text(folder / "README.md", model_card(predictor, parts, about, _scores(model)))
    write_json(folder / destination.RECORD_FILE, about | {"contents": destination.contents(folder)})


def _write_saved_models(model: TrainedModel, folder: Path, _: DevPosts) -> Written:
    predictor, _manifest = store.load(model.folder, loading.load_trainable)
    parts = parts_of(predictor)
    for network in parts.networks:
        from offenselab.export.saved_model import write_saved_model  # It starts TensorFlow.

        write_saved_model(network, folder / network.place / SAVED_MODEL)
    for place, graph in parts.bases.items():
        graph.save(folder / place)
    return predictor, {}


def _write_graphs(model: TrainedModel, folder: Path, dev_posts: DevPosts) -> Written:
    from offenselab.export.onnx.early_exit import let_posts_exit
    from offenselab.export.onnx.precision import choose_precision

    manifest = model.manifest
    stored = {Path(name).name for name in manifest["files"]}
    facts = {}
    if dev_posts and GRAPH_FILE in stored and WEIGHTS_FILE not in stored:
        predictor, _ = store.load(model.folder)  # It is a graph already, in a chosen precision.
        facts = {key: manifest[key] for key in _CHOSEN if key in manifest}
    else:
        dev = dev_posts() if dev_posts and WEIGHTS_FILE in stored else ()
        predictor, choice = choose_precision(model.folder, dev)
        if parts_of(predictor).networks:
            log.info(f"Precision: {choice}")
            facts = {"quantization": dataclasses.asdict(choice)}
        others = held_out_posts(manifest) if dev else ()
        if early_exit := let_posts_exit(predictor, (post.text for post in dev), others):
            log.info(early_exit)
            facts["early_exit"] = dataclasses.asdict(early_exit)
    for network in parts_of(predictor).networks:
        network.predictor.save(folder / network.place)
    return predictor, facts


def _scores(model: TrainedModel) -> Mapping[str, Any]:
    return model.run.read_metrics() if model.run else {}


FORMATS: dict[str, Callable[[TrainedModel, Path, dict[str, Any], DevPosts], None]] = {
    "saved_model": functools.partial(_write_with_script, _write_saved_models),
    "onnx": functools.partial(_write_with_script, _write_graphs),
    "transformers": _write_for_transformers,
}
_WRITTEN_POSTS = 300  # Without dev posts, this many measure what the transformers format loses.
_IDENTITY = ("model_sha256", "onnx", "format", "rules")
_CHOSEN = ("quantization", "early_exit")
_OF_THE_FOLDER = ("labels", "predictor", "files", "contents", "onnx", *_CHOSEN)
