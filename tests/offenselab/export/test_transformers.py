"""Whole runs and models as folders of `transformers`. tests/encoders checks each architecture."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import offenselab
import offenselab_lite
from offenselab.export.destination import check_export
from offenselab.export.writing import export_model
from offenselab.models import loading
from offenselab_lite import store, text
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme
from offenselab_lite.predictor import Averaged, Calibrated, Grouped, Grouping, to_probabilities
from offenselab_lite.tokenizers import framed
from tests.encoders.reading import by_onnx, output_layer, read
from tests.plans import export_run, plan_of

POSTS = ["You are SUCH a fool, @bob #SoSad", "what a lovely day in 2015, Zoë"]


def as_transformers_would(folder, posts, labels):
    encoder = read(folder)
    ids = [framed(post, encoder.tokenizer, 128) for post in encoder.tokenizer.encode(posts)]
    return to_probabilities(by_onnx(encoder, "pooled", output_layer(folder), ids), labels)


@pytest.mark.usefixtures("untraced")
@pytest.mark.slow
def test_any_encoder_trains_with_no_model_and_leaves_in_both_formats(tmp_path):
    archive = Path(__file__).parents[2] / "encoders/folders.tar.xz"
    shutil.unpack_archive(archive, tmp_path, filter="data")
    start = tmp_path / "sharded_electra_with_accents"
    run = offenselab.train(task="demo", init_checkpoint=start, train_step=3, runs_dir=tmp_path)
    assert run.folder.name.startswith("demo-electra-")

    export_run(run.folder, tmp_path / "onnx", export_format="onnx", quantize=False)
    light = offenselab_lite.load(tmp_path / "onnx").predict_proba(POSTS)
    np.testing.assert_allclose(light, offenselab.load(run.folder).predict_proba(POSTS), atol=1e-4)

    export_run(run.folder, folder := tmp_path / "hub", export_format="transformers")
    config = json.loads((folder / "config.json").read_bytes())
    assert config["architectures"] == ["ElectraForSequenceClassification"]
    assert tuple(config["id2label"].values()) == tuple(run.model.labels)
    network = loading.load(run.folder)[0]
    while not isinstance(network, Calibrated):
        network = network.inner
    found = as_transformers_would(folder, text.clean(POSTS, "tuned"), network.labels)
    np.testing.assert_allclose(found, network.predict_proba(POSTS), atol=1e-4)
    card = (folder / "README.md").read_text()
    assert "It lacks the cleaning of posts" in card
    assert "It lacks the linear model" in card
    assert "dev posts | macro-F1 |" in card

    record = json.loads((folder / "offenselab.json").read_bytes())
    record["transformers"]["averages"] = True  # This encoder is too narrow for a real such layer.
    (folder / "offenselab.json").write_text(json.dumps(record))
    again = plan_of("dynahate", None, None, {"init_checkpoint": str(folder)}).target.recipe
    assert (again.head, again.preprocessing) == ("mean", "tuned")


@pytest.mark.trains
def test_the_folder_gives_the_models_probabilities_and_replaces_only_itself(trees, tmp_path):
    model, folder = trees["albert"], tmp_path / "hub"
    store.save(model, tmp_path / "model", {"model": "albert_base"})

    def export(export_format="transformers", overwrite=False):
        export_model(tmp_path / "model", folder, overwrite=overwrite, export_format=export_format)

    export()
    short = ["you fool", "what a lovely day"]
    found = as_transformers_would(folder, short, model.labels)
    np.testing.assert_allclose(found, model.predict_proba(short), atol=1e-4)
    export()  # The same model again changes nothing.
    with pytest.raises(UserError, match="holds an earlier export"):
        export("saved_model")
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match=r"notes\.txt is no part of the earlier export"):
        export(overwrite=True)


@pytest.mark.trains
def test_an_encoder_whose_classes_are_joined_leaves_with_its_own_classes(trees, tmp_path):
    member = trees["albert"]
    first, *others = member.labels.names
    grouping = Grouping(LabelScheme(("one", "rest")), ("one", *["rest"] * len(others)))
    store.save(Averaged((Grouped(member, grouping),)), tmp_path / "model", {"model": "ensemble"})
    export_model(
        tmp_path / "model", tmp_path / "hub", overwrite=False, export_format="transformers"
    )
    found = as_transformers_would(tmp_path / "hub", ["you fool"], member.labels)
    np.testing.assert_allclose(found, member.predict_proba(["you fool"]), atol=1e-4)
    card = (tmp_path / "hub/README.md").read_text()
    assert f"of these labels: {first}, " in card
    assert "It lacks the joining of its classes into one, rest." in card


def test_a_model_with_no_encoder_is_refused_before_it_is_trained(stored, tmp_path):
    how = {"overwrite": False, "export_format": "transformers"}
    with pytest.raises(UserError, match="one transformer encoder, and this model has none"):
        check_export("cnn", tmp_path / "model", tmp_path / "hub", **how)
    with pytest.raises(UserError, match="this model has none"):
        export_model(stored / "ensemble", tmp_path / "hub", **how)
    assert not list(tmp_path.iterdir())
