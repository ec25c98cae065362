"""The Keras model that ALBERT, ERNIE and BERT share: a Model Garden encoder under a head."""

import dataclasses
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from core_tf import four_bits, garden
from core_tf.config import PROJECTED_POSITIONS, EncoderConfig, HeadConfig
from core_tf.family import EncoderFamily
from core_tf.network import Dropout, Network, make_room
from core_tf.packed_encoder import PackedEncoder
from core_tf.packing import EMPTY, PackedBatch
from core_tf.runtime import keras, tf
from core_tf.weights import WORD_TABLE, Pretrained, assign, layout

_INITIAL_STDDEV = 0.02
_EXIT_WIDTH = 64
_EXIT_START = -6.0  # Pooling adds up the odds of a post's tokens, so each must start out low.
_EXIT_BOUND = 60.0  # Within it, the exponential of a logit and its sum over a post stay finite.


class EncoderClassifier(keras.Model, Network):
    """A Keras model from `{"input_ids", "input_mask"}` to logits, `[posts, labels]`.

    Both inputs are integers of shape `[posts, length]`, and the mask is 0 on padding. Our own
    training loop calls `logits` instead, which is the same pass with several posts to a row.
    """

    def __init__(
        self, config: EncoderConfig, head: HeadConfig, seed: int = 0, *, blank: bool = False
    ) -> None:
        """Builds a random encoder, or one of zeros if `blank`. `seed` decides the head."""
        super().__init__(dtype="float32")
        make_room(sum(map(math.prod, layout(config).values())))
        self.config = config
        self.head = head
        self.encoder = garden.build_encoder(config, blank=blank)
        self.encoder.get_layer("word_embeddings").trainable = not config.frozen_words
        self.encoder.get_layer("pooler_transform").trainable = head.reads_pooler
        self.head_variables = {
            name: tf.Variable(value, dtype=tf.float32, name=name)
            for name, value in _initial_head(config, head, np.random.default_rng(seed)).items()
        }
        self.built = True

    @classmethod
    def family_of(cls, source: str | Path) -> EncoderFamily:
        """Returns the family that reads `source`. Each model package answers for its own."""
        raise NotImplementedError

    @classmethod
    def from_preset(
        cls, name: str | Path, num_labels: int = 2, num_layers: int | None = None, seed: int = 0
    ) -> "EncoderClassifier":
        """Returns a pretrained encoder under a new head.

        Args:
            name: A preset, a hub id or a folder.
            num_labels: The number of logits for each post.
            num_layers: Keeps only so many of the first layers.
            seed: Decides the head's first weights.
        """
        family = cls.family_of(name)
        preset = family.preset_of(name)
        head = HeadConfig(num_labels, preset.tuned.get("head", "pooled") if preset else "pooled")
        return cls.from_pretrained(family.load_pretrained(name).with_layers(num_layers), head, seed)

    @classmethod
    def from_pretrained(
        cls, pretrained: Pretrained, head: HeadConfig, seed: int = 0
    ) -> "EncoderClassifier":
        """Puts a new head on an encoder that is already loaded."""
        config = pretrained.config
        # Another number of attention heads cuts the same matrices at other places.
        arrays = {name: pretrained.weights[name].reshape(s) for name, s in layout(config).items()}
        if config.frozen_words:
            arrays[WORD_TABLE] = four_bits.decode(*four_bits.encode(arrays[WORD_TABLE]))
        network = cls(config, head, seed, blank=True)
        assign(network.encoder_variables, arrays, "the pretrained weights")
        return network

    @classmethod
    def from_description(cls, saved: Mapping[str, Any], blank: bool = True) -> "EncoderClassifier":
        return cls(EncoderConfig(**saved["encoder"]), HeadConfig(**saved["head"]), blank=blank)

    @property
    def description(self) -> dict[str, Any]:
        return {"encoder": dataclasses.asdict(self.config), "head": dataclasses.asdict(self.head)}

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "EncoderClassifier":
        return cls.from_description(config, blank=False)

    def get_config(self) -> dict[str, Any]:
        return self.description

    def call(self, inputs: Mapping[str, Any], training: bool = False) -> Any:
        return self._padded_logits(inputs["input_ids"], inputs["input_mask"], training)

    @tf.autograph.experimental.do_not_convert  # Nothing below branches on a tensor.
    def _padded_logits(self, input_ids: Any, input_mask: Any, training: bool) -> Any:
        """Treats each padded row as a packed row with one post in it."""
        is_token = tf.cast(tf.cast(input_mask, tf.bool), tf.int32)
        positions = is_token * tf.cumsum(is_token, axis=1, exclusive=True)
        limit = self.config.max_positions
        tf.debugging.assert_less(positions, limit, f"A post may have {limit} tokens at most.")
        batch = PackedBatch(
            token_ids=is_token * tf.cast(input_ids, tf.int32),
            positions=positions,
            slots=tf.where(is_token == 1, 0, EMPTY),
            starts=tf.argmax(is_token, axis=1, output_type=tf.int32)[:, None],
            examples=tf.range(tf.shape(is_token)[0])[:, None],
        )
        seed = tf.random.uniform([2], maxval=2**62, dtype=tf.int64) if training else None
        return tf.ensure_shape(self.logits(batch, Dropout(seed)), [None, self.head.num_labels])

    @property
    def encoder_variables(self) -> dict[str, Any]:
        return garden.named_variables(self.encoder)

    @property
    def named_variables(self) -> Mapping[str, Any]:
        return {**self.encoder_variables, **self.head_variables}

    @property
    def named_trainable(self) -> Mapping[str, Any]:
        moved = {id(variable) for variable in self.trainable_weights}
        return {name: each for name, each in self.named_variables.items() if id(each) in moved}

    @property
    def tokens_per_pass(self) -> int:
        return self.config.tokens_per_pass

    def logits(self, batch: PackedBatch, dropout: Dropout, dtype: Any = tf.float32) -> Any:
        return self.logits_with(self.encoder_variables[WORD_TABLE], batch, dropout, dtype)

    def logits_with(self, words: Any, batch: PackedBatch, dropout: Dropout, dtype: Any) -> Any:
        """Returns the logits, with the batch's ids looked up in the table `words`."""
        variables = self.encoder_variables | {WORD_TABLE: words}
        return self._classify(
            PackedEncoder(self.config, variables, batch, dropout, dtype), batch, dropout
        )

    def logits_and_exits(
        self, batch: PackedBatch, dropout: Dropout, dtype: Any
    ) -> tuple[Any, list[Any]]:
        encoder = PackedEncoder(self.config, self.encoder_variables, batch, dropout, dtype)
        logits = self._classify(encoder, batch, dropout)
        return logits, [self._exit(layer, encoder, batch) for layer in self.head.exit_layers]

    def _exit(self, layer: int, encoder: PackedEncoder, batch: PackedBatch) -> Any:
        """Scores each token, and pools by log-sum-exp, so that one rude word among many counts."""
        tokens = tf.cast(encoder.layer_outputs[layer - 1], tf.float32)
        hidden = tf.nn.relu(self._dense(tokens, f"exit_{layer}/hidden"))
        scores = self._dense(hidden, f"exit_{layer}/output")
        odds = tf.exp(tf.clip_by_value(scores, -_EXIT_BOUND, _EXIT_BOUND))
        members = tf.one_hot(batch.slots, tf.shape(batch.starts)[1], axis=1)
        by_row = tf.reshape(odds, [tf.shape(members)[0], -1, self.head.num_labels])
        sums = tf.reshape(tf.matmul(members, by_row), [-1, self.head.num_labels])
        return tf.math.log(tf.maximum(sums, tf.exp(-_EXIT_BOUND)))  # An empty slot sums to 0.

    def _classify(self, encoder: PackedEncoder, batch: PackedBatch, dropout: Dropout) -> Any:
        activate = _gelu if self.head.has_gelu else tf.tanh
        if self.head.reads_pooler:
            features = tf.cast(encoder.pooled_output(), tf.float32)
        elif self.head.reads == "projection_gelu":
            features = _gelu(self._project(tf.cast(encoder.sequence_output(), tf.float32), batch))
        else:
            features = self._average(tf.cast(encoder.sequence_output(), tf.float32), batch)
        for layer in range(self.head.extra_dense_layers):
            features = activate(self._dense(dropout(features, self.head.dropout), f"dense_{layer}"))
        return self._dense(dropout(features, self.head.dropout), "output")

    def _average(self, tokens: Any, batch: PackedBatch) -> Any:
        """Returns the mean of each post's tokens, as `[rows * slots, hidden]`."""
        members = tf.one_hot(batch.slots, tf.shape(batch.starts)[1], axis=1)
        members /= tf.maximum(tf.reduce_sum(members, axis=2, keepdims=True), 1.0)
        if self.head.reads == "projection":
            weights = tf.gather(self.head_variables["head/projection/kernel"], batch.positions)
            members *= weights[:, None, :]
        posts = tf.matmul(members, tokens)
        return tf.reshape(posts, [-1, self.config.hidden_size])

    def _project(self, tokens: Any, batch: PackedBatch) -> Any:
        """Returns each post's weighted sum, as `[rows * slots, hidden]`. Padding adds nothing."""
        members = tf.one_hot(batch.slots, tf.shape(batch.starts)[1], axis=1)
        weights = tf.gather(self.head_variables["head/projection/kernel"], batch.positions)
        posts = tf.reshape(tf.matmul(members, tokens * weights), [-1, self.config.hidden_size])
        return posts + self.head_variables["head/projection/bias"]

    def _dense(self, inputs: Any, name: str) -> Any:
        kernel, bias = (self.head_variables[f"head/{name}/{part}"] for part in ("kernel", "bias"))
        return tf.matmul(inputs, kernel) + bias


def _gelu(inputs: Any) -> Any:
    return tf.nn.gelu(inputs, approximate=True)  # Google's ALBERT uses this approximation.


def _initial_head(
    config: EncoderConfig, head: HeadConfig, random: np.random.Generator
) -> dict[str, np.ndarray]:
    sizes = {f"dense_{layer}": config.hidden_size for layer in range(head.extra_dense_layers)}
    values = {}
    for name, size in (sizes | {"output": head.num_labels}).items():
        values[f"head/{name}/kernel"] = random.normal(
            0, _INITIAL_STDDEV, (config.hidden_size, size)
        )
        values[f"head/{name}/bias"] = np.zeros(size)
    if head.reads == "projection":
        values["head/projection/kernel"] = np.ones(config.max_positions)
    if head.reads == "projection_gelu":
        shape = (PROJECTED_POSITIONS, config.hidden_size)
        values["head/projection/kernel"] = random.normal(0, _INITIAL_STDDEV, shape)
        values["head/projection/bias"] = np.zeros(config.hidden_size)
    for layer in head.exit_layers:
        name = f"head/exit_{layer}"
        shapes = {
            "hidden": (config.hidden_size, _EXIT_WIDTH),
            "output": (_EXIT_WIDTH, head.num_labels),
        }
        for part, shape in shapes.items():
            values[f"{name}/{part}/kernel"] = random.normal(0, shape[0] ** -0.5, shape)
        values[f"{name}/hidden/bias"] = np.zeros(_EXIT_WIDTH)
        values[f"{name}/output/bias"] = np.full(head.num_labels, _EXIT_START)
    return values
