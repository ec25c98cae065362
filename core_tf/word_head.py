"""The head that predicts masked words: a dense layer, a LayerNorm, and the word table reversed."""

import numpy as np

from core_tf.config import EncoderConfig
from core_tf.weights import WORD_TABLE, Shape
from offenselab_lite.arrays import Arrays

DENSE, NORM = "word_head/dense", "word_head/layer_norm"
WORD_BIASES = "word_head/bias"
OWN_TABLE = "word_head/embeddings"  # Only a head that does not share the encoder's table has it.


def activation(config: EncoderConfig) -> str:
    return config.architecture.word_head_activation or config.activation


def imported(config: EncoderConfig, encoder: Arrays, tensors: Arrays) -> Arrays:
    """Returns the head among a checkpoint's tensors, or nothing unless all of it is there."""
    dense, norm, decoder, biased = config.architecture.word_head
    table = tensors.get(f"{decoder}.weight", encoder[WORD_TABLE]).astype(np.float32, copy=False)
    is_shared = np.array_equal(table, encoder[WORD_TABLE])
    has_one_bias = is_shared and f"{biased}.bias" in tensors
    names = {
        f"{DENSE}/kernel": f"{dense}.weight",
        f"{DENSE}/bias": f"{dense}.bias",
        f"{NORM}/gamma": f"{norm}.weight",
        f"{NORM}/beta": f"{norm}.bias",
        WORD_BIASES: f"{biased if has_one_bias else decoder}.bias",
    }
    head = {
        own: tensors[name].T.astype(np.float32) for own, name in names.items() if name in tensors
    }
    if {name: array.shape for name, array in head.items()} != _layout(config):
        return {}
    return head if is_shared else head | {OWN_TABLE: table}


def new(config: EncoderConfig, ids: np.ndarray, seed: int) -> Arrays:
    """Returns an untrained head that already knows how often each word occurs among `ids`.

    Otherwise the encoder would bend its word vectors to learn those frequencies.
    """
    head = {name: np.zeros(shape) for name, shape in _layout(config).items()}
    kernel = head[f"{DENSE}/kernel"]
    kernel += np.random.default_rng(seed).normal(0, 0.02, kernel.shape)
    head[f"{NORM}/gamma"] += 1
    counts = np.bincount(ids, minlength=config.vocab_size) + 0.1
    return head | {WORD_BIASES: np.log(counts / counts.sum())}


def _layout(config: EncoderConfig) -> dict[str, Shape]:
    width = config.embedding_size
    vectors = dict.fromkeys([f"{DENSE}/bias", f"{NORM}/gamma", f"{NORM}/beta"], (width,))
    return {
        f"{DENSE}/kernel": (config.hidden_size, width),
        **vectors,
        WORD_BIASES: (config.vocab_size,),
    }
