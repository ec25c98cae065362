"""From what the user asked for to a plan. What cannot work is refused before any data is read."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from offenselab.data import LabelScheme, Task
from offenselab.data.conversions import require_convertible
from offenselab.data.own.description import NO_OWN_DATA, OwnData
from offenselab.data.own.labels import listed
from offenselab.data.own.tasks import OwnTask, has_custom, how_to_map, resolve_task
from offenselab.experiment import held_out
from offenselab.experiment.plan import DEFAULT_SEED, OF_THE_SOURCES, PROTECTIONS, Plan, Stage
from offenselab.models.catalog import ModelSpec, find_model
from offenselab.theses.cookbook import default_recipe_name, recipes_for, source_recipes
from offenselab.training.recipes import DEV_USES, Recipe
from offenselab_lite.errors import UserError, choose
from offenselab_lite.manifests import READY_MODEL, model_path

_DEV_SETTINGS = [*DEV_USES, "patience", "eval_step"]
_STEP_SETTINGS = {"train_batch_size", "train_step", "warmup_step", "eval_step"}
# All that a mixture takes from the target's flags, so that differently tuned targets share it.
_FOR_A_MIXTURE = (
    "init_checkpoint",
    "embeddings",
    "num_hidden_layers",
    "num_attention_heads",
    "head",
    "extra_dense_layers",
    "mixed_precision",
    "bfloat16",
    "held_out_tasks",
    *PROTECTIONS,
)


@dataclasses.dataclass(frozen=True)
class Transfer:
    source_tasks: Sequence[str]
    adaptation: str | None = None  # By default the head is kept where all labels agree.
    learning_rate: float | None = None

    @classmethod
    def if_any(
        cls, source_tasks: Sequence[str] | None, adaptation: str | None, learning_rate: float | None
    ) -> "Transfer | None":
        if source_tasks:
            return cls(source_tasks, adaptation, learning_rate)
        if adaptation or learning_rate:
            raise UserError("--adaptation and --source_learning_rate need a --source_task.")
        return None


def make_plan(
    task: str,
    model: str,
    recipe: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    transfer: Transfer | None = None,
    seed: int = DEFAULT_SEED,
    max_train_examples: int | None = None,
    max_eval_examples: int | None = None,
    individuals_hateful: bool = False,
    own: OwnData = NO_OWN_DATA,
) -> Plan:
    """`overrides` holds fields of the recipe, such as `learning_rate`.

    The user's own training file is read here, since it decides the labels.
    """
    spec = find_model(model)
    trained = [task, *(transfer.source_tasks if transfer else ())]
    if not own.train_file and has_custom(trained):
        raise UserError("To train on custom, which is your own posts, pass --train_file.")
    found = resolve_task(task, own, individuals_hateful=individuals_hateful)
    _require_two_labels(found)
    overrides = {name: _absolute(name, value) for name, value in (overrides or {}).items()}
    if found.labels.multi_label and overrides.get("balance", "none") != "none":
        raise UserError(
            f"A post of {found.name} can have several labels, so there is no class to balance by. "
            "Leave out --balance."
        )
    name = recipe or default_recipe_name(found, spec)
    target = _stage(found, found.labels, spec, recipes_for(found, spec), name, overrides)
    plan = Plan(spec, (target,), None, seed, max_train_examples, max_eval_examples, own=own)
    unseen = held_out.named(overrides.get("held_out_tasks"), own)
    if transfer:
        like = None if transfer.adaptation == "standard" else found.labels
        sources = [
            resolve_task(each, own, like=like, individuals_hateful=individuals_hateful)
            for each in transfer.source_tasks
        ]
        return _with_sources(plan, sources, transfer, name, overrides, unseen)
    for protection in PROTECTIONS:
        if overrides.get(protection):
            raise UserError(
                f"--{protection} guards what an earlier stage taught. Add --source_task."
            )
    for setting in OF_THE_SOURCES:
        if setting in overrides:
            raise UserError(f"--{setting} is for an earlier stage. Add --source_task.")
    return dataclasses.replace(plan, stages=(dataclasses.replace(target, held_out=unseen),))


def _with_sources(
    plan: Plan,
    tasks: list[Task],
    transfer: Transfer,
    recipe: str,
    overrides: Mapping[str, Any],
    unseen: tuple[Task, ...],
) -> Plan:
    if not plan.model.is_network:
        raise UserError(
            f"--source_task is for neural models. To train {plan.model.name} on several tasks, "
            "merge them: --task=a+b."
        )
    labels = plan.target.labels
    agree = all(task.labels == labels for task in tasks)
    adaptation = transfer.adaptation or ("labels" if agree else "standard")
    for task in tasks:
        _require_two_labels(task)
        if not transfer.adaptation:
            _refuse_half_a_map(task, plan.target.task)
    if adaptation == "standard" and overrides.get("replay"):
        raise UserError(
            "--replay needs earlier posts in the head's labels. Pass --adaptation=labels."
        )

    if heads := vars(plan.target.recipe).get("num_attention_heads"):  # All stages are one network.
        overrides = {**overrides, "num_attention_heads": heads}

    stages: list[Stage] = []
    for task in tasks:
        if adaptation == "labels":
            require_convertible(task, labels)
        own_labels = labels if adaptation == "labels" else task.labels
        recipes = source_recipes(task, own_labels, plan.model)
        left_out = ["learning_rate", "freeze", *OF_THE_SOURCES, *(() if stages else PROTECTIONS)]
        left_out += ["balance"] * own_labels.multi_label
        left_out += _DEV_SETTINGS * task.whole_as_source
        left_out += [name for name in overrides if task.is_mixture and name not in _FOR_A_MIXTURE]
        own = {name: value for name, value in overrides.items() if name not in left_out}
        if transfer.learning_rate:
            own["learning_rate"] = transfer.learning_rate
        name = next(each for each in (recipe, "thesis", "tuned") if each in recipes)
        stage = _stage(task, own_labels, plan.model, recipes, name, own)
        kept_out = unseen + held_out.implied(task, plan.target.task)
        stages.append(dataclasses.replace(stage, is_source=True, held_out=kept_out))
    return dataclasses.replace(plan, stages=(*stages, plan.target), adaptation=adaptation)


def _require_two_labels(task: Task) -> None:
    if isinstance(task, OwnTask) and len(task.labels.names) < 2 and not task.labels.multi_label:
        suspect = "--label_map" if task.own.label_map else "--label_column"
        raise UserError(
            f"Every post of {task.name} has the label {task.labels.names[0]!r}, and a model needs "
            f"two or more to learn from. Check {suspect}, or add posts of another kind."
        )


def _refuse_half_a_map(source: Task, target: Task) -> None:
    """With a name missing from the map, the head would be dropped and nobody would notice."""
    is_mapped = any(isinstance(task, OwnTask) and task.own.label_map for task in (source, target))
    if is_mapped and source.labels != target.labels and not source.labels.multi_label:
        raise UserError(
            f"With --label_map, {source.name} has the labels {listed(source.labels.names)}, and "
            f"{target.name} has {listed(target.labels.names)}. "
            f"{how_to_map(source.labels, target.labels)} Or pass --adaptation=standard."
        )


def _stage(
    task: Task,
    labels: LabelScheme,
    model: ModelSpec,
    recipes: Mapping[str, Recipe],
    name: str,
    overrides: Mapping[str, Any],
) -> Stage:
    usual = recipes.get(name)
    if _STEP_SETTINGS.intersection(overrides):  # Whoever counts in steps needs batches to stay put.
        recipes = {
            key: dataclasses.replace(each, **each.applicable({"min_epoch_steps": 0}))
            for key, each in recipes.items()
        }
    recipe = choose("recipe", name, recipes).overridden(overrides, model.name)
    if "patience" in overrides and "early_stopping" not in recipe.dev_uses:
        raise UserError("--patience does nothing without --early_stopping.")
    # Overrides may add up to another named recipe, and then the run is that recipe's.
    name = next((other for other in (name, *recipes) if recipes[other] == recipe), name)
    named = recipes[name]
    if usual and named == recipe and vars(usual).get("min_epoch_steps"):
        named = dataclasses.replace(
            named, **named.applicable({"min_epoch_steps": vars(usual)["min_epoch_steps"]})
        )
    return Stage(task, labels, name, named, recipe, "warmup_step" in overrides)


def _absolute(setting: str, value: Any) -> Any:
    """A run is the same run from whichever folder it is resumed."""
    may_be_path = setting == "init_checkpoint" or (
        setting == "embeddings" and value not in ("glove", "random")
    )
    if not may_be_path:
        return value
    path = model_path(value)
    is_on_disk = path.is_absolute() or (path.exists() and path != Path(READY_MODEL))
    return str(path.resolve()) if is_on_disk else value
