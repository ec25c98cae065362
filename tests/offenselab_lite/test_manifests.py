import json
import shutil
from pathlib import Path

import pytest

import offenselab_lite
from offenselab_lite import store
from offenselab_lite.errors import UserError

SVM = Path(__file__).parents[1] / "stored/format_1/svm/model"


def offsets(manifest):
    saved = manifest["predictor"]
    while "offsets" not in saved:
        saved = saved["inner"]
    return saved["offsets"]


def damage(folder, change):
    manifest = json.loads((folder / "model.json").read_text())
    change(manifest)
    (folder / "model.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest: manifest["labels"]["names"].pop(0),
        lambda manifest: manifest["labels"].update(harmless="fine"),
        lambda manifest: offsets(manifest).pop(),
        lambda manifest: manifest.update(files=[]),
        lambda manifest: manifest["files"].update({"../model/linear.json": ""}),
        lambda manifest: manifest.update(predictor=[]),
    ],
)
def test_a_description_that_cannot_be_right_is_damaged(tmp_path, change):
    damage(shutil.copytree(SVM, tmp_path / "model"), change)
    with pytest.raises(UserError, match="damaged"):
        offenselab_lite.load(tmp_path / "model")


def test_a_new_model_notices_swapped_labels(tmp_path):
    store.save(store.load(SVM)[0], tmp_path / "model", {})
    damage(tmp_path / "model", lambda manifest: manifest["labels"]["names"].reverse())
    with pytest.raises(UserError, match="changed since it was written"):
        offenselab_lite.load(tmp_path / "model")


def test_a_folder_called_moderation_wins_over_the_ready_model(tmp_path, monkeypatch):
    shutil.copytree(SVM, tmp_path / "moderation")
    monkeypatch.chdir(tmp_path)
    assert offenselab_lite.load("moderation").labels == ("hateful", "offensive", "neither")
