"""Elastic weight consolidation (Kirkpatrick et al. 2017).

The loss gains strength / 2 · Σ F · (w - w*)², where w* are the weights that a stage starts from and
F is the diagonal of the Fisher information on the earlier tasks.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from core_tf.network import BATCH_SIGNATURE, Dropout, Network
from core_tf.packing import Ids, PackedBatch, pack
from core_tf.runtime import tf, traced
from offenselab.console import progress
from offenselab_lite.arrays import Arrays

FISHER_POSTS = 256


def fisher_information(
    network: Network, sequences: Sequence[Ids], *, multi_label: bool, seed: int
) -> dict[str, np.ndarray]:
    """Returns the mean squared gradient of each post's log-likelihood, under sampled labels."""
    variables = dict(network.named_trainable)

    def squared_gradients(post: PackedBatch, draw: Any) -> dict[str, Any]:
        with tf.GradientTape() as tape:
            logits = network.logits(post, Dropout())
            if multi_label:
                drawn = tf.random.stateless_uniform(tf.shape(logits), draw) < tf.sigmoid(logits)
                loss = tf.nn.sigmoid_cross_entropy_with_logits(tf.cast(drawn, tf.float32), logits)
            else:
                drawn = tf.random.stateless_categorical(logits, 1, draw)[:, 0]
                loss = tf.nn.sparse_softmax_cross_entropy_with_logits(drawn, logits)
        gradients = tape.gradient(loss, variables)
        return {name: tf.square(tf.convert_to_tensor(gradients[name])) for name in variables}

    squares = traced(squared_gradients, [BATCH_SIGNATURE, tf.TensorSpec([2], tf.int64)])
    totals = {name: np.zeros(variable.shape, np.float32) for name, variable in variables.items()}
    with progress("Weighing the earlier task", len(sequences), " posts") as bar:
        for number, ids in enumerate(sequences):
            for name, square in squares(pack([ids]), np.array([seed, number])).items():
                totals[name] += square.numpy()
            bar.update()
    return {name: total / len(sequences) for name, total in totals.items()}


class Consolidation:
    def __init__(self, variables: Mapping[str, Any], fisher: Arrays, strength: float) -> None:
        """Anchors the variables in `fisher` at their present values. Use the strategy's scope."""
        self._springs = {
            name: (
                tf.Variable(strength * fisher[name], trainable=False),
                tf.Variable(variables[name].numpy(), trainable=False),
            )
            for name in variables
            if name in fisher
        }

    def gradient(self, name: str, variable: Any) -> Any:
        if name not in self._springs:
            return 0.0
        stiffness, anchor = self._springs[name]
        return stiffness * (variable - anchor)
