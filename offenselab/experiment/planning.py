"""Turns a request into a plan, and refuses what cannot work before any data is read."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from offenselab.data import held_out
from offenselab.data.conversions import require_convertible
from offenselab.data.corpus import Corpus
from offenselab.data.own.description import CUSTOM, OwnData
from offenselab.data.own.labels import listed
from offenselab.data.own.tasks import has_custom, how_to_map, require_known_names, resolve_task
from offenselab.data.tasks import TASKS
from offenselab.export.destination import earlier_export
from offenselab.models import further_trained
from offenselab.models.catalog import ModelSpec, find_model
from offenselab.models.families import model_for
from offenselab.recipes.cookbook import default_recipe_name, recipes_for, source_recipes
from offenselab.runs import migration
from offenselab.runs.plan import Plan, Stage
from offenselab.settings.fields import Setting, Stages
from offenselab.settings.recipe import DEV_USES, RECIPE_SETTINGS, Recipe
from offenselab.settings.request import Request
from offenselab.settings.spec import DEFAULT_MODEL, Fold, Spec
from offenselab_lite.errors import UserError, choose
from offenselab_lite.labels import LabelScheme
from offenselab_lite.manifests import READY_MODEL, model_path

_DEV_SETTINGS = [*DEV_USES, "patience", "eval_step"]


def plan_runs(
    request: Request, seeds: Sequence[int] = (), folds: int | None = None, *, lenient: bool = False
) -> dict[Path, Plan]:
    """Returns the plan for each seed and fold, by its run's folder.

    `lenient` passes over the settings that this kind of run has no use for.
    """
    first = plan_request(request, lenient=lenient)
    parts = [Fold(number + 1, folds) for number in range(folds)] if folds else [None]
    plans = [first.repeated(seed, fold) for seed in seeds or [first.seed] for fold in parts]
    if request.output_dir is None:
        return {migration.default_folder(plan, request.runs_dir): plan for plan in plans}
    if seeds or folds:
        return {request.output_dir / (plan.repeat or f"seed{plan.seed}"): plan for plan in plans}
    return {request.output_dir: first}


def plan_request(request: Request, *, lenient: bool = False) -> Plan:
    """Checks the user's files and labels against the test sets too, and makes the plan."""
    spec, own = request.spec, OwnData.of(request.spec)
    task = _task_name(spec)
    tasks = [task, *spec.source_task, *(request.eval_tasks or ())]
    if own.train_file and not has_custom(tasks):
        raise UserError(
            f"--task={task} leaves --train_file unused. Your posts are the task {CUSTOM}:\n"
            f"  to train on both at once, pass --task={CUSTOM}+{task}\n"
            f"  to train on {task} first, pass --task={CUSTOM} --source_task={task}\n"
            "  to train on yours alone, leave out --task"
        )
    require_known_names(own, tasks)
    return make_plan(_without_foreign_settings(spec) if lenient else spec)


def make_plan(spec: Spec) -> Plan:
    """Makes the plan of a spec. The plan's own `spec` makes the same plan from any folder.

    The user's own training file is read here, since it decides the labels.
    """
    name, own = _task_name(spec), OwnData.of(spec)
    model = find_model(_model_name(spec))
    if not own.train_file and has_custom([name, *spec.source_task]):
        raise UserError("To train on custom, which is your own posts, pass --train_file.")
    task = resolve_task(name, own, individuals_hateful=spec.individuals_hateful)
    _require_two_labels(task)
    if task.labels.multi_label and spec.overrides.get("balance", "none") != "none":
        raise UserError(
            f"A post of {task.name} can have several labels, so there is no class to balance by. "
            "Leave out --balance."
        )
    recipe = spec.recipe or default_recipe_name(task, model)
    recipes = recipes_for(task, model)
    if recipe == "tuned" and (start := spec.overrides.get("init_checkpoint")):
        usual = vars(recipes[recipe])
        inherited = {k: v for k, v in trained_with(start).items() if v != usual.get(k, v)}
        spec = dataclasses.replace(spec, overrides={**inherited, **spec.overrides})
    spec = dataclasses.replace(
        _with_absolute_paths(spec),
        task=name,
        model=model.name,
        recipe=recipe,
        train_file=own.train_file,
        dev_file=own.dev_file,
        test_file=own.test_file,
        file_options=own.options,
    )
    target = _stage(task, task.labels, model, recipes, recipe, spec.overrides)
    unseen = held_out.named(spec)
    if spec.source_task:
        return _with_sources(Plan(spec, model, (target,), own=own), unseen)
    _refuse_settings_for_sources(spec)
    return Plan(spec, model, (dataclasses.replace(target, held_out=unseen),), own=own)


def trained_with(start: str) -> dict[str, str]:
    """Returns the cleaning and head that an encoder had, if we pretrained or exported it."""
    if cleaning := further_trained.cleaning_of(start):
        return {"preprocessing": cleaning}
    match earlier_export(model_path(start)):
        case {"transformers": {"profile": profile, "averages": averages}}:
            return {"preprocessing": profile} | ({"head": "mean"} if averages else {})
    return {}


def _task_name(spec: Spec) -> str:
    if spec.task or spec.train_file:
        return spec.task or CUSTOM
    if spec.test_file:
        raise UserError("To score --test_file, pass --model_dir, or something to train on.")
    raise UserError(
        f"Pass --task, or --train_file for your own posts. Choose from: {', '.join(TASKS)}."
    )


def _model_name(spec: Spec) -> str:
    return spec.model or model_for(spec.overrides.get("init_checkpoint"), DEFAULT_MODEL)


def _without_foreign_settings(spec: Spec) -> Spec:
    """Drops the settings that are for another kind of model, or for sources that are not there."""
    spec = dataclasses.replace(spec, model=_model_name(spec))
    alone = dataclasses.replace(spec, source_task=(), adaptation=None, source_learning_rate=None)
    usual = make_plan(dataclasses.replace(alone, recipe=None, overrides={})).target.recipe
    overrides = usual.applicable(spec.overrides)
    if spec.source_task:
        return dataclasses.replace(spec, overrides=overrides)
    foreign = (Stages.AFTER_THE_FIRST, Stages.SOURCES)
    kept = {k: v for k, v in overrides.items() if RECIPE_SETTINGS[k].stages not in foreign}
    return dataclasses.replace(alone, overrides=kept)


def _refuse_settings_for_sources(spec: Spec) -> None:
    if spec.adaptation or spec.source_learning_rate:
        raise UserError("--adaptation and --source_learning_rate need a --source_task.")
    for name, value in spec.overrides.items():
        if value and RECIPE_SETTINGS[name].stages is Stages.AFTER_THE_FIRST:
            raise UserError(f"--{name} guards what an earlier stage taught. Add --source_task.")
        if RECIPE_SETTINGS[name].stages is Stages.SOURCES:
            raise UserError(f"--{name} is for an earlier stage. Add --source_task.")


def _with_sources(plan: Plan, unseen: tuple[Corpus, ...]) -> Plan:
    spec, overrides = plan.spec, plan.spec.overrides
    like = None if spec.adaptation == "standard" else plan.target.labels
    tasks = [
        resolve_task(name, plan.own, like=like, individuals_hateful=spec.individuals_hateful)
        for name in spec.source_task
    ]
    if not plan.model.is_network:
        raise UserError(
            f"--source_task is for neural models. To train {plan.model.name} on several tasks, "
            "merge them: --task=a+b."
        )
    labels = plan.target.labels
    agree = all(task.labels == labels for task in tasks)
    adaptation = spec.adaptation or ("labels" if agree else "standard")
    for task in tasks:
        _require_two_labels(task)
        if not spec.adaptation:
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
        own = _overrides_for_source(overrides, task, own_labels, is_first=not stages)
        if spec.source_learning_rate:
            own["learning_rate"] = spec.source_learning_rate
        name = next(each for each in (spec.recipe, "thesis", "tuned") if each in recipes)
        stage = _stage(task, own_labels, plan.model, recipes, name, own)
        kept_out = unseen + held_out.implied(task, plan.target.task)
        stages.append(dataclasses.replace(stage, is_source=True, held_out=kept_out))
    return dataclasses.replace(plan, stages=(*stages, plan.target), adaptation=adaptation)


def _overrides_for_source(
    overrides: Mapping[str, Any], task: Corpus, labels: LabelScheme, *, is_first: bool
) -> dict[str, Any]:
    """Returns those of the user's settings that reach this source's stage."""
    reaches = {
        Stages.ALL: True,
        Stages.ALL_BUT_MIXTURES: not task.is_mixture,
        Stages.AFTER_THE_FIRST: not is_first,
    }
    useless = ["balance"] * labels.multi_label + _DEV_SETTINGS * task.whole_as_source
    return {
        name: value
        for name, value in overrides.items()
        if reaches.get(RECIPE_SETTINGS[name].stages) and name not in useless
    }


def _require_two_labels(task: Corpus) -> None:
    if task.is_own and len(task.labels.names) < 2 and not task.labels.multi_label:
        suspect = "--label_map" if task.own.label_map else "--label_column"
        raise UserError(
            f"Every post of {task.name} has the label {task.labels.names[0]!r}, and a model needs "
            f"two or more to learn from. Check {suspect}, or add posts of another kind."
        )


def _refuse_half_a_map(source: Corpus, target: Corpus) -> None:
    """Refuses a map that lacks a label, since the head would be dropped without notice."""
    is_mapped = any(task.own.label_map for task in (source, target))
    if is_mapped and source.labels != target.labels and not source.labels.multi_label:
        raise UserError(
            f"With --label_map, {source.name} has the labels {listed(source.labels.names)}, and "
            f"{target.name} has {listed(target.labels.names)}. "
            f"{how_to_map(source.labels, target.labels)} Or pass --adaptation=standard."
        )


def _stage(
    task: Corpus,
    labels: LabelScheme,
    model: ModelSpec,
    recipes: Mapping[str, Recipe],
    name: str,
    overrides: Mapping[str, Any],
) -> Stage:
    usual = recipes.get(name)
    recipes = {key: each.with_batches_for(overrides) for key, each in recipes.items()}
    recipe = choose("recipe", name, recipes).overridden(overrides, model.name)
    if "patience" in overrides and "early_stopping" not in recipe.dev_uses:
        raise UserError("--patience does nothing without --early_stopping.")
    # Overrides may add up to another named recipe, and then the run is that recipe's.
    name = next((other for other in (name, *recipes) if recipes[other] == recipe), name)
    named = recipes[name]
    if usual and named == recipe and vars(usual).get("min_epoch_steps"):
        named = named.with_applicable({"min_epoch_steps": vars(usual)["min_epoch_steps"]})
    return Stage(task, labels, name, named, recipe, "warmup_step" in overrides)


def _with_absolute_paths(spec: Spec) -> Spec:
    """Makes the paths absolute, so that a run can be resumed from any folder."""
    declared = spec.declared()

    def converted(values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: _absolute(declared.get(name), value) for name, value in values.items()}

    fields = converted(vars(spec))
    fields["overrides"] = converted(spec.overrides)
    return dataclasses.replace(spec, **fields)


def _absolute(setting: Setting | None, value: Any) -> Any:
    if isinstance(value, Path):
        return value.resolve()
    if not (value and setting and setting.is_path) or value in setting.never_paths:
        return value
    path = model_path(value)
    is_on_disk = path.is_absolute() or (path.exists() and path != Path(READY_MODEL))
    return str(path.resolve()) if is_on_disk else value
