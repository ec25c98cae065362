"""Both doors make the same spec, and a plan's spec makes the same plan again."""

import contextlib
import dataclasses
import json
from pathlib import Path

import pytest
from absl import flags
from hypothesis import given
from hypothesis import strategies as st

from offenselab.api.training import KEYWORDS, request_of
from offenselab.cli.classifier import SETTINGS
from offenselab.cli.entry import define_flags, flag_help, given_flags
from offenselab.experiment.planning import make_plan, plan_runs
from offenselab.export.writing import FORMATS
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
from tests.commands import run_command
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
def test_a_plans_spec_makes_the_same_plan_from_any_folder(settings, tmp_path, monkeypatch):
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
        shortest_post: int = setting(1, "Leave out shorter posts.", older=1)

    named = {"task": "demo", "model": "nb"}
    usual, other = (make_plan(Wider.from_dict(named | more)) for more in ({}, {"shortest_post": 5}))
    assert (usual.settings["shortest_post"], other.settings["shortest_post"]) == (1, 5)
    assert usual.folder_name == "demo-nb" != other.folder_name
    assert (usual.changes, other.changes) == ({}, {"shortest_post": 5})


def test_new_lists_and_paths_are_recorded_as_they_are_read_back(tmp_path, monkeypatch):
    @dataclasses.dataclass(frozen=True, kw_only=True)
    class Wider(Spec):
        words: tuple[str, ...] = setting((), "Words, as in {a,b}.", older=())
        lexicon: Path | None = setting(None, "A file.", older=None)  # noqa: RUF009
        vectors: str | None = setting(None, "A file or a name.", is_path=True, older=None)

    monkeypatch.chdir(tmp_path)
    (tmp_path / "v.txt").touch()
    new = {"words": "a,b", "lexicon": "l.txt", "vectors": "v.txt"}
    plan = make_plan(Wider.from_dict({"task": "demo", "model": "nb"} | new))
    paths = {"lexicon": str(tmp_path / "l.txt"), "vectors": str(tmp_path / "v.txt")}
    assert plan.changes == {"words": ["a", "b"], **paths}
    assert json.loads(json.dumps(plan.settings)) == plan.settings
    assert flag_help(Wider.declared()["words"]) == "Words, as in {a,b}."


def outcome(door, settings):
    try:
        return door(settings)
    except (UserError, flags.IllegalFlagValueError):
        return "refused"


@pytest.mark.parametrize("value", ["", ",", "demo,", " demo"])
def test_both_doors_treat_empty_values_and_stray_commas_alike(value):
    for name in KEYWORDS:
        through_python = outcome(lambda given: request_of(**given), {name: value})
        assert through_python == outcome(from_flags, {name: value}), name


@pytest.mark.parametrize("name", ["data_dir", "output_dir", "train_file", "init_checkpoint"])
def test_a_tilde_before_an_unknown_user_is_a_plain_name(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    given = {"task": "custom" if name == "train_file" else "demo", name: "~nobody_here/a"}
    given |= {} if name == "init_checkpoint" else {"model": "nb"}
    with contextlib.suppress(SystemExit):
        run_command("run_classifier", *(f"--{flag}={value}" for flag, value in given.items()))
    is_refused = "~nobody_here/a" in capsys.readouterr().err
    assert is_refused != bool(list(tmp_path.glob("**/metrics.json")))


def test_an_empty_path_for_the_posts_does_not_train_on_the_task_alone():
    with pytest.raises(UserError, match="is empty"):
        request_of("", task="demo", model="nb")
