"""Chooses a trained model's calibration, blend and decision rule on the dev set."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from offenselab.console import log
from offenselab.data.examples import Example
from offenselab.data.own.description import CUSTOM
from offenselab.data.tasks import TASKS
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

    @classmethod
    def of(cls, predictor: Predictor, posts: Iterable[Example]) -> "OnDev":
        return cls(predictor, score(predictor, posts, "Scoring dev"))

    def adjusted(self, wrapper: Calibrated | Shifted) -> "OnDev":
        """Returns a wrapper of this predictor, with the answers that it makes of these."""
        return OnDev(wrapper, self.dev.with_probabilities(wrapper.adjust(self.dev.probabilities)))


def finish(predictor: Predictor, job: Job) -> OnDev:
    """Wraps a freshly trained predictor as the job's recipe says."""
    recipe = job.recipe
    model = _decided(OnDev.of(predictor, job.data.dev), recipe)
    if "blend_linear" not in recipe.dev_uses:
        return model
    from offenselab.training import linear  # Importing scikit-learn would slow --help down.

    svm = linear.train_tuned(job.data, job.summary, job.seed, recipe.preprocessing)
    tasks = _tasks(model.dev, recipe.equal_tasks)
    helper = calibrated(OnDev.of(svm, job.data.dev), tasks)  # Both need the same scale.
    weights, biases = fit_logits([_with_equal_tasks(each.dev, tasks) for each in (model, helper)])
    log.info(f"In the blend, the SVM has {weights[1] / sum(weights):.0%} of the say.")
    blend = Blended(model.predictor, helper.predictor, weights, biases)
    dev = model.dev.with_probabilities(
        blend.blend(model.dev.probabilities, helper.dev.probabilities)
    )
    return _ruled(OnDev(blend, dev), tasks, with_offsets=recipe.decision_offsets)


def score_in_training(recipe: Recipe, predictor: Predictor, dev: Scored) -> float:
    """Returns the score that early stopping goes by, with the offsets if the recipe says so."""
    if recipe.decision_offsets and vars(recipe).get("stop_on_offsets"):
        dev = _decided(OnDev(predictor, dev), recipe).dev
    return macro_f1(dev, equal_tasks=recipe.equal_tasks)


def macro_f1(dev: Scored, *, equal_tasks: bool) -> float:
    """Returns macro-F1, or with `equal_tasks` its mean over the tasks of a merge."""
    parts = [dev.of_rows(rows) for rows in _tasks(dev, equal_tasks)] or [dev]
    return float(np.mean([part.macro_f1 for part in parts]))


def calibrated(model: OnDev, tasks: Tasks = ()) -> OnDev:
    dev = _with_equal_tasks(model.dev, tasks)
    if dev.labels.multi_label:
        return model.adjusted(Calibrated(model.predictor, *fit_each_label(dev)))
    (scale,), biases = fit_logits([dev])
    return model.adjusted(Calibrated(model.predictor, scale, biases))


def refitted(model: OnDev, *, equal_tasks: bool, with_offsets: bool = True) -> OnDev:
    """Calibrates a model on its answers, and gives it a rule for its decisions."""
    tasks = _tasks(model.dev, equal_tasks)
    return _ruled(calibrated(model, tasks), tasks, with_offsets=with_offsets)


def with_rule(model: OnDev, rule: DecisionRule) -> OnDev:
    decided = rule.decide(model.dev.probabilities, model.dev.labels)
    return OnDev(Ruled(model.predictor, rule), dataclasses.replace(model.dev, decided=decided))


def _decided(model: OnDev, recipe: Recipe) -> OnDev:
    if recipe.calibrate or "blend_linear" in recipe.dev_uses:
        return refitted(model, equal_tasks=recipe.equal_tasks, with_offsets=recipe.decision_offsets)
    if not recipe.decision_offsets:
        return model
    # Probabilities that are not calibrated may as well hold the offsets.
    offsets = choose_offsets(model.dev, tasks=_tasks(model.dev, recipe.equal_tasks))
    return model.adjusted(Shifted(model.predictor, offsets))


def _ruled(model: OnDev, tasks: Tasks, *, with_offsets: bool) -> OnDev:
    offsets = choose_offsets(model.dev, calibrated=True, tasks=tasks) if with_offsets else ()
    return with_rule(model, DecisionRule(offsets))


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
