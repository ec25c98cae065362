"""Saves and loads a model's folder: `model.json`, its arrays and its tokenizer's files."""

import dataclasses
import logging
from collections.abc import Callable, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any, cast

from offenselab_lite.bases import BASE, IS_BASE, Base, WithBase, base_of
from offenselab_lite.decisions import DecisionRule, Ruled
from offenselab_lite.errors import UserError
from offenselab_lite.files import staged, without_folders, write_json
from offenselab_lite.labels import LabelScheme
from offenselab_lite.manifests import (
    FORMAT_VERSION,
    MANIFEST_FILE,
    checksums,
    labels_of,
    opened,
    require_folder,
    sealed,
)
from offenselab_lite.matched import Matched, ScoreMap
from offenselab_lite.networks import GRAPH_FILE, ExportedNetwork, load_onnx
from offenselab_lite.onnx_engine import OnnxEngine
from offenselab_lite.pairs import FAST_FOLDER, LINEAR_FOLDER, Blended, Cascade
from offenselab_lite.passages import ByPassages
from offenselab_lite.predictor import (
    Averaged,
    Calibrated,
    Cleaned,
    Description,
    Grouped,
    Grouping,
    Predictor,
    Shifted,
    Windowed,
    member_folder,
)
from offenselab_lite.text import clean
from offenselab_lite.version import __version__

NetworkLoader = Callable[[Path, Description, LabelScheme], Predictor]

# This post needs NLTK if the model does, so a missing NLTK is reported when the model loads.
_PROBE = [":-)"]
_GROW_WITH_UNICODE = ("emoji", "confusable-homoglyphs")


def save(predictor: Predictor, folder: Path, about: Mapping[str, Any]) -> None:
    """Writes the folder whole or not at all. `about` says how the model came to be."""
    with staged(folder) as scratch:
        scratch.mkdir()
        description, base = predictor.save(scratch), base_of(predictor)
        manifest = {
            "format_version": FORMAT_VERSION,
            "offenselab": __version__,
            **without_folders(dict(about)),
            "labels": dataclasses.asdict(predictor.labels),
            **({"base_labels": base.predictor.labels.names} if base else {}),
            "predictor": description,
            "files": checksums(scratch),
        }
        write_json(scratch / MANIFEST_FILE, sealed(manifest))


def load(path: Path, load_network: NetworkLoader = load_onnx) -> tuple[Predictor, dict[str, Any]]:
    """Returns the predictor and the manifest of a model's folder, a run or an export."""
    folder = require_folder(path)
    with opened(folder) as manifest:
        labels = labels_of(manifest)
        return load_predictor(folder, manifest["predictor"], labels, load_network), manifest


def load_predictor(
    folder: Path, saved: Description, labels: LabelScheme, load_network: NetworkLoader
) -> Predictor:
    """Builds the tree of predictors that `saved` describes."""

    def part(key: str = "inner", subfolder: str = "") -> Predictor:
        return load_predictor(folder / subfolder, saved[key], labels, load_network)

    match saved["kind"]:
        case "cleaned":
            _warn_of_other_libraries(saved)
            clean(_PROBE, saved["profile"])
            return Cleaned(part(), saved["profile"])
        case "shifted":
            return Shifted(part(), tuple(saved["offsets"]))
        case "calibrated":
            return Calibrated(part(), saved["scale"], tuple(saved["biases"]))
        case "calibrated_by_label":
            return Calibrated(part(), tuple(saved["scales"]), tuple(saved["biases"]))
        case "matched":
            return Matched(part(), tuple(ScoreMap(**each) for each in saved["maps"]))
        case "windowed":
            return Windowed(part(), saved["words"])
        case "by_passages":
            return ByPassages(cast(Cleaned, part()), saved["words"])
        case "ruled":
            return Ruled(part(), DecisionRule.load(saved["rule"]))
        case "blended":
            linear = part("linear", LINEAR_FOLDER)
            return Blended(part(), linear, tuple(saved["weights"]), tuple(saved["biases"]))
        case "cascade":
            rule, languages = DecisionRule.load(saved["rule"]), tuple(saved.get("languages", ()))
            return Cascade(part(), part("fast", FAST_FOLDER), rule, saved["cutoff"], languages)
        case "grouped":
            finer = LabelScheme(tuple(saved["counts_as"]), saved["inner_harmless"])
            inner = load_predictor(folder, saved["inner"], finer, load_network)
            return Grouped(inner, Grouping(labels, tuple(saved["counts_as"].values())))
        case "averaged":
            members = (
                load_predictor(member_folder(folder, place), member, labels, load_network)
                for place, member in enumerate(saved["members"])
            )
            return Averaged(tuple(members))
        case "linear":
            from offenselab_lite.linear.model import LinearPredictor

            model = LinearPredictor.load(folder, labels)
            if model.predict_proba(_PROBE).shape[1] != len(labels.names):
                raise UserError(
                    f"{folder} is damaged: its weights do not fit its labels. Copy it again."
                )
            return model
        case "network":
            network = load_network(folder, saved, labels)
            if BASE in saved:
                return WithBase(network, load_base(folder, saved[BASE], network))
            return network
    raise UserError(f"{folder} holds a {saved['kind']!r} predictor. Upgrade offenselab to use it.")


def load_base(folder: Path, saved: Description, tuned: Predictor | None = None) -> Base:
    """Opens the base of the network in `folder`. If `tuned` is a graph, it holds the base too."""

    def load_network(own: Path, described: Description, labels: LabelScheme) -> Predictor:
        described = described | {IS_BASE: True}
        if isinstance(tuned, ExportedNetwork) and isinstance(tuned.engine, OnnxEngine):
            return ExportedNetwork(labels, tuned.tokenizer, tuned.engine, described)
        return load_onnx(folder if (folder / GRAPH_FILE).is_file() else own, described, labels)

    predictor = load_predictor(folder / BASE, saved["predictor"], labels_of(saved), load_network)
    return Base(predictor, saved["exit_limit"])


def _warn_of_other_libraries(saved: Description) -> None:
    for library in _GROW_WITH_UNICODE if saved["profile"] != "none" else ():
        then = saved["libraries"].get(library)
        if then and then != (now := metadata.version(library)):
            logging.getLogger("offenselab").warning(
                f"This model was trained with {library} {then}, and {now} is installed. A few "
                f"characters may be read otherwise; `pip install {library}=={then}` undoes that."
            )
