"""How dev judges a model: with its offsets, and with an equal say for each task of a merge."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import f1_score

from offenselab.data.tasks import TASKS
from offenselab.evaluation.scoring import Scored
from offenselab.experiment import dev_choices
from offenselab_lite.decisions import rule_of
from tests.plans import plan_of

LABELS = TASKS["davidson"].labels
MODEL = SimpleNamespace(labels=LABELS)


def recipe(task="davidson+solid", **overrides):
    return plan_of(task, "albert_base", "tuned", overrides).target.recipe


def answers(sizes, seed=0, skill=2.5, lean=(0, 0, 0)):
    """`lean` is the model's bias on solid's posts."""
    random = np.random.default_rng(seed)
    tasks = np.repeat(list(sizes), list(sizes.values()))
    truth = np.eye(3, dtype=bool)[random.integers(3, size=len(tasks))]
    logits = skill * truth + random.normal(size=truth.shape) + np.outer(tasks == "solid", lean)
    ids = [f"{task}:{number}" for number, task in enumerate(tasks)]
    return Scored(LABELS, ids, truth, softmax(logits, axis=1))


def mean_over_tasks(posts, decisions):
    is_solid = np.char.startswith(posts.ids, "solid")
    scores = (
        f1_score(posts.truth[r], decisions[r], average="macro") for r in (is_solid, ~is_solid)
    )
    return np.mean(list(scores))


@pytest.mark.parametrize("with_offsets", [True, False])
def test_a_sharp_but_biased_epoch_wins_only_with_offsets(with_offsets):
    dull, sharp = answers({"solid": 600}, skill=1.5), answers({"solid": 600}, lean=(-4, 0, 0))
    by = recipe("solid", stop_on_offsets=with_offsets)
    first, second = (dev_choices.score_in_training(by, MODEL, each) for each in (dull, sharp))
    assert (second > first) == with_offsets


def test_a_merges_score_is_the_mean_of_its_tasks():
    dev = answers({"davidson": 800, "solid": 200}, lean=(-3, 0, 0))
    assert dev_choices.macro_f1(dev, equal_tasks=recipe().equal_tasks) == pytest.approx(
        mean_over_tasks(dev, dev.decisions)
    )
    pooled = f1_score(dev.truth, dev.decisions, average="macro")
    assert dev_choices.macro_f1(dev, equal_tasks=False) == pytest.approx(pooled)


@pytest.mark.parametrize("calibrate", [True, False])
def test_a_small_task_has_its_say_in_the_offsets(calibrate, monkeypatch):
    dev = answers({"davidson": 1800, "solid": 200}, lean=(-3, 0, 0))
    test = answers({"davidson": 3000, "solid": 3000}, seed=1, lean=(-3, 0, 0))
    monkeypatch.setattr(dev_choices, "score", lambda *_: dev)

    def on_new_posts(equal):
        by = recipe(equal_tasks=equal, calibrate=calibrate, blend_linear=False)
        job = SimpleNamespace(recipe=by, data=SimpleNamespace(dev=[]))
        known = SimpleNamespace(labels=LABELS, predict_proba=lambda _: test.probabilities)
        predictor = dev_choices.finish(known, job).predictor
        return mean_over_tasks(test, rule_of(predictor).decide(predictor.predict_proba([]), LABELS))

    assert on_new_posts(True) > on_new_posts(False) + 0.01
