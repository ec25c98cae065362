"""Small classifiers in which every weight matters, and input for them."""

import dataclasses

import numpy as np

from core_tf.classifier import EncoderClassifier, HeadConfig
from core_tf.config import EncoderConfig

ALBERT = EncoderConfig(
    vocab_size=50,
    embedding_size=8,
    hidden_size=16,
    num_layers=3,
    num_heads=2,
    intermediate_size=24,
    max_positions=96,
    type_vocab_size=2,
    activation="gelu_tanh",
    dropout=0.0,
    attention_dropout=0.0,
    layer_norm_epsilon=1e-12,
    shared_block=True,
)
ERNIE = dataclasses.replace(
    ALBERT,
    embedding_size=16,
    num_layers=2,
    type_vocab_size=4,
    activation="gelu",
    layer_norm_epsilon=1e-5,
    shared_block=False,
)


def classifier(config, **head):
    """Fresh weights hide mistakes, with their zero biases and unit norms, so all are drawn."""
    network = EncoderClassifier(config, HeadConfig(3, **{"dropout": 0.0} | head))
    random = np.random.default_rng(0)
    for name, variable in sorted(network.named_variables.items()):
        spread = 0.02 if name.endswith("/embeddings") else 0.3
        variable.assign(random.normal(name.endswith("gamma"), spread, variable.shape).astype("f"))
    return network


def sequences(count, seed=0, longest=40):
    random = np.random.default_rng(seed)
    return [random.integers(1, 50, random.integers(2, longest)) for _ in range(count)]


def padded(posts):
    """The Model Garden's input."""
    ids = np.zeros((len(posts), max(map(len, posts))), np.int32)
    for row, post in zip(ids, posts, strict=True):
        row[: len(post)] = post
    mask = np.arange(ids.shape[1]) < np.array([len(post) for post in posts])[:, None]
    return [ids, mask.astype(np.int32), np.zeros_like(ids)]
