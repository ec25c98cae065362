"""Every tree of predictors, exported and then run where our packages cannot be imported."""

import dataclasses
import json
import subprocess
import sys

import numpy as np
import pytest
from packaging.requirements import Requirement
from tensorflow.core.protobuf import saved_model_pb2

import offenselab
from core_tf.network import Scorer
from core_tf.runtime import tf
from offenselab.export.writing import export_model
from offenselab_lite import store
from tests import networks
from tests.trees import BIASES, LENGTH, OFFSETS, POSTS, SCALE

pytestmark = pytest.mark.trains

ELSEWHERE = """
import json, sys
for name in ("offenselab", "core_tf", "albert_tf", "ernie_tf", "bert_tf", "baselines",
             "lazy_loader", "official", "tensorflow_addons", "tensorflow_text", "tf_keras"):
    sys.modules[name] = None
sys.path.insert(0, sys.argv[1])
import predict
posts, answers = json.load(sys.stdin), []
for folder in sys.argv[1:]:
    model = predict.load(folder)
    scores = model.predict_proba(posts).tolist()
    answers.append([model.predict(posts), scores, "safetensors" in sys.modules])
print(json.dumps(answers))
"""


@pytest.fixture(scope="module")
def folder(trees, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    for name, tree in trees.items():
        store.save(tree, folder / name / "model", {})
        export_model(folder / name / "model", folder / name / "export", overwrite=False)
    return folder


@pytest.fixture(scope="module")
def answers(trees, folder):
    exports = [folder / name / "export" for name in trees]
    done = subprocess.run(
        [sys.executable, "-c", ELSEWHERE, *exports],
        input=json.dumps(POSTS),
        capture_output=True,
        text=True,
        cwd=folder,
    )
    assert done.returncode == 0, done.stderr
    return dict(zip(trees, json.loads(done.stdout), strict=True))


@pytest.fixture(scope="module", params=["albert", "bert", "cascade"])
def served(request, trees, folder):
    """A signature, and the network that it was made from."""
    loaded = tf.saved_model.load(str(folder / request.param / "export/saved_model/1"))
    predictor = trees[request.param]
    while hasattr(predictor, "inner"):
        predictor = predictor.inner

    def serve(ids, mask):
        inputs = {"input_ids": np.int32(ids), "input_mask": np.int32(mask)}
        return {k: v.numpy() for k, v in loaded.signatures["serving_default"](**inputs).items()}

    return request.param, serve, Scorer(predictor.network)


@pytest.mark.parametrize("name", ["albert", "bert", "cascade", "ensemble"])
def test_the_script_answers_as_offenselab_does(name, folder, answers):
    decisions, probabilities, needed_safetensors = answers[name]
    model = offenselab.load(folder / name / "model")
    expected = model.predict_proba(POSTS)
    assert np.ptp(expected, axis=0).max() > 1e-3, "the posts must make a difference"
    np.testing.assert_allclose(probabilities, expected, atol=1e-5)
    assert decisions == json.loads(json.dumps(model.decide(expected)))
    assert needed_safetensors == (
        "safetensors" in (folder / name / "export/requirements.txt").read_text()
    )


def test_a_saved_model_asks_for_a_numpy_that_tensorflow_imports_beside(folder, answers):
    lines = (folder / "albert/export/requirements.txt").read_text().splitlines()
    (numpy,) = (Requirement(line).specifier for line in lines if line.startswith("numpy"))
    assert np.__version__ in numpy and "2.6.0" not in numpy


def test_the_signature_gives_the_logits_and_their_calibration(served):
    name, serve, scorer = served
    posts = networks.sequences(7, longest=LENGTH)
    outputs = serve(*networks.padded(posts)[:2])
    np.testing.assert_allclose(outputs["logits"], scorer(posts), atol=1e-5)
    odds = np.exp(SCALE * outputs["logits"] + BIASES + (OFFSETS if name == "albert" else 0))
    expected = odds / (1 + odds if name == "bert" else odds.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(outputs["probabilities"], expected, atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("reads", ["pooled_gelu", "projection_gelu"])
def test_bulukins_heads_are_served(reads, trees, tmp_path):
    predictor = trees["albert"]
    while hasattr(predictor, "inner"):
        predictor = predictor.inner
    network = networks.classifier(networks.ALBERT, reads=reads, extra_dense_layers=1)
    store.save(dataclasses.replace(predictor, network=network), tmp_path / "model", {})
    export_model(tmp_path / "model", tmp_path / "export", overwrite=False)
    loaded = tf.saved_model.load(str(tmp_path / "export/saved_model/1"))
    posts = networks.sequences(7, longest=LENGTH)
    ids, mask, _ = networks.padded(posts)
    logits = loaded.signatures["serving_default"](input_ids=ids, input_mask=mask)["logits"]
    np.testing.assert_allclose(logits, Scorer(network)(posts), atol=1e-4)


def test_padding_of_any_length_side_and_content_changes_nothing(served):
    _, serve, scorer = served
    post, padding = [2, 9, 17, 3], [7] * 600  # Longer than the table of positions.
    ids, mask = [post + padding, padding + post], [[1] * 4 + [0] * 600, [0] * 600 + [1] * 4]
    np.testing.assert_allclose(serve(ids, mask)["logits"], scorer([post, post]), atol=1e-5)


def test_a_long_row_is_cut_before_its_closing_id(served):
    _, serve, scorer = served
    post = [2, *range(5, 305), 3]
    logits = serve([post], [[1] * len(post)])["logits"]
    np.testing.assert_allclose(logits, scorer([[*post[: LENGTH - 1], 3]]), atol=1e-5)


@pytest.mark.parametrize("shape", [(0, 5), (2, 5), (2, 0)])
def test_a_request_without_tokens_is_answered(served, shape):
    probabilities = served[1](np.zeros(shape), np.zeros(shape))["probabilities"]
    assert probabilities.shape == (shape[0], 3)
    assert np.isfinite(probabilities).all()


def test_a_mask_of_another_shape_is_refused(served):
    with pytest.raises(tf.errors.InvalidArgumentError, match="differ in shape"):
        served[1](np.ones((2, 5)), np.ones((2, 4)))


@pytest.mark.parametrize("name", ["albert", "bert", "cascade"])
def test_the_weights_are_there_once_and_no_operation_calls_python(name, folder):
    export = folder / name / "export"
    assert not list(export.rglob("weights.safetensors"))
    stored_values = sum(
        np.prod(shape)
        for key, shape in tf.train.list_variables(str(export / "saved_model/1/variables/variables"))
        if key.endswith("VARIABLE_VALUE")
    )
    assert (
        0.9 < 4 * stored_values / (folder / name / "model/weights.safetensors").stat().st_size < 1
    )
    proto = saved_model_pb2.SavedModel.FromString(
        (export / "saved_model/1/saved_model.pb").read_bytes()
    )
    [graph] = proto.meta_graphs
    assert list(graph.meta_info_def.tags) == ["serve"]
    operations = [op.name for op in graph.meta_info_def.stripped_op_list.op]
    assert "MatMul" in operations
    assert not [op for op in operations if "PyFunc" in op or ">" in op or op.startswith("_")]


def test_the_card_says_when_a_saved_model_is_only_a_part(folder, trees):
    cards = {name: (folder / name / "export/README.md").read_text("utf-8") for name in trees}
    assert [name for name in trees if "only a part" in cards[name]] == [
        "cascade",
        "grouped",
        "ensemble",
    ]
    assert "| hateful | 0.500 | 0.300 |" in cards["cascade"]
    for member in ("member1", "member3"):
        assert f"`{member}/saved_model/1`" in cards["ensemble"]
        assert (folder / "ensemble/export" / member / "saved_model/1/saved_model.pb").is_file()


def test_no_file_names_a_folder_of_this_machine(folder, stored):
    places = [str(folder).encode(), str(stored.parents[2]).encode() + b"/", sys.prefix.encode()]
    for path in filter(lambda path: path.is_file(), folder.glob("*/export/**/*")):
        if path.suffix != ".pyc":
            assert not [place for place in places if place in path.read_bytes()], path
