"""A pretrained encoder as plain data."""

import dataclasses

from core_tf.config import EncoderConfig
from core_tf.weights import layout
from offenselab_lite.arrays import Arrays
from offenselab_lite.tokenizers.protocol import Tokenizer


@dataclasses.dataclass(frozen=True)
class Pretrained:
    config: EncoderConfig
    tokenizer: Tokenizer
    weights: Arrays  # In the Model Garden's layout.
    revision: str | None = None  # The commit on the hub, if it came from there.

    def with_layers(self, num_layers: int | None) -> "Pretrained":
        config = self.config.with_layers(num_layers)
        weights = {name: self.weights[name] for name in layout(config)}
        return Pretrained(config, self.tokenizer, weights, self.revision)
