"""An encoder under the head that predicts masked words."""

from collections.abc import Mapping
from typing import Any

from core_tf import word_head
from core_tf.architectures import POOLER
from core_tf.network import Dropout, Trainable, make_room
from core_tf.packed_encoder import PackedEncoder
from core_tf.packing import EMPTY, PackedBatch
from core_tf.runtime import tf
from core_tf.weights import WORD_TABLE, Pretrained


class MaskedWordModel(Trainable):
    def __init__(self, pretrained: Pretrained) -> None:
        make_room(sum(array.size for array in pretrained.weights.values()))
        self._config = pretrained.config
        fixed = (POOLER, WORD_TABLE) if self._config.frozen_words else (POOLER,)
        self._variables = {
            name: tf.Variable(array, not name.startswith(fixed), name=name, dtype=tf.float32)
            for name, array in {**pretrained.weights, **pretrained.word_head}.items()
        }

    @property
    def named_variables(self) -> Mapping[str, Any]:
        return self._variables

    @property
    def tokens_per_pass(self) -> int:
        return self._config.tokens_per_pass

    def _logits(self, batch: PackedBatch, places: Any, dropout: Dropout, dtype: Any) -> Any:
        """Returns `[places, words]`, where a place is a row and a column of the batch."""
        encoder = PackedEncoder(self._config, self._variables, batch, dropout, dtype)
        tokens = tf.gather_nd(encoder.sequence_output(), places)
        hidden = encoder.transform(
            tokens, word_head.DENSE, word_head.activation(self._config), word_head.NORM
        )
        table = self._variables.get(word_head.OWN_TABLE, self._variables[WORD_TABLE])
        products = tf.matmul(tf.cast(hidden, tf.float32), table, transpose_b=True)
        return products + self._variables[word_head.WORD_BIASES]

    def loss(
        self, batch: PackedBatch, targets: Any, weights: Any, dropout: Dropout, dtype: Any
    ) -> Any:
        """Returns the sum of the masked words' losses, each times the weight of its post.

        `targets` is `[posts, positions]`, with the id of each masked word and negative elsewhere.
        """
        posts = tf.gather(batch.examples, tf.maximum(batch.slots, 0), batch_dims=1)
        posts = tf.maximum(posts, 0)
        words = tf.gather_nd(tf.cast(targets, tf.int32), tf.stack([posts, batch.positions], -1))
        places = tf.where((batch.slots != EMPTY) & (words >= 0))
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(
            tf.gather_nd(words, places), self._logits(batch, places, dropout, dtype)
        )
        return tf.reduce_sum(losses * tf.gather(weights, tf.gather_nd(posts, places)))
