"""Short ways for a test to make a plan, and to score a trained model."""

import dataclasses

from offenselab.data.own.description import NO_OWN_DATA
from offenselab.experiment.planning import make_plan
from offenselab.operations import rescoring
from offenselab.settings.request import Request
from offenselab.settings.spec import Spec


def plan_of(task, model, recipe=None, overrides=None, *, own=NO_OWN_DATA, **settings):
    named = {"task": task, "model": model, "recipe": recipe}
    spec = Spec.from_dict(named | own.settings | settings)
    return make_plan(dataclasses.replace(spec, overrides=overrides or {}))


def evaluate(model_dir, eval_tasks=None, output_dir=None, *, own=NO_OWN_DATA, **settings):
    named = {"eval_tasks": eval_tasks, "output_dir": output_dir}
    return rescoring.evaluate(model_dir, Request.from_dict(named | own.settings | settings))
