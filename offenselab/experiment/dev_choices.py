"""What is chosen on the dev set once a model is trained: calibration, a blend, the decisions."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from offenselab.console import log
from offenselab.data import TASKS
from offenselab.data.own.description import CUSTOM
from offenselab.evaluation.calibration import fit_each_label, fit_logits
from offenselab.evaluation.offsets import choose_offsets
from offenselab.evaluation.scoring import Scored, score
from offenselab.settings.recipe import Recipe
from offenselab.training.job import Job
from offenselab_lite.decisions import DecisionRule, Ruled
from offenselab_lite.pairs import Blended
from offenselab_lite.predictor import Calibrated, Predictor, Shifted

Tasks = Sequence[np.ndarray]  # The dev rows of each task of a merge. Empty if all rows count alike.


class OnDev(NamedTuple):
    """A predictor with its answers on dev, so that wrapping it never means scoring again."""

    predictor: Predictor
    dev: Scored


def finish(predictor: Predictor, job: Job) -> OnDev:
    """Wraps a freshly trained predictor as the job's recipe says."""
    recipe = job.recipe
    model = OnDev(predictor, score(predictor, job.data.dev, "Scoring dev"))
    tasks = _tasks(model.dev, recipe.equal_tasks)
    model = _decided(model, recipe, tasks)
    if "blend_linear" in recipe.dev_uses:
        from offenselab.training import linear  # Importing scikit-learn would slow --help down.

        helper = linear.train_tuned(job.data, job.summary, job.seed, recipe.preprocessing)
        blend = _blended(model, OnDev(helper, score(helper, job.data.dev, "Scoring")), tasks)
        model = _with_offsets(blend, recipe, tasks)
    return model


def score_in_training(recipe: Recipe, predictor: Predictor, dev: Scored) -> float:
    """Returns the score that early stopping goes by, with the offsets if the recipe says so."""
    if recipe.decision_offsets and vars(recipe).get("stop_on_offsets"):
        dev = _decided(OnDev(predictor, dev), recipe, _tasks(dev, recipe.equal_tasks)).dev
    return dev_score(dev, recipe)


def dev_score(dev: Scored, recipe: Recipe) -> float:
    return macro_f1(dev, equal_tasks=recipe.equal_tasks)


def macro_f1(dev: Scored, *, equal_tasks: bool) -> float:
    """Returns macro-F1, or with `equal_tasks` its mean over the tasks of a merge."""
    parts = [dev.of_rows(rows) for rows in _tasks(dev, equal_tasks)] or [dev]
    return float(np.mean([part.macro_f1 for part in parts]))


def calibrated(model: OnDev, tasks: Tasks = ()) -> OnDev:
    dev = _with_equal_tasks(model.dev, tasks)
    if dev.labels.multi_label:
        predictor = Calibrated(model.predictor, *fit_each_label(dev))
    else:
        (scale,), biases = fit_logits([dev])
        predictor = Calibrated(model.predictor, scale, biases)
    return OnDev(predictor, model.dev.with_probabilities(predictor.adjust(model.dev.probabilities)))


def refitted(model: OnDev, *, equal_tasks: bool) -> OnDev:
    """Calibrates a model on its answers, and chooses its offsets by them."""
    tasks = _tasks(model.dev, equal_tasks)
    model = calibrated(model, tasks)
    return with_rule(model, DecisionRule(choose_offsets(model.dev, calibrated=True, tasks=tasks)))


def with_rule(model: OnDev, rule: DecisionRule) -> OnDev:
    decided = rule.decide(model.dev.probabilities, model.dev.labels)
    return OnDev(Ruled(model.predictor, rule), dataclasses.replace(model.dev, decided=decided))


def _decided(model: OnDev, recipe: Recipe, tasks: Tasks) -> OnDev:
    if recipe.calibrate or "blend_linear" in recipe.dev_uses:
        return _with_offsets(calibrated(model, tasks), recipe, tasks)
    return _shifted(model, tasks) if recipe.decision_offsets else model


def _with_offsets(model: OnDev, recipe: Recipe, tasks: Tasks) -> OnDev:
    if not recipe.decision_offsets:
        return with_rule(model, DecisionRule())
    return with_rule(model, DecisionRule(choose_offsets(model.dev, calibrated=True, tasks=tasks)))


def _blended(network: OnDev, helper: OnDev, tasks: Tasks) -> OnDev:
    helper = calibrated(helper, tasks)  # On one scale, the two weights can be compared.
    weights, biases = fit_logits([_with_equal_tasks(each.dev, tasks) for each in (network, helper)])
    log.info(f"In the blend, the SVM has {weights[1] / sum(weights):.0%} of the say.")
    predictor = Blended(network.predictor, helper.predictor, weights, biases)
    blend = predictor.blend(network.dev.probabilities, helper.dev.probabilities)
    return OnDev(predictor, network.dev.with_probabilities(blend))


def _shifted(model: OnDev, tasks: Tasks) -> OnDev:
    """Probabilities that are not calibrated may as well hold the offsets."""
    predictor = Shifted(model.predictor, choose_offsets(model.dev, tasks=tasks))
    return OnDev(predictor, model.dev.with_probabilities(predictor.adjust(model.dev.probabilities)))


def _tasks(dev: Scored, equal_tasks: bool) -> Tasks:
    """Returns the dev rows of each task of a merge, which puts the task's name before each id."""
    names = np.array([post.partition(":")[0] for post in dev.ids])
    if not (equal_tasks and set(names) <= {*TASKS, CUSTOM}):
        return ()
    return [np.flatnonzero(names == name) for name in np.unique(names)]


def _with_equal_tasks(dev: Scored, tasks: Tasks) -> Scored:
    """Repeats each task's posts until every task has as many as the largest."""
    if not tasks:
        return dev
    most = max(map(len, tasks))
    return dev.of_rows(np.concatenate([np.resize(rows, most) for rows in tasks]))
