"""Kim's (2014) two-channel convolutional network."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from core_tf import weights
from core_tf.network import Dropout, Network, make_room
from core_tf.packing import EMPTY, PackedBatch
from core_tf.runtime import keras, tf

_FROZEN, _TUNED = "frozen_embeddings", "tuned_embeddings"
_EMBEDDING_BOUND = 0.25
_FILTER_BOUND = 0.01
_VALUES_PER_PASS = 1 << 26  # This many tokens times values in a token's windows take about 2 GB.


@dataclasses.dataclass(frozen=True)
class CnnConfig:
    vocab_size: int
    embedding_size: int
    num_labels: int
    filter_widths: tuple[int, ...] = (3, 4, 5)
    maps_per_width: int = 100
    dropout: float = 0.5
    max_norm: float = 3.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "filter_widths", tuple(self.filter_widths))  # JSON gives a list.


class KimCNN(Network):
    def __init__(
        self, config: CnnConfig, embeddings: np.ndarray | None = None, seed: int = 0
    ) -> None:
        """Both channels start from `embeddings`, `[vocab_size, embedding_size]`, or at random."""
        make_room(2 * config.vocab_size * config.embedding_size)
        self.config = config
        self._variables: dict[str, Any] = {}
        self._channels = [
            keras.layers.Embedding(config.vocab_size, config.embedding_size, "zeros", name=name)
            for name in (_FROZEN, _TUNED)
        ]
        self._filters = [
            keras.layers.Conv1D(
                config.maps_per_width,
                width,
                padding="causal",
                kernel_initializer="zeros",
                name=f"filters_{width}",
            )
            for width in config.filter_widths
        ]
        self._output = keras.layers.Dense(
            config.num_labels, kernel_initializer="zeros", name="output"
        )
        for channel in self._channels:
            self._build(channel, [None, None], "embeddings")
        for filters in self._filters:
            self._build(filters, [None, None, 2 * config.embedding_size], "kernel", "bias")
        maps = len(self._filters) * config.maps_per_width
        self._build(self._output, [None, maps], "kernel", "bias")
        self._initialise(embeddings, np.random.default_rng(seed))

    @classmethod
    def from_description(cls, saved: Mapping[str, Any]) -> "KimCNN":
        return cls(CnnConfig(**saved))

    @property
    def description(self) -> dict[str, Any]:
        return dataclasses.asdict(self.config)

    @property
    def named_variables(self) -> Mapping[str, Any]:
        return self._variables

    @property
    def named_trainable(self) -> Mapping[str, Any]:
        return {
            name: value for name, value in self._variables.items() if not name.startswith(_FROZEN)
        }

    @property
    def tokens_per_pass(self) -> int:
        config = self.config
        return _VALUES_PER_PASS // (2 * config.embedding_size * max(config.filter_widths))

    def logits(self, batch: PackedBatch, dropout: Dropout, dtype: Any = tf.float32) -> Any:
        """Returns the logits, always in float32: the network is too small to gain by `dtype`."""
        token_ids, posts = _space_out(batch, gap=max(self.config.filter_widths))
        words = tf.concat([channel(token_ids) for channel in self._channels], axis=2)
        words *= tf.cast(token_ids != 0, tf.float32)[..., None]
        maps = tf.concat([filters(words) for filters in self._filters], axis=2)
        # The ReLU gives the same after the maximum as before it, and makes empty slots 0.
        peaks = tf.nn.relu(tf.math.unsorted_segment_max(maps, posts, tf.size(batch.starts)))
        return self._output(dropout(peaks, self.config.dropout))

    def constrain(self) -> None:
        kernel = self._output.kernel
        kernel.assign(tf.clip_by_norm(tf.identity(kernel), self.config.max_norm, axes=[0]))

    def _build(self, layer: Any, input_shape: list[int | None], *parts: str) -> None:
        with tf.name_scope(layer.name):
            layer.build(tf.TensorShape(input_shape))
        self._variables |= {f"{layer.name}/{part}": getattr(layer, part) for part in parts}

    def _initialise(self, embeddings: np.ndarray | None, random: np.random.Generator) -> None:
        values = weights.snapshot(self._variables)

        def draw(name: str, bound: float) -> np.ndarray:
            return random.uniform(-bound, bound, values[name].shape).astype(np.float32)

        for filters in self._filters:
            values[f"{filters.name}/kernel"] = draw(f"{filters.name}/kernel", _FILTER_BOUND)
        values["output/kernel"] = draw("output/kernel", 1 / math.sqrt(len(values["output/kernel"])))
        if embeddings is None:
            embeddings = draw(f"{_TUNED}/embeddings", _EMBEDDING_BOUND)
        for channel in self._channels:
            values[f"{channel.name}/embeddings"] = embeddings.astype(np.float32)
        weights.assign(self._variables, values, "the word vectors")


def _space_out(batch: PackedBatch, gap: int) -> tuple[Any, Any]:
    """Puts `gap` padding tokens after each post, so that no filter sees two posts at once.

    Returns the token ids, and the post (row * slots + slot) that each column belongs to. Every
    post gets a window of padding alone, so the further padding at a row's end changes no maximum.
    """
    rows, width = tf.unstack(tf.shape(batch.token_ids))
    slots = tf.shape(batch.starts)[1]
    new_width = width + gap * slots
    row = tf.range(rows)[:, None]
    # Padding may land on a word. It is 0, and what lands together is added up.
    places = row * new_width + tf.range(width) + gap * tf.maximum(batch.slots, 0)
    token_ids = tf.scatter_nd(places[..., None], batch.token_ids, [rows * new_width])
    starts = tf.where(batch.examples == EMPTY, new_width, batch.starts + gap * tf.range(slots))
    begun = tf.cast(starts[:, None, 1:] <= tf.range(new_width)[:, None], tf.int32)
    return tf.reshape(token_ids, [rows, new_width]), row * slots + tf.reduce_sum(begun, axis=2)
