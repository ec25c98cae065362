import dataclasses
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from baselines import CnnConfig, KimCNN
from core_tf import weights
from core_tf.network import BATCH_SIGNATURE, Dropout
from core_tf.packing import EMPTY, PackedBatch, pack, stack
from core_tf.runtime import tf
from offenselab_lite.errors import UserError

CONFIG = CnnConfig(vocab_size=20, embedding_size=6, num_labels=3, maps_per_width=4)
POSTS = st.lists(st.lists(st.integers(0, 19), min_size=1, max_size=40), min_size=1, max_size=12)


@pytest.fixture(scope="module")
def network():
    """Every weight is random, the biases and the padding's vector too."""
    network = KimCNN(CONFIG)
    random = np.random.default_rng(0)
    for variable in network.named_variables.values():
        variable.assign(random.normal(0, 0.5, variable.shape).astype(np.float32))
    return network


@pytest.fixture(scope="module")
def logits(network):
    return tf.function(
        lambda batch: network.logits(batch, Dropout()), input_signature=[BATCH_SIGNATURE]
    )


def plain_logits(arrays, post):
    """Kim's network on one post, padded on both sides as his code pads it."""
    ids = np.pad(post, 8)
    tables = [arrays[f"{name}_embeddings/embeddings"] for name in ("frozen", "tuned")]
    channels = [np.where(ids[:, None] == 0, 0, table[ids]) for table in tables]
    peaks = []
    for width in (3, 4, 5):
        kernels = np.split(arrays[f"filters_{width}/kernel"], 2, axis=1)
        maps = [
            sum(
                np.einsum("we,wem->m", channel[start : start + width], kernel)
                for channel, kernel in zip(channels, kernels, strict=True)
            )
            for start in range(len(ids) - width + 1)
        ]
        peaks.append(np.maximum(maps + arrays[f"filters_{width}/bias"], 0).max(axis=0))
    return np.concatenate(peaks) @ arrays["output/kernel"] + arrays["output/bias"]


def assert_matches_plain(network, found, batch, posts):
    arrays = weights.snapshot(network.named_variables)
    assert found.shape == (batch.examples.size, 3)
    assert np.isfinite(found).all()
    for slot, example in enumerate(batch.examples.ravel()):
        if example != EMPTY:
            np.testing.assert_allclose(found[slot], plain_logits(arrays, posts[example]), atol=1e-4)


@settings(max_examples=30)
@given(posts=POSTS)
def test_packed_posts_score_as_they_do_alone_in_numpy(network, logits, posts):
    batch = pack(posts)
    assert_matches_plain(network, logits(batch).numpy(), batch, posts)


def test_short_posts_and_empty_rows(network, logits):
    posts = [[0, 0], [7], [0, 3, 0], [4, 5], *[[9] * 50] * 4]
    stacked = stack([pack(posts, range(4)), pack(posts), pack(posts, [])])
    for batch in map(PackedBatch._make, zip(*stacked, strict=True)):
        assert_matches_plain(network, logits(batch).numpy(), batch, posts)


def test_training_overfits_and_leaves_one_channel_frozen():
    embeddings = np.random.default_rng(1).normal(size=(20, 6))
    network = KimCNN(dataclasses.replace(CONFIG, maps_per_width=16), embeddings)
    batch = pack([[0, 2, 3, 0], [0, 3, 2, 0], [0, 4, 0]])
    labels = batch.examples.ravel()
    variables = list(network.named_trainable.values())

    @tf.function
    def step(number):
        with tf.GradientTape() as tape:
            logits = network.logits(batch, Dropout(tf.stack([number, number])))
            loss = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
        for variable, gradient in zip(variables, tape.gradient(loss, variables), strict=True):
            variable.assign_sub(0.05 * tf.convert_to_tensor(gradient))
        network.constrain()

    for number in range(100):
        step(tf.constant(number, tf.int64))
    assert network.logits(batch, Dropout()).numpy().argmax(axis=1).tolist() == labels.tolist()
    arrays = weights.snapshot(network.named_variables)
    assert set(arrays) - set(network.named_trainable) == {"frozen_embeddings/embeddings"}
    np.testing.assert_allclose(arrays["frozen_embeddings/embeddings"], embeddings, rtol=1e-6)
    moved = ~np.isclose(arrays["tuned_embeddings/embeddings"], embeddings).all(axis=1)
    assert np.flatnonzero(moved).tolist() == [2, 3, 4]


def test_only_weight_vectors_beyond_the_max_norm_are_shrunk():
    network = KimCNN(CONFIG)
    kernel = network.named_variables["output/kernel"]
    unit = np.full((12, 3), 12**-0.5, np.float32)
    kernel.assign(unit * np.float32([10, 2, 0]))
    network.constrain()
    np.testing.assert_allclose(kernel.numpy(), unit * [3, 2, 0], rtol=1e-6)


def test_initial_weights_depend_on_the_seed_alone():
    first, again, other = (
        weights.snapshot(KimCNN(CONFIG, seed=s).named_variables) for s in (1, 1, 2)
    )
    np.testing.assert_equal(first, again)
    differing = {name for name in first if (first[name] != other[name]).any()}
    assert differing == {name for name in first if not name.endswith("bias")}


def test_the_config_survives_json():
    assert CnnConfig(**json.loads(json.dumps(dataclasses.asdict(CONFIG)))) == CONFIG


def test_embeddings_of_another_shape_are_refused():
    with pytest.raises(UserError, match=r"\(5, 6\).*\(20, 6\)"):
        KimCNN(CONFIG, np.zeros((5, 6)))
