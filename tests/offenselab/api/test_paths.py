"""A path is what the user typed: only the bare name moderation is the ready model."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import offenselab
import offenselab_lite
from offenselab.models.families import model_for
from offenselab_lite.errors import UserError
from offenselab_lite.files import without_folders
from tests.offenselab.prediction.files import STORED, SVM
from tests.plans import plan_of


@pytest.fixture(autouse=True)
def at_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.mark.parametrize("load", [offenselab.load, offenselab_lite.load])
@pytest.mark.parametrize("path", ["./moderation", "moderation/", "~/moderation", "~nobody-here/a"])
def test_a_folder_without_a_model_is_an_error(load, path):
    with pytest.raises(UserError, match="it is not there"):
        load(path)
    Path("moderation").mkdir()
    for each in (path, Path(path)):
        with pytest.raises(UserError, match="holds no trained model"):
            load(each)


def test_the_bare_name_is_the_ready_model_beside_an_empty_folder():
    Path("moderation").mkdir()
    assert "toxic" in offenselab.load("moderation").labels


@pytest.mark.parametrize("path", ["~/mine", "mine", "./moderation", "moderation"])
def test_dask_scores_with_the_users_model(path):
    dataframe = pytest.importorskip("dask.dataframe")
    shutil.copytree(SVM, Path(path).name)
    frame = dataframe.from_pandas(pd.DataFrame({"text": ["you are a clown"]}), npartitions=1)
    scored = offenselab.score_dask(frame, path).compute(scheduler="synchronous")
    assert scored["prediction"].tolist() == offenselab.load(SVM).predict(["you are a clown"])


def test_a_users_folder_is_not_passed_on_as_the_ready_model():
    def start(path):
        plan = plan_of("demo", "minilm_l6", None, {"init_checkpoint": path})
        return without_folders(without_folders(dict(plan.changes)))["init_checkpoint"]

    assert (start("moderation"), start("./moderation")) == ("moderation", "./moderation")
    shutil.copytree(SVM, "moderation")
    assert start("moderation") == "./moderation"


@pytest.mark.parametrize("path", ["exports/--old.csv", "--seed.csv", "a --seed b.csv", "--seed"])
def test_an_error_shows_a_path_as_it_was_given(tmp_path, path):
    with pytest.raises(UserError) as error:
        offenselab.train(path, model="nb")
    assert f"{tmp_path / path} does not exist" in str(error.value)


def test_a_checkpoint_at_home_names_its_model():
    shutil.copytree(STORED / "bert_base", "mine")
    assert model_for("~/mine", "albert_base") == "bert_base"


def test_runs_dir(tmp_path):
    run = offenselab.train(task="demo", model="nb", runs_dir="~/mine", eval_tasks=[])
    assert run.folder == tmp_path / "mine/demo-nb" and run.folder.is_dir()
