"""The predictor of every neural model."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from core_tf import weights
from core_tf.errors import UserError
from core_tf.network import Network
from core_tf.scoring import Scorer
from core_tf.tokenizer import Tokenizer
from offenselab.data import LabelScheme
from offenselab.models import families, windows
from offenselab.models.predictor import Description, to_probabilities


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
        tokenizer = families.tokenizer_class(family).load(folder)
        arrays = weights.read_arrays(folder / families.WEIGHTS_FILE)
        network = _rebuild(family, saved["network"])
        weights.assign(network.variables, arrays, folder / families.WEIGHTS_FILE)
        return cls(labels, family, tokenizer, network, saved["max_seq_length"], saved["long_posts"])

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        first, last = self.tokenizer.cls_id, self.tokenizer.sep_id
        posts = [
            windows.cut(ids, self.max_seq_length - 2, self.long_posts)
            for ids in self.tokenizer.encode(texts)
        ]
        logits = self._scorer([[first, *window, last] for post in posts for window in post])
        if not np.isfinite(logits).all():
            raise UserError(
                "The model's outputs are not finite. Train it with a lower --learning_rate."
            )
        ends = np.cumsum([len(post) for post in posts])
        by_post = np.split(to_probabilities(logits, self.labels), ends[:-1])
        return np.stack([windows.combine(post, self.labels) for post in by_post])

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
        from baselines import CnnConfig, KimCNN

        return KimCNN(CnnConfig(**saved))

    from core_tf.classifier import EncoderClassifier, HeadConfig
    from core_tf.config import EncoderConfig

    return EncoderClassifier(EncoderConfig(**saved["encoder"]), HeadConfig(**saved["head"]))
