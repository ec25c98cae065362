"""Thresholds and cascades, from finished runs."""

import json
import logging
import shutil
from functools import partial

import numpy as np
import pytest
from sklearn.metrics import precision_score, recall_score

import offenselab
from offenselab.cli.main import main
from offenselab.comparison.comparing import compare
from offenselab.console import log
from offenselab.data import load_task
from offenselab.runs.folder import RunFolder
from offenselab.runs.record import Record
from offenselab.runs.saved import SavedRun
from offenselab.settings.aim import Aim
from offenselab_lite.errors import UserError
from tests.own_files import demo_rows, own, write_csv
from tests.plans import build_cascade, evaluate, plan_of, run, set_threshold

DEMO = load_task("demo")
TEXTS = [post.text for post in DEMO.dev]
IS_HATEFUL = [post.target[0] == 1 for post in DEMO.dev]
RECALL = Aim(label="hateful", recall=0.8)


def trained(folder, model="svm", recipe="tuned", **overrides):
    run(plan_of("demo", model, recipe, overrides), folder / model)
    return folder / model


def flagged(folder):
    return [answer == "hateful" for answer in offenselab.load(folder).predict(TEXTS)]


@pytest.fixture(scope="module")
def svm(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("runs"))


@pytest.fixture(scope="module")
def network(tmp_path_factory, tiny_albert):
    settings = {"init_checkpoint": str(tiny_albert), "train_step": 30, "learning_rate": 3e-3}
    settings |= {"num_hidden_layers": 1, "blend_linear": True}
    return trained(tmp_path_factory.mktemp("runs"), "albert_base", **settings)


@pytest.fixture(scope="module")
def tainted(tmp_path_factory, tiny_albert):
    """Its dev posts are among those that its source trains on."""
    folder, names = tmp_path_factory.mktemp("runs"), DEMO.labels.names
    seen = [(text.strip(), label) for text, label in demo_rows(names, mark="")[:90]]
    files = own(
        train_file=str(write_csv(folder / "train.csv", demo_rows(names, "test"))),
        dev_file=str(write_csv(folder / "dev.csv", seen)),
    )
    settings = {"init_checkpoint": str(tiny_albert), "num_hidden_layers": 1, "train_step": 1}
    settings |= dict.fromkeys(
        ("blend_linear", "calibrate", "decision_offsets", "early_stopping"), False
    )
    plan = plan_of("custom", "albert_base", "tuned", settings, source_task=["demo"], own=files)
    run(plan, folder / "run", eval_tasks=[])
    return folder / "run"


def test_the_saved_model_meets_the_aim_on_dev_and_its_run_says_what_it_does(svm):
    main(["threshold", str(svm), "--label=hateful", "--precision=0.55"])
    made = svm.with_name("svm-precision55")
    assert precision_score(IS_HATEFUL, flagged(made)) > 0.7
    assert flagged(made) != flagged(svm)
    answers = offenselab.load(made).predict([post.text for post in DEMO.test])
    recorded = SavedRun.read(made).predictions("demo").decisions.argmax(axis=1)
    assert [DEMO.labels.names[label] for label in recorded] == answers
    assert len(compare([svm, made]).rows) == 2


@pytest.mark.parametrize("offsets", [True, False])
def test_a_model_that_is_not_calibrated_is_calibrated_first(tmp_path, offsets):
    parent = trained(tmp_path, calibrate=False, decision_offsets=offsets)
    set_threshold(parent, RECALL, tmp_path / "made")
    before, after = (offenselab.load(each) for each in (parent, tmp_path / "made"))
    assert recall_score(IS_HATEFUL, flagged(tmp_path / "made")) > 0.9
    assert not np.allclose(before.predict_proba(TEXTS), after.predict_proba(TEXTS), atol=0.01)
    pairs = zip(before.predict(TEXTS), after.predict(TEXTS), strict=True)
    assert all(old == new for old, new in pairs if "hateful" not in (old, new))


@pytest.mark.slow
def test_a_cascade_keeps_the_threshold_and_answers_with_one_model_or_the_other(
    network, svm, caplog
):
    set_threshold(network, RECALL)
    parent = network.with_name("albert_base-recall80")
    assert "network_alone" not in SavedRun.read(parent).metrics["demo"]
    with caplog.at_level(logging.INFO, "offenselab"):
        build_cascade(parent, tolerance=0.1)
    assert "with the cascade" in caplog.text
    made = network.with_name("albert_base-recall80-cascade0.1")
    cascade, slow, fast = (offenselab.load(each) for each in (made, parent, svm))
    shares = cascade.predict_proba(TEXTS)
    by_slow, by_fast = (
        np.isclose(shares, each.predict_proba(TEXTS), atol=1e-5).all(axis=1)
        for each in (slow, fast)
    )
    assert (by_slow | by_fast).all()
    assert (by_fast & ~by_slow).any()
    assert cascade.decide(shares) == slow.decide(shares)
    with pytest.raises(UserError, match="is a cascade"):
        set_threshold(made, RECALL)


@pytest.mark.slow
def test_a_blend_reports_the_networks_own_score_beside_its_own(network, tmp_path):
    settings = json.loads((network / "run.json").read_text())["settings"]
    names = "init_checkpoint", "num_hidden_layers", "train_step", "learning_rate"
    same = {name: settings[name] for name in names}
    alone = SavedRun.read(trained(tmp_path, "albert_base", blend_linear=False, **same))
    blend = SavedRun.read(network).metrics["demo"]
    assert blend["network_alone"]["macro_f1"] == pytest.approx(alone.metrics["demo"]["macro_f1"])
    assert blend["macro_f1"] > blend["network_alone"]["macro_f1"]


def test_what_cannot_work_is_refused_and_leaves_nothing(svm, tmp_path):
    out = tmp_path / "out"
    with pytest.raises(UserError, match="trained on its dev set"):
        set_threshold(trained(tmp_path, "nb", "thesis"), RECALL, out)
    with pytest.raises(UserError, match="Did you mean 'hateful'"):
        set_threshold(svm, Aim(label="hatefull", recall=0.9), out)
    with pytest.raises(UserError, match="Pass the run of a network"):
        build_cascade(svm, out)
    with pytest.raises(UserError, match="is the run to start from"):
        set_threshold(svm, RECALL, svm, overwrite=True)
    assert not out.exists()


def test_another_kind_of_run_in_the_output_dir_is_not_taken_for_the_result(svm, tmp_path):
    evaluate(svm, None, tmp_path / "scored")
    for other in (tmp_path / "scored", shutil.copytree(svm, tmp_path / "copy")):
        with pytest.raises(UserError, match=r"its kind was \w+, and is now threshold"):
            set_threshold(svm, RECALL, other)


def test_a_stage_that_trained_on_every_split_is_refused(svm, tmp_path):
    stage = RunFolder(shutil.copytree(svm, tmp_path / "stage"))
    (facts,) = stage.read_record().stages
    stage.update_record(stages=[dict(facts) | {"rows": {"train": 600, "dev": 0, "test": 0}}])
    with pytest.raises(UserError, match="held out no dev posts"):
        set_threshold(stage.path, RECALL)


def test_thresholds_of_several_seeds_are_repeats_even_without_their_parents(tmp_path):
    for seed in (1, 2):
        run(plan_of("demo", "nb", "tuned", seed=seed), tmp_path / f"{seed}")
        set_threshold(tmp_path / f"{seed}", RECALL, tmp_path / f"made/{seed}")
    assert len(compare([tmp_path / "made"]).rows) == 1
    assert len(compare([tmp_path]).rows) == 2


def test_learnt_test_posts_stay_left_out(tmp_path):
    file = write_csv(
        tmp_path / "seen.csv", [*demo_rows(DEMO.labels.names, mark=""), ("a new post", "neither")]
    )
    before = run(plan_of("demo", "nb", "tuned", own=own(test_file=str(file))), tmp_path / "nb")
    notes = set_threshold(tmp_path / "nb", RECALL)["custom"]["notes"]
    assert notes == before["custom"]["notes"]
    assert any("390 of 391 posts" in note for note in notes)


def test_an_unfinished_run_from_before_a_setting_says_that_it_takes_it_up(tmp_path, monkeypatch):
    folder, warnings = RunFolder(tmp_path), []
    monkeypatch.setattr(log, "warning", warnings.append)
    for settings in ({"seed": 1}, {"seed": 1, "soft_labels": True}):
        with folder.claimed(Record(kind="training", settings=settings), overwrite=False):
            (tmp_path / "checkpoint.safetensors").touch()
    assert folder.read_record().settings == settings
    assert "it trains with --soft_labels" in "".join(warnings)


@pytest.mark.parametrize("derived", [partial(set_threshold, aim=RECALL), build_cascade])
@pytest.mark.slow
def test_a_dev_set_that_a_source_stage_trained_on_is_refused(tainted, tmp_path, derived):
    with pytest.raises(UserError, match="All 90 dev posts of custom"):
        derived(tainted, output_dir=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_second_threshold_says_which_it_replaces(svm, tmp_path, warnings_logged):
    set_threshold(svm, RECALL, tmp_path / "first")
    set_threshold(tmp_path / "first", Aim(label="offensive", recall=0.7), tmp_path / "second")
    assert "replaces the earlier threshold on hateful" in "".join(warnings_logged)


def test_the_new_run_takes_the_place_of_no_input(svm, tmp_path):
    out = trained(tmp_path, "nb")
    file = write_csv(out / "predictions/demo.tsv", demo_rows())
    parent = offenselab.train(file, model="nb", output_dir=tmp_path / "parent").folder
    with pytest.raises(UserError, match="would be written, and is read as --train_file"):
        set_threshold(parent, Aim(label="bad", recall=0.5), out, overwrite=True)
    with pytest.raises(UserError, match="the run to start from"):
        set_threshold(svm, RECALL, svm / "model")
