"""What earlier versions stored in run.json and model.json is read as today's record."""

import dataclasses
import json
from pathlib import Path

import pytest

from offenselab.runs.folder import RunFolder
from offenselab.runs.migration import (
    ADDED_SETTINGS,
    about_of,
    default_folder,
    for_comparing,
    for_naming,
)
from offenselab.runs.record import short_hash
from offenselab.settings.aim import Aim
from offenselab.settings.spec import Fold, Spec
from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json, write_json
from tests.plans import build_ensemble, evaluate, plan_of, run, set_threshold

ROOT = Path(__file__).parents[3]


def stored(folder, **entries):
    write_json(folder / "run.json", {"format_version": 1, "settings": {}} | entries)
    return RunFolder(folder)


@pytest.mark.parametrize(
    ("settings", "kind"),
    [
        ([], "training"),
        (["trained_model"], "scoring"),
        (["trained_models"], "ensemble"),
        (["threshold", "trained_model"], "threshold"),
        (["threshold", "cascade", "trained_model"], "cascade"),
        (["threshold", "cascade", "policy", "trained_model"], "policy"),
    ],
)
def test_an_unfinished_run_gets_its_kind(tmp_path, settings, kind):
    assert stored(tmp_path, settings=dict.fromkeys(settings, "x")).read_record().kind == kind


@pytest.mark.parametrize(
    ("trained_on", "tasks", "method"),
    [
        ("", [], ""),
        ("davidson+solid", ["davidson+solid"], ""),
        ("toxcom → olid_b (LA)", ["toxcom", "olid_b"], "LA"),
        (
            "toxcom → olid_b (SA) & davidson → custom (LA)",
            ["toxcom", "olid_b", "davidson", "custom"],
            "",
        ),
    ],
)
def test_a_model_gets_its_tasks(trained_on, tasks, method):
    about = about_of({"trained_on": trained_on})
    assert (about.tasks, about.method) == (tasks, method)


@pytest.mark.parametrize("task", ["olid_c", "solid"])
@pytest.mark.parametrize("corrected", [True, False])
def test_a_models_changes_are_those_to_its_recipe_as_it_is_now(task, corrected):
    about = {"model": "albert_base", "task": task, "trained_on": task, "recipe": "thesis"}
    then = {"bias_correction": True} if corrected else {}
    plan = plan_of(task, "albert_base", "thesis", {"bias_correction": corrected})
    assert about_of(about | {"changes": then}).changes == plan.changes


@pytest.mark.parametrize(
    ("about", "corpora"),
    [
        ({"trained_on": "moderation → olid_a (SA)"}, 13),
        ({"changes": {"init_checkpoint": "moderation"}}, 13),
        ({"origins": [{"model": "minilm_l6", "changes": {"init_checkpoint": "moderation"}}]}, 13),
        ({"trained_on": "moderation", "learnt_from": {"sbic": ["train"]}}, 1),
        ({"trained_on": "toxcom"}, 0),
    ],
)
def test_a_model_that_builds_on_the_first_ready_model_gets_its_corpora(about, corpora):
    assert len(about_of(about).learnt_from) == corpora


def test_an_ensemble_gets_an_origin_for_each_member():
    about = about_of({"members": ["svm", "bert_base"], "changes": {"init_checkpoint": "None"}})
    assert [(each.model, each.changes) for each in about.origins] == [
        ("svm", {}),
        ("bert_base", {}),
    ]


@pytest.mark.parametrize("corrected", [True, False])
def test_a_stored_run_of_singhs_recipe_is_found_under_its_name(tmp_path, corrected):
    suffix = f"-{short_hash({'bias_correction': True})}" if corrected else ""
    stored = tmp_path / f"olid_c-albert_base{suffix}"
    plan = plan_of("olid_c", "albert_base", None, {"bias_correction": corrected})
    assert default_folder(plan, tmp_path) != stored
    stored.mkdir()
    record = {"format_version": 1, "settings": {"bias_correction": corrected}}
    (stored / "run.json").write_text(json.dumps(record))
    assert default_folder(plan, tmp_path) == stored


def test_every_setting_that_the_release_lacked_declares_its_older_value():
    released = read_json(ROOT / "tests/stored/interface_0.1.0.json")["flags"]["run_classifier"]
    assert Spec.declared().keys() - released.keys() - ADDED_SETTINGS.keys() == set()


def test_a_zero_differs_from_a_setting_that_was_not_there():
    settings = {"encoder_dropout": 0.0, "source_seed": 0, "min_epoch_steps": 0, "teacher": None}
    assert for_comparing(settings) == {"encoder_dropout": 0.0, "source_seed": 0}


def test_a_newer_setting_names_a_folder_only_if_it_was_chosen():
    chosen = {"sheet": None, "label_columns": "a,b", "soft_labels": False}
    others = {"text_columns": None, "calibrate": True}
    assert for_naming(chosen | others, ["soft_labels"]) == chosen


def but_correction(changes):
    return {name: value for name, value in changes.items() if name != "bias_correction"}


def test_every_entry_of_every_kept_run_stays():
    paths = [*ROOT.glob("results/*/run.json"), *ROOT.glob("tests/stored/**/run.json")]
    assert len(paths) > 80
    for path in paths:
        then, now = read_json(path), RunFolder(path.parent).read_record().as_json()
        for test, facts in then.pop("tests", {}).items():
            assert facts.items() <= now["tests"][test].items(), path
        about = then.pop("about")
        assert but_correction(about.pop("changes")) == but_correction(now["about"]["changes"]), path
        assert about.items() <= now["about"].items(), path
        settings = then.pop("settings")
        assert settings.items() <= now["settings"].items(), path
        assert then.items() <= now.items(), path
        spec = RunFolder(path.parent).read_record().spec
        assert (spec.task, spec.seed) == (settings["task"], settings.get("seed", 42))


def test_the_migration_recovers_what_a_run_of_today_records(tmp_path):
    run(plan_of("demo", "nb", "tuned", max_train_examples=90), tmp_path / "training")
    run(plan_of("demo", "nb", "tuned", max_eval_examples=40), tmp_path / "other")
    set_threshold(tmp_path / "other", Aim(label="hateful", recall=0.5), tmp_path / "threshold")
    build_ensemble([tmp_path / "training", tmp_path / "other"], tmp_path / "ensemble")
    evaluate(tmp_path / "training", None, tmp_path / "scoring", max_eval_examples=30)
    samples = {  # Whether training and scoring took a sample.
        "training": (True, False),
        "threshold": (False, True),
        "ensemble": (True, False),
        "scoring": (True, True),
    }
    for kind, sampled in samples.items():
        record = RunFolder(tmp_path / kind).read_record()
        assert record.kind == kind
        assert (record.about.sampled, record.tests["demo"].sampled) == sampled
        old = read_json(tmp_path / kind / "run.json")
        del old["kind"], old["about"]["tasks"], old["about"]["sampled"], old["about"]["method"]
        del old["tests"]["demo"]["mark"], old["tests"]["demo"]["signature"]
        old["tests"]["demo"].pop("sampled", None)
        assert stored(tmp_path / kind, **old).read_record() == record.model_copy(
            update={"older_reader": kind == "ensemble"}
        )


def test_a_record_holds_the_spec_with_its_recipe_filled_in(tmp_path):
    plan = plan_of("demo", "nb", "tuned", seed=3).repeated(3, Fold(2, 4))
    run(plan, tmp_path, eval_tasks=[])
    spec = RunFolder(tmp_path).read_record().spec
    assert dataclasses.replace(spec, overrides={}) == plan.spec
    assert type(plan.target.recipe)(**spec.overrides) == plan.target.recipe


def test_a_run_with_damaged_scores_still_has_a_record(tmp_path):
    (tmp_path / "metrics.json").write_text("{")
    assert stored(tmp_path).read_record().kind == "training"


@pytest.mark.parametrize(
    "entries", [{"kind": "new"}, {"settings": 3}, {"stages": "x"}, {"about": []}, {"tests": [1]}]
)
def test_a_damaged_record_is_named(tmp_path, entries):
    with pytest.raises(UserError, match=r"run\.json is damaged"):
        stored(tmp_path, **entries).read_record()
