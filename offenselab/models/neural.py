"""The predictor of every neural model."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from core_tf import weights
from core_tf.network import Network, Scorer
from offenselab.models.catalog import network_family
from offenselab.models.served import full_float32, refuse_if_forked
from offenselab.models.stored_weights import WEIGHTS_FILE, read_weights
from offenselab_lite.arrays import Arrays, write_arrays
from offenselab_lite.labels import LabelScheme
from offenselab_lite.networks import score_posts
from offenselab_lite.predictor import Description
from offenselab_lite.tokenizers import Tokenizer, load_tokenizer


@dataclasses.dataclass
class NetworkPredictor:
    labels: LabelScheme
    family: str
    tokenizer: Tokenizer
    network: Network
    max_seq_length: int
    long_posts: str

    def __post_init__(self) -> None:
        refuse_if_forked()
        self._scorer = Scorer(self.network)

    def __reduce__(self) -> tuple[Any, ...]:
        arrays = weights.snapshot(self.network.named_variables)
        return self._rebuilt, (self._description, self.labels, self.tokenizer, arrays, "a pickle")

    @classmethod
    def load(cls, folder: Path, saved: Description, labels: LabelScheme) -> "NetworkPredictor":
        tokenizer = load_tokenizer(folder)
        return cls._rebuilt(saved, labels, tokenizer, read_weights(folder, saved), folder)

    @classmethod
    def _rebuilt(
        cls,
        saved: Description,
        labels: LabelScheme,
        tokenizer: Tokenizer,
        arrays: Arrays,
        origin: object,
    ) -> "NetworkPredictor":
        refuse_if_forked()
        family = saved["family"]
        network = network_family(family).network_class.from_description(saved["network"])
        weights.assign(network.named_variables, arrays, origin)
        return cls(labels, family, tokenizer, network, saved["max_seq_length"], saved["long_posts"])

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        refuse_if_forked()
        with full_float32:
            return score_posts(
                texts,
                self.tokenizer,
                self._scorer,
                self.labels,
                self.max_seq_length,
                self.long_posts,
            )

    def save(self, folder: Path) -> Description:
        self.tokenizer.save(folder)
        write_arrays(folder / WEIGHTS_FILE, self.network.named_variables)
        return self._description

    @property
    def _description(self) -> Description:
        return {
            "kind": "network",
            "family": self.family,
            "network": self.network.description,
            "max_seq_length": self.max_seq_length,
            "long_posts": self.long_posts,
        }
