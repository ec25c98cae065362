"""The predictor of every neural model."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from core_tf import weights
from core_tf.network import Network
from core_tf.scoring import Scorer
from offenselab.data import LabelScheme
from offenselab.models import families
from offenselab.models.catalog import network_family, tokenizer_class
from offenselab_lite.predictor import Description
from offenselab_lite.tokenized import score_posts
from offenselab_lite.tokenizers.protocol import Tokenizer


@dataclasses.dataclass
class NetworkPredictor:
    labels: LabelScheme
    family: str
    tokenizer: Tokenizer
    network: Network
    max_seq_length: int
    long_posts: str

    def __post_init__(self) -> None:
        self._scorer = Scorer(self.network)

    @classmethod
    def load(cls, folder: Path, saved: Description, labels: LabelScheme) -> "NetworkPredictor":
        family = saved["family"]
        tokenizer = tokenizer_class(family).load(folder)
        arrays = weights.read_arrays(folder / families.WEIGHTS_FILE)
        network = network_family(family).rebuild(saved["network"])
        weights.assign(network.variables, arrays, folder / families.WEIGHTS_FILE)
        return cls(labels, family, tokenizer, network, saved["max_seq_length"], saved["long_posts"])

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        return score_posts(
            texts, self.tokenizer, self._scorer, self.labels, self.max_seq_length, self.long_posts
        )

    def save(self, folder: Path) -> Description:
        self.tokenizer.save(folder)
        weights.write_arrays(folder / families.WEIGHTS_FILE, self.network.variables)
        return {
            "kind": "network",
            "family": self.family,
            "network": self.network.description,
            "max_seq_length": self.max_seq_length,
            "long_posts": self.long_posts,
        }
