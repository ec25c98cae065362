"""Tuning on the user's own posts keeps the labels of the moderation model that it starts from."""

from pathlib import Path
from typing import Any

from offenselab.data.corpus import has_moderation_labels
from offenselab.experiment.plan import Plan
from offenselab.models.families import innermost
from offenselab.settings.recipe import Recipe
from offenselab_lite import manifests, store
from offenselab_lite.bases import BASE, Base
from offenselab_lite.labels import LabelScheme
from offenselab_lite.networks import GRAPH_FILE, load_onnx
from offenselab_lite.predictor import Description, Predictor

# This share of the layers stays frozen, so an export runs them once for both models. With twice
# as many, the rest learn a site's jargon poorly, and remove more ordinary posts in its place.
_SHARED = 1 / 3


def recipe_for(plan: Plan) -> Recipe:
    """Returns the target's recipe, which freezes the lowest layers if there is a base to keep."""
    recipe = plan.target.recipe
    if (manifest := _start_to_keep(plan)) is None or vars(recipe)["freeze"]:
        return recipe
    layers = vars(recipe)["num_hidden_layers"] or _encoder(manifest)["num_layers"]
    return recipe.overridden({"freeze": str(round(_SHARED * layers))}, plan.model.name)


def base_for(plan: Plan) -> Base | None:
    """Returns the model that the plan starts from, or that one's own base if it has one."""
    folder, manifest = plan.starting_model, _start_to_keep(plan)
    if folder is None or manifest is None:
        return None
    if BASE in (network := innermost(manifest)):
        return store.load_base(folder, network[BASE])
    early_exit = manifest.get("early_exit")
    return Base(store.load(folder, _load_as_onnx)[0], early_exit and early_exit["limit"])


def _start_to_keep(plan: Plan) -> dict[str, Any] | None:
    """Returns the starting model's manifest, if its labels are to be kept."""
    folder, stage = plan.starting_model, plan.target
    if not (folder and plan.own_files) or plan.sources or stage.is_source:
        return None
    with manifests.opened(folder) as manifest:
        has_labels = has_moderation_labels(manifests.labels_of(manifest))
        # ALBERT's layers share their weights, so none of them can stay as it is.
        encoder = _encoder(manifest)
        can_share = not (encoder.get("shared_block", True) or encoder.get("blocks"))
    is_wanted = not vars(stage.recipe)["drop_base"]
    return (
        manifest
        if is_wanted and can_share and (has_labels or BASE in innermost(manifest))
        else None
    )


def _encoder(manifest: dict[str, Any]) -> Description:
    return innermost(manifest).get("network", {}).get("encoder", {})


def _load_as_onnx(folder: Path, saved: Description, labels: LabelScheme) -> Predictor:
    """A base is always kept as a graph, so that scoring with it needs no TensorFlow."""
    from offenselab.export.onnx.networks import convert  # These import ONNX.
    from offenselab.export.onnx.precision import FLOAT32

    if (folder / GRAPH_FILE).is_file():
        return load_onnx(folder, saved, labels)
    return convert(folder, saved, labels, FLOAT32)
