"""Trains only those rows of a large vocabulary that the training posts use.

The table is half of MiniLM and two thirds of XLM-RoBERTa. The optimizer would go over all of it,
and keep three more copies, for a few thousand rows with a gradient. The result is that of dense
updates, but that the other rows are spared weight decay, and LAMB scales by the norm of these.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from core_tf.classifier import EncoderClassifier
from core_tf.network import Dropout, Network
from core_tf.packing import PackedBatch
from core_tf.runtime import tf
from core_tf.weights import WORD_TABLE


class SparseEmbeddings(Network):
    def __init__(self, whole: EncoderClassifier, ids: np.ndarray) -> None:
        self._whole, self._ids = whole, ids
        self._table = whole.named_variables[WORD_TABLE]
        self._rows = tf.Variable(tf.gather(self._table, ids), name=WORD_TABLE)
        places = np.full(self._table.shape[0], -1, np.int32)
        places[ids] = np.arange(len(ids))
        self._places = tf.constant(places)

    @property
    def named_variables(self) -> Mapping[str, Any]:
        return {**self._whole.named_variables, WORD_TABLE: self._rows}

    @property
    def named_trainable(self) -> Mapping[str, Any]:
        return {**self._whole.named_trainable, WORD_TABLE: self._rows}

    @property
    def tokens_per_pass(self) -> int:
        return self._whole.tokens_per_pass

    def logits(self, batch: PackedBatch, dropout: Dropout, dtype: Any = tf.float32) -> Any:
        ids = tf.reshape(batch.token_ids, [-1])
        places = tf.gather(self._places, ids)
        trained = tf.gather(self._rows, tf.maximum(places, 0))
        words = tf.where(
            places[:, None] < 0, tf.stop_gradient(tf.gather(self._table, ids)), trained
        )
        in_order = tf.reshape(tf.range(tf.size(ids)), tf.shape(batch.token_ids))
        return self._whole.logits_with(words, batch._replace(token_ids=in_order), dropout, dtype)

    def merged(self) -> EncoderClassifier:
        """Returns the whole network, with the trained rows written into its table."""
        table = self._table.numpy()
        table[self._ids] = self._rows.numpy()
        self._table.assign(table)
        return self._whole
