import shutil
import subprocess
import sys

import pytest

from offenselab.export import script
from offenselab.export.destination import check_export
from offenselab.export.writing import export_model
from offenselab_lite.errors import UserError
from offenselab_lite.store import checksums


def test_an_empty_or_new_folder_is_filled(stored, tmp_path):
    (tmp_path / "empty").mkdir()
    for folder in (tmp_path / "empty", tmp_path / "a/new/one"):
        check_export("linear", stored / "svm/model", folder, overwrite=False)
        export_model(stored / "svm", folder, overwrite=False)
        assert (folder / "predict.py").is_file()


def test_the_same_command_again_changes_nothing(stored, svm_export):
    (svm_export / "README.md").write_text("Edited.")
    export_model(stored / "svm/model", svm_export, overwrite=False)
    assert (svm_export / "README.md").read_text() == "Edited."


def test_another_model_replaces_an_export_only_when_asked(stored, svm_export):
    (svm_export / "__pycache__").mkdir()
    (svm_export / "__pycache__/predict.pyc").touch()
    with pytest.raises(UserError, match="--overwrite"):
        check_export("linear", stored / "ensemble/model", svm_export, overwrite=False)
    with pytest.raises(UserError, match="--overwrite"):
        export_model(stored / "ensemble", svm_export, overwrite=False)
    export_model(stored / "ensemble", svm_export, overwrite=True)
    assert (svm_export / "member1").is_dir()
    assert not (svm_export / "linear.json").exists()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("notes", "not an earlier export"),
        ("notes/export.json", "is a file"),
        ("notes/export.json/below", "is a file"),
        ("export", "mine.txt is no part of the earlier export"),
        ("run", "one in the other"),
        ("run/model", "one in the other"),
        ("run/model/inside", "one in the other"),
        ("link", "one in the other"),
        ("here", "is in use"),
    ],
)
def test_nothing_else_is_ever_replaced(stored, svm_export, tmp_path, monkeypatch, name, cause):
    shutil.copytree(stored / "nb", tmp_path / "run")
    (tmp_path / "link").symlink_to(tmp_path / "run/model")
    for folder in ("notes", "here"):
        (tmp_path / folder).mkdir()
    (tmp_path / "notes/export.json").write_text('{"of": "another program"}')
    (svm_export / "mine.txt").touch()
    monkeypatch.chdir(tmp_path / "here")
    before = checksums(tmp_path)
    with pytest.raises(UserError, match=cause):
        export_model(tmp_path / "run", tmp_path / name, overwrite=True)
    assert checksums(tmp_path) == before


def test_the_runs_own_folder_is_refused_before_training(stored, tmp_path):
    flags = ["--task=demo", "--model=nb", "--output_dir=out", "--export_dir=out"]
    command = [sys.executable, stored.parents[2] / "run_classifier.py", *flags]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert "one in the other" in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_failure_leaves_the_earlier_export_and_no_scraps(stored, svm_export, monkeypatch):
    def fail(folder):
        raise OSError("The disk is full")

    monkeypatch.setattr(script, "write_script", fail)
    before = checksums(svm_export.parent)
    with pytest.raises(OSError, match="full"):
        export_model(stored / "nb", svm_export, overwrite=True)
    assert checksums(svm_export.parent) == before


@pytest.mark.slow
def test_the_check_and_a_linear_export_start_no_tensorflow(stored, tmp_path):
    code = """
import pathlib, sys
from offenselab.export.destination import check_export
from offenselab.export.writing import export_model
model, export = map(pathlib.Path, sys.argv[1:])
check_export("albert", model, export, overwrite=False)
assert "sklearn" not in sys.modules
export_model(model, export, overwrite=False)
assert "tensorflow" not in sys.modules
"""
    command = [sys.executable, "-c", code, stored / "svm", tmp_path / "export"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=stored.parents[2])
    assert done.returncode == 0, done.stderr
