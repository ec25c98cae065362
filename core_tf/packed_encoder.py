"""The encoder's forward pass over packed rows, on the Model Garden encoder's own variables.

Tokens stay one flat `[rows * width, hidden]` matrix outside attention, so each dense layer is a
single plain matrix product, which is what oneDNN does fastest.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

from core_tf.config import EncoderConfig
from core_tf.network import Dropout
from core_tf.packing import PackedBatch
from core_tf.runtime import tf
from core_tf.weights import flat_shape

_MASKED = -1e9


class PackedEncoder:
    """One forward pass. It gives each post the output that the padded encoder would."""

    def __init__(
        self,
        config: EncoderConfig,
        variables: Mapping[str, Any],
        batch: PackedBatch,
        dropout: Dropout,
        dtype: Any,
    ) -> None:
        self._config = config
        self._variables = variables
        self._batch = batch
        self._dropout = dropout
        self._product_dtype = dtype
        # bfloat16 has too few digits for the activations, and they gain no speed from it.
        self._dtype = tf.float32 if dtype == tf.bfloat16 else dtype
        self._rows, self._width = tf.unstack(tf.shape(batch.token_ids))
        self._weights: dict[str, Any] = {}
        self.layer_outputs: list[Any] = []  # Each is `[rows * width, hidden]`, once it has run.

    def sequence_output(self) -> Any:
        """Returns the last layer's output, as `[rows, width, hidden]`."""
        tokens = self._run(self._config.num_layers)
        return tf.reshape(tokens, [self._rows, self._width, self._config.hidden_size])

    def pooled_output(self) -> Any:
        """Returns `[rows * slots, hidden]`. It computes the last layer for `[CLS]` alone."""
        last = self._config.num_layers - 1
        tokens = self._run(last)
        starts = self._batch.starts + self._width * tf.range(self._rows)[:, None]
        firsts = tf.gather(tokens, tf.reshape(starts, [-1]))
        mask = self._mask(tf.range(tf.shape(starts)[1])[None, :])
        pooled = self._dense(self._block(last, firsts, tokens, mask), "pooler_transform")
        return _ACTIVATIONS[self._config.pooler_activation](pooled)

    def transform(self, tokens: Any, dense: str, activation: str, norm: str) -> Any:
        """Passes `[tokens, hidden]` through the dense layer and the LayerNorm of these names."""
        return self._norm(_ACTIVATIONS[activation](self._dense(tokens, dense)), norm)

    def _run(self, num_layers: int) -> Any:
        tokens = self._embed()
        mask = self._mask(self._batch.slots)
        for layer in range(num_layers):
            tokens = self._block(layer, tokens, tokens, mask)
            self.layer_outputs.append(tokens)
        return tokens

    def _embed(self) -> Any:
        def look_up(table: str, ids: Any) -> Any:
            return tf.gather(self._variables[f"{table}/embeddings"], tf.reshape(ids, [-1]))

        tokens = (
            look_up("word_embeddings", self._batch.token_ids)
            + look_up("position_embedding", self._batch.positions)
            + look_up("type_embeddings", [0])  # A post is one segment.
        )
        tokens = self._dropout(self._norm(tokens, "embeddings/layer_norm"), self._config.dropout)
        if self._config.has_projection:
            tokens = self._dense(tokens, "embedding_projection")
        return tokens

    def _mask(self, query_slots: Any) -> Any:
        """Returns an additive mask, `[rows, 1, queries, width]`, that hides the other posts."""
        same_post = query_slots[:, None, :, None] == self._batch.slots[:, None, None, :]
        return tf.where(same_post, 0.0, _MASKED)

    def _block(self, layer: int, queries: Any, tokens: Any, mask: Any) -> Any:
        block, rate = self._config.block_name(layer), self._config.dropout
        attended = self._dropout(
            self._attend(f"{block}/self_attention", queries, tokens, mask), rate
        )
        hidden = self._norm(queries + attended, f"{block}/self_attention_layer_norm")
        inner = _ACTIVATIONS[self._config.activation](self._dense(hidden, f"{block}/intermediate"))
        output = self._dropout(self._dense(inner, f"{block}/output"), rate)
        return self._norm(hidden + output, f"{block}/output_layer_norm")

    def _attend(self, name: str, queries: Any, tokens: Any, mask: Any) -> Any:
        heads, hidden = self._config.num_heads, self._config.hidden_size

        def by_head(flat: Any) -> Any:
            split = tf.reshape(flat, [self._rows, -1, heads, hidden // heads])
            return tf.transpose(split, [0, 2, 1, 3])

        query = by_head(self._dense(queries, f"{name}/query") * (hidden // heads) ** -0.5)
        key = by_head(self._dense(tokens, f"{name}/key"))
        value = by_head(self._dense(tokens, f"{name}/value"))
        scores = tf.cast(tf.matmul(query, key, transpose_b=True), tf.float32)
        shares = tf.cast(tf.nn.softmax(scores + mask), self._dtype)
        context = tf.matmul(self._dropout(shares, self._config.attention_dropout), value)
        merged = tf.reshape(tf.transpose(context, [0, 2, 1, 3]), [-1, hidden])
        return self._dense(merged, f"{name}/attention_output")

    def _dense(self, inputs: Any, name: str) -> Any:
        kernel = self._weight(f"{name}/kernel", self._product_dtype)
        product = tf.cast(tf.matmul(tf.cast(inputs, kernel.dtype), kernel), self._dtype)
        return tf.nn.bias_add(product, self._weight(f"{name}/bias", self._dtype))

    def _norm(self, inputs: Any, name: str) -> Any:
        inputs = tf.cast(inputs, tf.float32)
        centred = inputs - tf.reduce_mean(inputs, axis=-1, keepdims=True)
        variance = tf.reduce_mean(tf.square(centred), axis=-1, keepdims=True)
        scaled = centred * tf.math.rsqrt(variance + self._config.layer_norm_epsilon)
        outputs = scaled * self._variables[f"{name}/gamma"] + self._variables[f"{name}/beta"]
        return tf.cast(outputs, self._dtype)

    def _weight(self, name: str, dtype: Any) -> Any:
        """Returns a kernel or bias as a plain matrix or vector, and prepares each only once."""
        if name not in self._weights:
            variable = self._variables[name]
            flat = tf.reshape(variable, flat_shape(name, tuple(variable.shape)))
            self._weights[name] = tf.cast(flat, dtype)
        else:
            self._weights[name] = _used_again(self._weights[name])
        return self._weights[name]


@tf.custom_gradient
def _used_again(weight: Any) -> tuple[Any, Callable[[Any], Any]]:
    """Makes a shared weight's gradient a running sum, where TensorFlow would keep every layer's.

    The graph optimizer would merge the sums into one again, but cannot see through `ensure_shape`.
    """
    return weight, lambda upstream: tf.ensure_shape(upstream, weight.shape)


@tf.custom_gradient
def _gelu_tanh(x: Any) -> tuple[Any, Callable[[Any], Any]]:
    """Computes GELU with half the operations of `tf.nn.gelu` and its gradient, and less memory.

    It rests on (1 + tanh(z / 2)) / 2 = sigmoid(z).
    """
    linear, cubic = math.sqrt(8 / math.pi), math.sqrt(8 / math.pi) * 0.044715
    # ALBERT's activations pass 100, whose cube overflows float16. Beyond 10 the gate is flat.
    near = tf.clip_by_value(x, -10, 10) if x.dtype == tf.float16 else x
    square = tf.square(near)
    gate = tf.sigmoid(near * (linear + cubic * square))

    def gradient(upstream: Any) -> Any:
        slope = tf.raw_ops.SigmoidGrad(y=gate, dy=near * (linear + 3 * cubic * square))
        return upstream * (gate + slope)

    return x * gate, gradient


_ACTIVATIONS: dict[str, Callable[[Any], Any]] = {
    "gelu": tf.nn.gelu,
    "gelu_tanh": _gelu_tanh,
    "relu": tf.nn.relu,
    "silu": tf.nn.silu,
    "tanh": tf.tanh,
}
