"""The model card: an export's README.md."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, cast

import jinja2

from offenselab.data.own.description import CUSTOM
from offenselab.escaping import for_markdown
from offenselab.export import credits
from offenselab.export.script import PACKAGE
from offenselab.models.catalog import FAMILIES, MODELS
from offenselab.models.parts import Parts
from offenselab.models.served import SAVED_MODEL
from offenselab.runs.migration import about_of
from offenselab_lite import __version__
from offenselab_lite.bases import WithBase
from offenselab_lite.decisions import Ruled, rule_of
from offenselab_lite.files import without_folders
from offenselab_lite.linear.model import LinearPredictor
from offenselab_lite.manifests import READY_MODEL, languages_of
from offenselab_lite.matched import Matched
from offenselab_lite.networks import GRAPH_FILE
from offenselab_lite.pairs import Blended, Cascade
from offenselab_lite.passages import ByPassages
from offenselab_lite.predictor import (
    Averaged,
    Calibrated,
    Cleaned,
    Grouped,
    Predictor,
    Shifted,
    Windowed,
)

if TYPE_CHECKING:
    from offenselab.models.neural import NetworkPredictor

_WORST = "the worst, less an allowance for their number,"
_LATER = {  # These changes are made after training, so the card gives them titles and not flags.
    "match": "Matched to another service",
    "threshold": "Threshold, for dev",
    "policy": "Policy, for dev",
    "cascade": "Cascade, with a tolerance of",
}


def model_card(
    predictor: Predictor, parts: Parts, manifest: Mapping[str, Any], scores: Mapping[str, Any]
) -> str:
    """Returns the card's text. `scores` are those of the model's run, and may be empty."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("offenselab.export", "."),
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["without_folders"] = without_folders
    about = about_of(manifest)
    name, changes = about.model or "model", about.changes
    starts = {origin.changes.get("init_checkpoint", "") for origin in about.all_origins}
    tasks = [*(about.tasks or [CUSTOM]), *scores, *starts & {READY_MODEL}]
    return environment.get_template("card.md.jinja").render(
        hub=manifest.get("transformers"),
        about=manifest,
        kind=MODELS[name].description if name in MODELS else name,
        changes={
            flag: without_folders(str(v)) for flag, v in changes.items() if flag not in _LATER
        },
        later={title: str(changes[key]) for key, title in _LATER.items() if key in changes},
        labels=predictor.labels,
        languages=languages_of(manifest),
        steps=list(_steps(predictor)),
        rule=rule_of(predictor),
        parts=parts,
        scores=scores,
        data=credits.data_credits(tasks),
        start_is_unknown=not all(map(credits.has_known_start, about.all_origins)),
        had_teacher=any("teacher" in origin.changes for origin in about.all_origins),
        pretrained=credits.pretrained_credits(about, parts),
        saved_model=SAVED_MODEL,
        graph_file=GRAPH_FILE,
        package=PACKAGE,
        version=__version__,
    )


def _as_text(value: object) -> str:
    """Every value passes through here, so that a user's label can never become Markdown."""
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, int):
        return f"{value:,}"
    return for_markdown(value)


def _steps(part: Predictor, depth: int = 0) -> Iterator[tuple[int, str]]:
    """Yields the steps that a post goes through, each with its depth in a nested list."""
    match part:
        case Ruled():
            yield from _steps(part.inner, depth)
        case WithBase():
            yield from _steps(part.inner, depth)
            names = ", ".join(part.base.predictor.labels.names)
            yield depth, f"Beside that, the model that it was tuned from still scores {names}."
        case Cleaned():
            yield depth, f"The post is cleaned by the preprocessing profile “{part.profile}”."
            yield from _steps(part.inner, depth)
        case ByPassages():
            yield (
                depth,
                "A long post is read by lines and by sentences, each as follows. The worst "
                "counts, less an allowance for the post's length.",
            )
            yield from _steps(part.inner, depth)
            if part.english:
                yield depth, "In English, a second network reads the worst part again."
        case Windowed():
            yield (
                depth,
                f"A post of over {part.words} words is read in windows, and {_WORST} counts.",
            )
            yield from _steps(part.inner, depth)
        case Shifted():
            yield from _steps(part.inner, depth)
            offsets = ", ".join(map("{} {:+.2f}".format, part.labels.names, part.offsets))
            yield depth, f"The logits are shifted ({offsets}), so the results are not calibrated."
        case Calibrated():
            yield from _steps(part.inner, depth)
            yield depth, "The probabilities are calibrated, by a scale and biases fitted on dev."
        case Matched():
            yield from _steps(part.inner, depth)
            names = ", ".join(each.label for each in part.maps)
            yield depth, f"The scores of {names} are moved to the scale of another service."
        case Blended():
            for title, model, weight in zip(
                ("One", "Another"), (part.inner, part.linear), part.weights, strict=True
            ):
                yield depth, f"{title} model, with a weight of {weight:.2f}:"
                yield from _steps(model, depth + 1)
            yield depth, "Their logits are blended by those weights."
        case Cascade():
            yield depth, f"A fast model answers if its margin is at least {part.cutoff:.2f} logits:"
            yield from _steps(part.fast, depth + 1)
            yield depth, "Otherwise the main model does:"
            yield from _steps(part.inner, depth + 1)
        case Grouped():
            yield from _steps(part.inner, depth)
            yield depth, f"Its classes are joined into {', '.join(part.labels.names)}."
        case Averaged():
            for number, member in enumerate(part.members, 1):
                yield depth, f"Member {number}:"
                yield from _steps(member, depth + 1)
            yield depth, "The members' probabilities are averaged."
        case LinearPredictor():
            yield depth, "A linear model scores it."
        case _:
            yield depth, _network_step(cast("NetworkPredictor", part))


def _network_step(network: "NetworkPredictor") -> str:
    reads = f"{FAMILIES[network.family].title} scores it, on up to {network.max_seq_length} tokens."
    if network.long_posts == "truncate":
        return f"{reads} The rest of a longer post is not read."
    counts = "the least harmless one" if network.labels.harmless else "their mean"
    if network.long_posts == "worst":
        counts = _WORST if network.labels.knows_harm else "each label's highest score"
    return f"{reads} A longer post is read in overlapping windows, and {counts} counts."
