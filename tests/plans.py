"""A short way for a test to make a plan."""

import dataclasses

from offenselab.data.own.description import NO_OWN_DATA
from offenselab.experiment.planning import make_plan
from offenselab.settings.spec import Spec


def plan_of(task, model, recipe=None, overrides=None, *, own=NO_OWN_DATA, **settings):
    named = {"task": task, "model": model, "recipe": recipe}
    spec = Spec.from_dict(named | own.settings | settings)
    return make_plan(dataclasses.replace(spec, overrides=overrides or {}))
