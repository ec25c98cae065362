"""The predictor of every neural model."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from baselines import CnnConfig, KimCNN
from core_tf import weights
from core_tf.classifier import EncoderClassifier, HeadConfig
from core_tf.config import EncoderConfig
from core_tf.network import Network
from core_tf.scoring import Scorer
from core_tf.tokenizer import Tokenizer
from offenselab.data import LabelScheme
from offenselab.models import families
from offenselab.models.predictor import Description
from offenselab.models.tokenized import score_posts, tokenizer_class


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
        network = _rebuild(family, saved["network"])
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
            "network": _describe(self.family, self.network),
            "max_seq_length": self.max_seq_length,
            "long_posts": self.long_posts,
        }


def _describe(family: str, network: Any) -> Description:
    if family == "cnn":
        return dataclasses.asdict(network.config)
    return {"encoder": dataclasses.asdict(network.config), "head": dataclasses.asdict(network.head)}


def _rebuild(family: str, saved: Description) -> Network:
    if family == "cnn":
        return KimCNN(CnnConfig(**saved))
    return EncoderClassifier(EncoderConfig(**saved["encoder"]), HeadConfig(**saved["head"]))
