"""Runs and models that released versions wrote still open, and give the same answers."""

import json
import logging
import shutil
from pathlib import Path

import numpy as np
import pytest

import offenselab
from offenselab.comparison.comparing import compare
from offenselab.experiment.pipeline import write_report
from tests.plans import plan_of
from tests.plans import run as run_plan

RUNS = sorted(path.parent for path in Path(__file__).parent.glob("format_*/*/run.json"))
each_run = pytest.mark.parametrize("run", RUNS, ids=lambda run: f"{run.parent.name}-{run.name}")


def test_every_family_is_kept():
    assert {run.name for run in RUNS} >= {"albert_base", "bert_base", "kim_cnn", "svm", "ensemble"}


@each_run
def test_the_model_gives_its_old_answers(run):
    expected = json.loads((run.parent / "expected.json").read_text())
    model = offenselab.load(run / "model")
    probabilities = model.predict_proba(expected["texts"])
    np.testing.assert_allclose(probabilities, expected["probabilities"][run.name], atol=1e-4)
    likeliest = [model.labels[label] for label in probabilities.argmax(axis=1)]
    assert model.decide(probabilities) == expected.get("predictions", {}).get(run.name, likeliest)


@each_run
def test_the_run_can_be_compared_and_reported(run, tmp_path):
    score = json.loads((run / "metrics.json").read_text())["demo"]["macro_f1"]
    [row] = compare([run]).rows
    assert row.scores["demo"].macro_f1 == score
    page = write_report(shutil.copytree(run, tmp_path / "run"), None)
    assert f"{score:.3f}" in page.read_text(encoding="utf-8")


def test_the_command_that_made_a_run_still_finds_it_finished(tmp_path, caplog):
    folder = shutil.copytree(Path(__file__).parent / "format_1" / "svm", tmp_path / "run")
    stored = (folder / "model" / "model.json").read_bytes()
    samples = {"max_train_examples": 12, "max_eval_examples": 9}
    with caplog.at_level(logging.WARNING, "offenselab"):
        run_plan(plan_of("demo", "svm", "tuned", {"preprocessing": "bulukin"}, **samples), folder)
    assert "without --calibrate. It is kept" in caplog.text
    assert (folder / "model" / "model.json").read_bytes() == stored
