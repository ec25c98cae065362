import dataclasses

import numpy as np
import pytest

from core_tf import garden
from core_tf.network import Dropout, Scorer
from core_tf.packing import EMPTY, pack
from core_tf.runtime import tf
from core_tf.weights import layout
from tests.networks import ALBERT, ERNIE, classifier, padded, sequences

both_graphs = pytest.mark.parametrize("config", [ALBERT, ERNIE], ids=["albert", "ernie"])


def packed_logits(network, posts, dropout=None, dtype=tf.float32):
    batch = pack(posts)
    slots = batch.examples.ravel()
    order = np.argsort(slots)[np.sum(slots == EMPTY) :]
    return tf.gather(network.logits(batch, dropout or Dropout(), dtype), order)


def padded_logits(network, posts):
    """The Model Garden's own forward pass, under the same head."""
    head, inputs = network.head_variables, padded(posts)
    outputs = network.encoder(inputs)
    features = outputs["pooled_output"]
    if network.head.reads == "projection":
        mask = inputs[1].astype("f")
        shares = mask * head["head/projection/kernel"][: mask.shape[1]] / mask.sum(1, keepdims=True)
        features = tf.einsum("bt,bth->bh", shares, outputs["sequence_output"])
    for name in (f"head/dense_{layer}" for layer in range(network.head.extra_dense_layers)):
        features = tf.tanh(features @ head[f"{name}/kernel"] + head[f"{name}/bias"])
    return features @ head["head/output/kernel"] + head["head/output/bias"]


@both_graphs
@pytest.mark.parametrize("head", [{}, {"reads": "projection", "extra_dense_layers": 2}], ids=str)
def test_packed_logits_and_gradients_equal_the_padded_encoders(config, head):
    network, posts = classifier(config, **head), sequences(13)
    results = []
    for forward in (packed_logits, padded_logits):
        with tf.GradientTape() as tape:
            logits = forward(network, posts)
            loss = tf.nn.sparse_softmax_cross_entropy_with_logits(np.arange(13) % 3, logits)
        results.append({"logits": logits, **tape.gradient(loss, dict(network.named_trainable))})

    packed, reference = results
    assert pack(posts).token_ids.shape[0] < len(posts)
    for name in reference:
        ours, theirs = (tf.convert_to_tensor(result[name]).numpy() for result in results)
        assert np.abs(ours - theirs).max() < 1e-5 * max(1, np.abs(theirs).max()), name
    assert (
        np.abs(packed["transformer/output/kernel" if config.shared_block else "logits"]).max()
        > 0.01
    )


@pytest.mark.parametrize("reads", ["pooled_gelu", "projection_gelu"])
def test_bulukins_heads_equal_their_formulas_post_by_post(reads):
    def gelu(x):
        return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))

    def by_formula(post):
        outputs = network.encoder(padded([post]))
        features = outputs["pooled_output"].numpy()[0]
        if reads == "projection_gelu":
            pairs = zip(
                outputs["sequence_output"].numpy()[0], head["projection/kernel"], strict=False
            )
            features = gelu(head["projection/bias"] + sum(token * row for token, row in pairs))
        for name in ("dense_0", "dense_1"):
            features = gelu(features @ head[f"{name}/kernel"] + head[f"{name}/bias"])
        return features @ head["output/kernel"] + head["output/bias"]

    network, posts = classifier(ALBERT, reads=reads, extra_dense_layers=2), sequences(9)
    head = {name[len("head/") :]: each.numpy() for name, each in network.head_variables.items()}
    with tf.GradientTape() as tape:
        logits = packed_logits(network, posts)
    np.testing.assert_allclose(logits, list(map(by_formula, posts)), atol=1e-4)
    assert all(
        each is not None for each in tape.gradient(logits, dict(network.named_trainable)).values()
    )


@both_graphs
def test_the_layout_is_the_model_gardens(config):
    variables = garden.named_variables(garden.build_encoder(config))
    assert {name: tuple(variable.shape) for name, variable in variables.items()} == layout(config)


@both_graphs
def test_the_scorer_keeps_the_order_over_many_passes(config):
    network, posts = classifier(config), sequences(200)
    np.testing.assert_allclose(Scorer(network)(posts), padded_logits(network, posts), atol=1e-5)
    np.testing.assert_allclose(
        Scorer(network)(posts[:1]), padded_logits(network, posts[:1]), atol=1e-5
    )


@pytest.mark.parametrize("dtype", [tf.float16, tf.bfloat16], ids=lambda dtype: dtype.name)
def test_16_bits_give_nearly_the_same_logits_in_float32(dtype):
    network, posts = classifier(ALBERT), sequences(5)
    half, full = packed_logits(network, posts, dtype=dtype), packed_logits(network, posts)
    assert half.dtype == tf.float32
    assert 0 < np.abs(half - full).max() < 0.05


@pytest.mark.parametrize("site", ["dropout", "attention_dropout"])
def test_the_seed_alone_decides_the_encoders_dropout(site):
    network, posts = classifier(dataclasses.replace(ERNIE, **{site: 0.3})), sequences(5)
    first, again, other = (
        packed_logits(network, posts, Dropout(tf.constant([seed, 0], tf.int64)))
        for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert np.abs(first - other).max() > 0.01
    np.testing.assert_allclose(
        packed_logits(network, posts), padded_logits(network, posts), atol=1e-5
    )


def test_each_call_site_has_its_own_mask_and_keeps_the_mean():
    dropout, ones = Dropout(tf.constant([7, 0], tf.int64)), tf.ones(20_000)
    first, second = dropout(ones, 0.25).numpy(), dropout(ones, 0.25).numpy()
    assert np.mean(first == 0) == pytest.approx(0.25, abs=0.02)
    assert first.mean() == pytest.approx(1, abs=0.02)
    assert np.mean((first == 0) & (second == 0)) == pytest.approx(0.25**2, abs=0.01)
