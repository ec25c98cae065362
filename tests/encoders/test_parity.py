"""The published MiniLM and RoBERTa encoders, in TensorFlow and in ONNX, against `transformers`."""

import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest

from core_tf import weights
from core_tf.classifier import EncoderClassifier, HeadConfig
from core_tf.network import Scorer
from core_tf.weights import WORD_TABLE
from offenselab.export.onnx.encoder import encoder_logits
from offenselab.export.onnx.graph import Graph
from offenselab.export.onnx.layers import Layers
from offenselab.export.onnx.precision import FLOAT32
from offenselab.models import families
from offenselab.models.catalog import MODELS
from offenselab_lite.errors import UnavailableError
from offenselab_lite.onnx_engine import OnnxEngine
from offenselab_lite.tokenizers import framed

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())


def with_only_the_words_of(posts, pretrained):
    """Drops the unused rows of the word table, whose copies would take most of the test's time."""
    used = np.unique(np.concatenate(posts))
    smaller = dataclasses.replace(
        pretrained,
        config=dataclasses.replace(pretrained.config, vocab_size=len(used)),
        weights=pretrained.weights | {WORD_TABLE: pretrained.weights[WORD_TABLE][used]},
    )
    return smaller, [used.searchsorted(ids).tolist() for ids in posts]


@pytest.mark.real
@pytest.mark.parametrize("name", REFERENCE)
def test_ids_and_logits_equal_transformers(name):
    try:
        pretrained = families.load_pretrained(MODELS[name], None)
    except UnavailableError as error:
        pytest.skip(f"The weights of {name} are not to be had: {error}")
    texts, posts, expected = (
        [c[key] for c in REFERENCE[name]] for key in ("text", "ids", "logits")
    )
    tokenizer = pretrained.tokenizer
    ours = [framed(ids, tokenizer, 128) for ids in tokenizer.encode(texts)]
    is_cut = pretrained.config.frozen_words  # Its pieces are the same, but have other numbers.
    assert list(map(len, ours)) == list(map(len, posts)) if is_cut else ours == posts

    pretrained, ours = with_only_the_words_of(ours, pretrained)
    network = EncoderClassifier(pretrained.config, HeadConfig(3, "mean"), blank=True)
    weights.assign(network.encoder_variables, pretrained.weights, "the hub")
    kernel = np.random.RandomState(0).normal(0, 0.05, (pretrained.config.hidden_size, 3))
    network.head_variables["head/output/kernel"].assign(kernel.astype("f"))
    assert np.abs(Scorer(network)(ours) - expected).max() < 1e-4

    graph = Graph()
    layers = Layers(graph, pretrained.weights | weights.snapshot(network.head_variables), FLOAT32)
    described = network.description
    described["encoder"]["frozen_words"] = False  # Only training rounds the table to 4 bits.
    onnx = graph.finished(encoder_logits(graph, layers, described), 3)
    assert np.abs(OnnxEngine(onnx.SerializeToString())(ours) - expected).max() < 1e-4
