"""Short ways for a test to make a plan, and to carry out a command with keywords."""

import dataclasses

from offenselab.data.own.description import NO_OWN_DATA
from offenselab.experiment import run as running
from offenselab.experiment.planning import make_plan
from offenselab.operations import cascading, ensemble, exporting, rescoring, thresholding
from offenselab.settings import commands
from offenselab.settings.request import ClassifierCommand, Request
from offenselab.settings.spec import Spec


def plan_of(task, model, recipe=None, overrides=None, *, own=NO_OWN_DATA, **settings):
    named = {"task": task, "model": model, "recipe": recipe}
    spec = Spec.from_dict(named | own.settings | settings)
    return make_plan(dataclasses.replace(spec, overrides=overrides or {}))


def evaluate(model_dir, eval_tasks=None, output_dir=None, *, own=NO_OWN_DATA, **settings):
    named = {"eval_tasks": eval_tasks, "output_dir": output_dir}
    return rescoring.evaluate(model_dir, Request.from_dict(named | own.settings | settings))


def run(plan, folder, *, do_train=True, **settings):
    return running.run(plan, folder, Request.from_dict(settings), do_train=do_train)


def set_threshold(source, aim, output_dir=None, **settings):
    named = {"source": source, "output_dir": output_dir, **aim.to_dict()}
    return thresholding.set_threshold(commands.Threshold.from_dict(named | settings))


def build_cascade(source, output_dir=None, **settings):
    named = {"source": source, "output_dir": output_dir}
    return cascading.build_cascade(commands.Cascade.from_dict(named | settings))


def build_ensemble(runs, output_dir, **settings):
    named = {"runs": runs, "output_dir": output_dir}
    return ensemble.build_ensemble(commands.Ensemble.from_dict(named | settings))


def export_run(model_dir, export_dir, **settings):
    exporting.export_run(model_dir, export_dir, ClassifierCommand.from_dict(settings))
