"""Tuning on the user's own posts keeps the labels of the moderation model that it starts from."""

from pathlib import Path

from offenselab.data.corpus import has_moderation_labels
from offenselab.models.families import innermost
from offenselab.runs.plan import Plan
from offenselab.runs.trained import TrainedModel
from offenselab.settings.recipe import Recipe
from offenselab_lite import store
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
    if (start := _start_to_keep(plan)) is None or vars(recipe)["freeze"]:
        return recipe
    layers = vars(recipe)["num_hidden_layers"] or _encoder(start)["num_layers"]
    return recipe.overridden({"freeze": str(round(_SHARED * layers))}, plan.model.name)


def base_for(plan: Plan) -> Base | None:
    """Returns the model that the plan starts from, or that one's own base if it has one."""
    if (start := _start_to_keep(plan)) is None:
        return None
    if BASE in (network := innermost(start.manifest)):
        return store.load_base(start.folder, network[BASE])
    early_exit = start.manifest.get("early_exit")
    return Base(store.load(start.folder, _load_as_onnx)[0], early_exit and early_exit["limit"])


def _start_to_keep(plan: Plan) -> TrainedModel | None:
    """Returns the starting model, if its labels are to be kept."""
    folder, stage = plan.starting_model, plan.target
    if not (folder and plan.own_files) or plan.sources or stage.is_source:
        return None
    start = TrainedModel.at(folder)
    # ALBERT's layers share their weights, so none of them can stay as it is.
    can_share = not (_encoder(start).get("shared_block", True) or _encoder(start).get("blocks"))
    has_labels = has_moderation_labels(start.labels) or BASE in innermost(start.manifest)
    return start if can_share and has_labels and not vars(stage.recipe)["drop_base"] else None


def _encoder(model: TrainedModel) -> Description:
    return innermost(model.manifest).get("network", {}).get("encoder", {})


def _load_as_onnx(folder: Path, saved: Description, labels: LabelScheme) -> Predictor:
    """A base is always kept as a graph, so that scoring with it needs no TensorFlow."""
    from offenselab.export.onnx.networks import convert  # These import ONNX.
    from offenselab.export.onnx.precision import FLOAT32

    if (folder / GRAPH_FILE).is_file():
        return load_onnx(folder, saved, labels)
    return convert(folder, saved, labels, FLOAT32)
