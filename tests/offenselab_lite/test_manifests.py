import json
import shutil
from pathlib import Path

import pytest

import offenselab_lite
from offenselab.models.families import innermost
from offenselab_lite import manifests, store
from offenselab_lite.arrays import read_arrays, write_arrays
from offenselab_lite.errors import UserError
from offenselab_lite.files import sha256
from offenselab_lite.labels import LabelScheme
from offenselab_lite.onnx_engine import OnnxEngine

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


def around(kind, **fields):
    return lambda manifest: manifest.update(
        predictor={"kind": kind, "inner": manifest["predictor"], **fields}
    )


def ruled(**rule):
    return around("ruled", rule={"offsets": [], "thresholds": {}, **rule})


POLICY = {"labels": ["hateful"], "review_above": 0.5, "remove_above": float("inf")}
SCORE_MAP = {"label": "hateful", "weights": [1, 0, 0], "ours": [0, 1], "theirs": [0, 2]}


@pytest.mark.parametrize("change", [ruled(policy=POLICY), around("matched", maps=[SCORE_MAP])])
def test_a_description_that_can_be_right_opens(tmp_path, change):
    damage(shutil.copytree(SVM, tmp_path / "model"), change)
    assert offenselab_lite.load(tmp_path / "model").predict_proba(["hello"]).shape == (1, 3)


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest: manifest["labels"]["names"].pop(0),
        lambda manifest: manifest["labels"].update(harmless="fine"),
        lambda manifest: offsets(manifest).pop(),
        lambda manifest: manifest.update(files=[]),
        lambda manifest: manifest["files"].update({"../model/linear.json": ""}),
        lambda manifest: manifest.update(predictor=[]),
        lambda manifest: manifest["files"].update({"a" * 300: ""}),
        lambda manifest: manifest["labels"].update(names=[0.5, "offensive", "neither"]),
        lambda manifest: manifest.update(trained_on=1),
        lambda manifest: manifest["predictor"].update(offsets=[]),
        lambda manifest: manifest["predictor"].update(offsets=[0, None, "1"]),
        lambda manifest: manifest["predictor"].update(offsets=[0, float("nan"), 0]),
        lambda manifest: manifest["predictor"]["inner"].update(profile=[]),
        lambda manifest: manifest.update(predictor={"kind": "averaged", "members": []}),
        lambda manifest: manifest.update(predictor={"kind": "network"}),
        lambda manifest: (manifest["labels"]["names"].pop(0), offsets(manifest).pop()),
        ruled(offsets=[0, 1]),
        ruled(thresholds={"rude": 0.5}),
        ruled(thresholds={"hateful": "high"}),
        ruled(policy=POLICY | {"labels": []}),
        ruled(policy=POLICY | {"review_above": None}),
        around("matched", maps=[SCORE_MAP | {"label": "rude"}]),
        around("matched", maps=[SCORE_MAP | {"theirs": [0]}]),
        around("matched", maps=[SCORE_MAP | {"ours": [], "theirs": []}]),
        around("calibrated", scale=1e300, biases=[0, 0, 0]),
        around("windowed", words=0),
        around("grouped", counts_as=dict.fromkeys("abc", "hateful"), inner_harmless=None),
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


def test_nothing_is_done_with_an_edited_description(tmp_path):
    store.save(store.load(SVM)[0], tmp_path / "model", {})
    damage(tmp_path / "model", lambda manifest: offsets(manifest).reverse())
    with pytest.raises(UserError, match="changed since"), manifests.opened(tmp_path / "model"):
        pytest.fail("The manifest was handed out.")


def test_swapped_labels_without_a_seal_are_told_from_the_runs_scores(tmp_path):
    run = shutil.copytree(SVM.parent, tmp_path / "run")
    damage(run / "model", lambda manifest: manifest["labels"]["names"].reverse())
    with pytest.raises(UserError, match=r"damaged.*order hateful, offensive, neither"):
        offenselab_lite.load(run)


def test_weights_are_hashed_once_until_they_change(tmp_path, monkeypatch):
    folder, hashed = shutil.copytree(SVM, tmp_path / "model"), []
    monkeypatch.setattr(manifests, "sha256", lambda path: hashed.append(path.name) or sha256(path))
    for _ in range(3):
        offenselab_lite.load(folder)
    assert sorted(hashed) == ["linear.json", "linear.safetensors"]
    weights = folder / "linear.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + bytes(4))
    with pytest.raises(UserError, match="missing or damaged"):
        offenselab_lite.load(folder)


def test_a_description_nested_without_end(tmp_path):
    (tmp_path / "model.json").write_text("[" * 100_000)
    with pytest.raises(UserError, match="not valid JSON"):
        offenselab_lite.load(tmp_path)


def test_a_graph_that_cannot_be_run():
    with pytest.raises(UserError, match="graph cannot be run"):
        OnnxEngine(b"no graph")([[1, 2]])


def test_weights_that_would_divide_by_zero(tmp_path):
    path = shutil.copytree(SVM, tmp_path / "model") / "linear.safetensors"
    arrays = read_arrays(path)
    write_arrays(path, arrays | {"idf": 0 * arrays["idf"]})
    damage(path.parent, lambda manifest: manifest["files"].update({path.name: sha256(path)}))
    with pytest.raises(UserError, match="does not hold a linear model"):
        offenselab_lite.load(path.parent)


@pytest.mark.parametrize("count", [0, 10])
def test_an_english_network_with_a_wrong_number_of_biases(count):
    folder = manifests.require_folder(Path("moderation"))
    with pytest.raises(UserError, match="English network"), manifests.opened(folder) as manifest:
        saved = manifest["predictor"]["inner"]["inner"]
        saved["english"]["biases"] = [0] * count
        store.load_predictor(folder, saved, manifests.labels_of(manifest), store.load_onnx)


def test_a_network_with_more_outputs_than_labels():
    folder = manifests.require_folder(Path("moderation"))
    with manifests.opened(folder) as manifest:
        two = LabelScheme(("ok", "rude"))
        network = store.load_predictor(folder, innermost(manifest), two, store.load_onnx)
    with pytest.raises(UserError, match="outputs do not fit"):
        network.predict_proba(["hello"])
