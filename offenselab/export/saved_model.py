"""A network as a SavedModel of core TensorFlow operations."""

from pathlib import Path
from typing import Any

from core_tf.network import Dropout
from core_tf.packing import EMPTY, PackedBatch
from core_tf.runtime import quietly, tf
from offenselab.models.parts import PlacedNetwork

_INPUTS = [tf.TensorSpec([None, None], tf.int32, name) for name in ("input_ids", "input_mask")]


def write_saved_model(placed: PlacedNetwork, folder: Path) -> None:
    predictor = placed.predictor
    link = tf.sigmoid if predictor.labels.multi_label else tf.nn.softmax

    def serve(input_ids: Any, input_mask: Any) -> dict[str, Any]:
        batch = _one_post_a_row(input_ids, input_mask, predictor.max_seq_length)
        logits = predictor.network.logits(batch, Dropout())[: tf.shape(input_ids)[0]]
        logits = tf.ensure_shape(logits, [None, len(predictor.labels.names)])
        return {"probabilities": link(logits * placed.scale + placed.biases), "logits": logits}

    # The variables without their Keras layers, which would take Keras and the Model Garden to load.
    root = tf.Module()
    root.weights = list(predictor.network.named_variables.values())
    signature = tf.function(serve, input_signature=_INPUTS, autograph=False)
    with quietly():  # Under absl, saving reports on its inner workings.
        tf.saved_model.save(root, str(folder), {"serving_default": signature})


def _one_post_a_row(input_ids: Any, input_mask: Any, max_seq_length: int) -> PackedBatch:
    """Drops the padding, on either side, and cuts a long row before its closing id."""
    same_shape = tf.debugging.assert_equal(
        tf.shape(input_ids), tf.shape(input_mask), "input_ids and input_mask differ in shape."
    )
    with tf.control_dependencies([same_shape]):
        is_token = input_mask != 0
    counts = tf.cumsum(tf.cast(is_token, tf.int32), axis=1)
    kept = tf.where(is_token & ((counts < max_seq_length) | (counts == counts[:, -1:])))
    columns = tf.minimum(tf.gather_nd(counts, kept), max_seq_length) - 1
    places = tf.stack([tf.cast(kept[:, 0], tf.int32), columns], axis=1)
    # The network needs a row and a column, even if the request has none.
    rows, width = tf.maximum(tf.shape(input_ids)[0], 1), tf.maximum(tf.reduce_max(columns), 0) + 1
    filled = tf.scatter_nd(places, tf.ones_like(columns), [rows, width])
    return PackedBatch(
        token_ids=tf.scatter_nd(places, tf.gather_nd(input_ids, kept), [rows, width]),
        positions=filled * tf.range(width),
        slots=tf.where(filled == 1, 0, EMPTY),
        starts=tf.zeros([rows, 1], tf.int32),
        examples=tf.range(rows)[:, None],
    )
