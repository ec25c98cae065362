"""Both doors make the same spec, and a stored spec makes the same plan again."""

import dataclasses
import json
from pathlib import Path

import pytest
from absl import flags
from hypothesis import given
from hypothesis import strategies as st

from offenselab.api.training import KEYWORDS, request_of
from offenselab.cli.classifier import SETTINGS
from offenselab.cli.entry import define_flags, given_flags
from offenselab.experiment.planning import make_plan, plan_runs
from offenselab.export import FORMATS
from offenselab.settings.fields import setting
from offenselab.settings.recipe import (
    RECIPE_SETTINGS,
    CnnRecipe,
    LinearRecipe,
    TransformerRecipe,
)
from offenselab.settings.request import Request
from offenselab.settings.spec import Fold, Spec
from offenselab_lite.errors import UserError
from tests.own_files import TWO, demo_rows, write_csv

_TEXTS = {"encoding": "cp1252", "separator": ";"}


def from_flags(settings):
    parsed = flags.FlagValues()
    define_flags(SETTINGS, parsed)
    written = {name: ",".join(v) if isinstance(v, list) else v for name, v in settings.items()}
    parsed(["run_classifier", *(f"--{name}={value}" for name, value in written.items())])
    return Request.from_dict(given_flags(SETTINGS, parsed))


def another_value(declared):
    """Returns a valid value that is not the default."""
    if declared.choices:
        return list(declared.choices)[-1]
    if declared.within:
        return declared.kind(min(declared.within.highest, 7))
    by_kind = {bool: not declared.default, tuple: ["a", "b"], Path: "~/a"}
    return by_kind.get(declared.kind, _TEXTS.get(declared.name, "a"))


@pytest.mark.parametrize("name", KEYWORDS)
def test_both_doors_give_the_same_request_for_each_setting(name):
    settings = {name: another_value(KEYWORDS[name])}
    request = request_of(**settings)
    assert request == from_flags(settings) != Request()
    assert Spec.from_dict(json.loads(json.dumps(request.spec.to_dict()))) == request.spec


@given(st.sets(st.sampled_from(sorted(KEYWORDS.keys() - {"label_columns"})), max_size=30))
def test_both_doors_give_the_same_request_for_any_settings_together(names):
    settings = {name: another_value(KEYWORDS[name]) for name in names}
    assert request_of(**settings) == from_flags(settings)


@pytest.mark.parametrize(
    "name", [name for name, each in KEYWORDS.items() if each.within or each.choices]
)
def test_both_doors_refuse_the_same_values(name):
    setting = KEYWORDS[name]
    wrong = {name: "nonsense" if setting.choices else setting.kind(setting.within.lowest - 1)}
    with pytest.raises(UserError, match=name):
        request_of(**wrong)
    with pytest.raises(flags.IllegalFlagValueError, match=name):
        from_flags(wrong)


@pytest.mark.parametrize(
    "settings",
    [
        {"task": "solid"},
        {"task": "davidson+solid", "model": "svm", "individuals_hateful": True, "seed": 3},
        {"task": "olid_b", "source_task": ["toxcom"], "source_learning_rate": 1e-5, "ewc": 2},
        {"task": "demo", "init_checkpoint": "moderation", "num_train_epochs": 1},
        {"train_file": "a.csv", "model": "nb", "label_map": "keep=ok", "separator": "comma"},
    ],
)
def test_a_stored_spec_makes_the_same_plan_from_any_folder(settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "a.csv", demo_rows(TWO))
    runs = plan_runs(request_of(**settings))
    assert runs == plan_runs(from_flags(settings))
    [plan] = runs.values()
    plan = plan.repeated(5, Fold(2, 3))
    assert None not in (plan.spec.task, plan.spec.model, plan.spec.recipe)
    monkeypatch.chdir(tmp_path.parent)
    assert make_plan(Spec.from_dict(json.loads(json.dumps(plan.spec.to_dict())))) == plan


@pytest.mark.parametrize(("embeddings", "is_path"), [("glove", False), ("mine.txt", True)])
def test_a_name_stays_one_beside_a_file_of_that_name(embeddings, is_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / embeddings).touch()
    plan = make_plan(Spec.from_dict({"task": "demo", "model": "kim_cnn", "embeddings": embeddings}))
    assert plan.settings["embeddings"] == (str(tmp_path / embeddings) if is_path else embeddings)


def test_the_spec_of_a_source_stage_describes_that_stage():
    settings = {"source_task": "demo", "source_seed": 3, "max_source_examples": 50}
    spec = make_plan(Spec.from_dict({"task": "davidson", **settings})).up_to(1).spec
    assert (spec.task, spec.source_task, spec.seed, spec.max_train_examples) == ("demo", (), 3, 50)


def test_every_field_of_a_recipe_is_a_setting():
    kinds = (LinearRecipe, CnnRecipe, TransformerRecipe)
    assert {f.name for kind in kinds for f in dataclasses.fields(kind)} == set(RECIPE_SETTINGS)


def test_every_export_format_can_be_asked_for():
    assert list(SETTINGS["export_format"].choices) == list(FORMATS)


def test_a_new_field_of_the_spec_is_recorded_and_names_the_folder():
    @dataclasses.dataclass(frozen=True, kw_only=True)
    class Wider(Spec):
        shortest_post: int = setting(1, "Leave out shorter posts.")

    named = {"task": "demo", "model": "nb"}
    usual, other = (make_plan(Wider.from_dict(named | more)) for more in ({}, {"shortest_post": 5}))
    assert (usual.settings["shortest_post"], other.settings["shortest_post"]) == (1, 5)
    assert usual.folder_name == "demo-nb" != other.folder_name
