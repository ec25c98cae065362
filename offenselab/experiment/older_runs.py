"""Lets a stored run go on after the defaults have changed."""

import dataclasses
from pathlib import Path

from offenselab.experiment.plan import Plan, Stage
from offenselab.runs.folder import RunFolder
from offenselab.runs.migration import older_defaults
from offenselab.training.job import CHECKPOINT_FILE


def default_folder(plan: Plan, runs_dir: Path) -> Path:
    """Returns the plan's folder in `runs_dir`, under the name that it had when the run began.

    A name tells how a run departs from its recipe, and Singh's once lacked bias correction.
    """
    then = dataclasses.replace(plan, stages=tuple(map(_with_uncorrected_recipe, plan.stages)))
    earlier = RunFolder(runs_dir / then.folder_name)
    if then != plan and earlier.holds_a_run:
        was_corrected = earlier.read_record().settings.get("bias_correction")
        if was_corrected == plan.settings["bias_correction"]:
            return earlier.path
    return runs_dir / plan.folder_name


def _with_uncorrected_recipe(stage: Stage) -> Stage:
    named = stage.named_recipe
    if stage.recipe_name != "tuned":
        named = named.with_applicable({"bias_correction": False})
    return dataclasses.replace(stage, named_recipe=named)


def with_defaults_it_began_with(plan: Plan, folder: RunFolder) -> Plan:
    """Gives a run that began under other defaults those that cannot change midway."""
    is_midway = (folder.path / CHECKPOINT_FILE).exists()
    if not ((plan.own_files or is_midway) and folder.holds_a_run):
        return plan
    stage, record = plan.target, folder.read_record()
    if any(record.settings.get(name) != plan.settings[name] for name in ("model", "recipe")):
        return plan
    then = older_defaults(record, own_files=bool(plan.own_files), is_midway=is_midway)
    kept = {name: value for name, value in then.items() if name not in stage.changes}
    named, recipe = (each.with_applicable(kept) for each in (stage.named_recipe, stage.recipe))
    target = dataclasses.replace(stage, named_recipe=named, recipe=recipe)
    return dataclasses.replace(plan, stages=(*plan.sources, target))
