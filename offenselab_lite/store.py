"""Saves and loads a model's folder: `model.json`, its arrays and its tokenizer's files."""

import dataclasses
import logging
from collections.abc import Callable, Collection, Mapping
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
    require,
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
from offenselab_lite.second_opinion import SecondOpinion
from offenselab_lite.text import clean
from offenselab_lite.version import __version__

NetworkLoader = Callable[[Path, Description, LabelScheme], Predictor]

# This post needs NLTK if the model does, so a missing NLTK is reported when the model loads.
_PROBE = [":-)"]
_LARGEST = 1e15  # This is above any fitted number, and far below overflow.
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
    """Builds the tree of predictors that `saved` describes, and checks that each fits `labels`."""

    def part(key: str = "inner", subfolder: str = "") -> Predictor:
        return load_predictor(folder / subfolder, saved[key], labels, load_network)

    def per_label(key: str) -> tuple[float, ...]:
        return _numbers(saved[key], len(labels.names))

    match saved["kind"]:
        case "cleaned":
            _warn_of_other_libraries(saved)
            clean(_PROBE, saved["profile"])
            return Cleaned(part(), saved["profile"])
        case "shifted":
            return Shifted(part(), per_label("offsets"))
        case "calibrated":
            [scale] = _numbers([saved["scale"]])
            return Calibrated(part(), scale, per_label("biases"))
        case "calibrated_by_label":
            return Calibrated(part(), per_label("scales"), per_label("biases"))
        case "matched":
            return Matched(part(), tuple(_score_map(each, labels) for each in saved["maps"]))
        case "windowed":
            return Windowed(part(), _length(saved["words"]))
        case "by_passages":
            english = saved.get("english") and _second_opinion(folder, saved["english"], labels)
            return ByPassages(cast(Cleaned, part()), _length(saved["words"]), english)
        case "ruled":
            return Ruled(part(), _rule(saved["rule"], labels))
        case "blended":
            linear = part("linear", LINEAR_FOLDER)
            return Blended(part(), linear, _numbers(saved["weights"], 2), per_label("biases"))
        case "cascade":
            rule, languages = _rule(saved["rule"], labels), tuple(saved.get("languages", ()))
            _check_levels(saved["cutoff"])
            return Cascade(part(), part("fast", FAST_FOLDER), rule, saved["cutoff"], languages)
        case "grouped":
            finer = LabelScheme(tuple(saved["counts_as"]), saved["inner_harmless"])
            counts_as = tuple(saved["counts_as"].values())
            require(set(counts_as) - {None} == set(labels.names), "its groups are not its labels")
            inner = load_predictor(folder, saved["inner"], finer, load_network)
            return Grouped(inner, Grouping(labels, counts_as))
        case "averaged":
            require(saved["members"], "its ensemble has no members")
            members = (
                load_predictor(member_folder(folder, place), member, labels, load_network)
                for place, member in enumerate(saved["members"])
            )
            return Averaged(tuple(members))
        case "linear":
            from offenselab_lite.linear.model import LinearPredictor

            model = LinearPredictor.load(folder, labels)
            outputs = model.predict_proba(_PROBE).shape[1]
            require(outputs == len(labels.names), "its weights do not fit its labels")
            return model
        case "network":
            _length(saved["max_seq_length"])
            require(isinstance(saved["long_posts"], str), "it does not say how long posts are read")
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


def _second_opinion(folder: Path, saved: Description, labels: LabelScheme) -> SecondOpinion:
    biases = _numbers(saved["biases"])
    fits = labels.multi_label and 0 < len(biases) <= len(labels.names)
    require(fits, "its English network does not fit its labels")
    return SecondOpinion.load(folder, labels, _length(saved["max_seq_length"]), biases)


def _numbers(values: Collection[Any], count: int | None = None) -> tuple[float, ...]:
    require(all(abs(value) < _LARGEST for value in values), f"{values!r:.80} is out of range")
    require(count in (None, len(values)), f"{values!r:.80} should be {count} numbers")
    return tuple(values)


def _length(value: Any) -> int:
    require(type(value) is int and 2 < value < _LARGEST, f"{value!r:.80} is not a length")
    return value


def _check_levels(*levels: Any) -> None:
    """Checks the levels that scores are compared with, which may be infinite."""
    _numbers([level for level in levels if not isinstance(level, float)])


def _rule(saved: Description, labels: LabelScheme) -> DecisionRule:
    rule = DecisionRule.load(saved)
    _numbers(rule.offsets, len(labels.names) if rule.offsets else 0)
    _numbers(rule.thresholds.values())
    require(set(rule.thresholds) <= set(labels.names), "a threshold is for none of its labels")
    if policy := rule.policy:
        _check_levels(policy.review_above, policy.remove_above)
        require(set() < set(policy.labels) <= set(labels.names), "its policy has other labels")
    return rule


def _score_map(saved: Description, labels: LabelScheme) -> ScoreMap:
    found = ScoreMap(**saved)
    require(found.label in labels.names and found.ours, "a matched score lacks its label or curve")
    _numbers(found.weights, len(labels.names))
    _numbers(found.theirs, len(_numbers(found.ours)))
    return found


def _warn_of_other_libraries(saved: Description) -> None:
    for library in _GROW_WITH_UNICODE if saved["profile"] != "none" else ():
        then = saved["libraries"].get(library)
        if then and then != (now := metadata.version(library)):
            logging.getLogger("offenselab").warning(
                f"This model was trained with {library} {then}, and {now} is installed. A few "
                f"characters may be read differently; `pip install {library}=={then}` undoes that."
            )
