import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import albert_tf
from core_tf import weights
from core_tf.classifier import EncoderClassifier, HeadConfig
from core_tf.network import Scorer
from offenselab_lite.errors import UserError
from tests.networks import padded

CASES = json.loads(Path(__file__).with_name("reference.json").read_text())["cases"]


@pytest.mark.real
def test_token_ids_equal_transformers(albert_base):
    tokenizer = albert_base.tokenizer
    ours = tokenizer.encode([case["text"] for case in CASES])
    assert [[tokenizer.cls_id, *ids, tokenizer.sep_id] for ids in ours] == [c["ids"] for c in CASES]


@pytest.mark.real
def test_logits_equal_transformers_packed_and_padded(albert_base):
    network = EncoderClassifier(albert_base.config, HeadConfig(3), blank=True)
    weights.assign(network.encoder_variables, albert_base.weights, "the hub")
    kernel = np.random.RandomState(0).normal(0, 0.05, (768, 3)).astype("float32")
    network.head_variables["head/output/kernel"].assign(kernel)
    posts, expected = [case["ids"] for case in CASES], [case["logits"] for case in CASES]

    assert np.abs(Scorer(network)(posts) - expected).max() < 1e-4
    assert np.abs(network.encoder(padded(posts))["pooled_output"] @ kernel - expected).max() < 1e-4


@pytest.mark.real
@pytest.mark.usefixtures("albert_base")
def test_load_encoder_gives_googles_check_value():
    pooled = albert_tf.load_encoder("albert_base")(padded([[2, 13, 1, 3]]))["pooled_output"]
    expected = [0.328261, -0.415397, -0.388745, 0.156846, 0.657874]
    np.testing.assert_allclose(pooled[0, :5], expected, atol=1e-4)


def test_fewer_layers_run_the_same_block(tiny_albert):
    inputs = padded([[2, 7, 8, 3]])
    first_layer = albert_tf.load_encoder(tiny_albert)(inputs)["encoder_outputs"][0]
    shallow = albert_tf.load_encoder(tiny_albert, num_layers=1)(inputs)["sequence_output"]
    np.testing.assert_array_equal(shallow, first_layer)
    with pytest.raises(UserError, match="Pass 2 or fewer"):
        albert_tf.load_encoder(tiny_albert, num_layers=3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"albert.pooler.bias": None}, r"lacks: albert.pooler\.bias"),
        ({"albert.extra.weight": np.zeros(2, "f")}, r"unknown: albert.extra\.weight"),
        ({"albert.pooler.weight": np.zeros((3, 3), "f")}, r"pooler\.weight .* shape \(3, 3\)"),
    ],
)
def test_a_tensor_that_does_not_fit_is_named(tiny_albert, tmp_path, change, message):
    path = shutil.copytree(tiny_albert, tmp_path / "copy") / "model.safetensors"
    tensors = safetensors.numpy.load_file(path) | change
    safetensors.numpy.save_file({k: v for k, v in tensors.items() if v is not None}, path)
    with pytest.raises(UserError, match=message):
        albert_tf.load_pretrained(path.parent)


@pytest.mark.parametrize("name", ["model.safetensors", "spiece.model", "config.json"])
def test_a_half_copied_file_is_named(tiny_albert, tmp_path, name):
    path = shutil.copytree(tiny_albert, tmp_path / "copy") / name
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(UserError, match=name):
        albert_tf.load_pretrained(path.parent)


def test_other_weights_and_missing_folders_are_refused(tiny_bert, tmp_path):
    with pytest.raises(UserError, match="type bert, not albert"):
        albert_tf.load_pretrained(tiny_bert)
    with pytest.raises(UserError, match="neither a folder nor"):
        albert_tf.load_pretrained(tmp_path / "nowhere")
