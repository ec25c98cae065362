"""What a family of models declares. Nothing here starts TensorFlow."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from core_tf.config import EncoderConfig, HeadConfig
from core_tf.credit import Credit
from core_tf.pretrained import Pretrained
from offenselab_lite.predictor import Description
from offenselab_lite.tokenizers.protocol import Tokenizer

if TYPE_CHECKING:
    from core_tf.network import Network


@dataclasses.dataclass(frozen=True)
class Preset:
    """One value of `--model`."""

    description: str
    builds_on: Credit | None = None
    # The settings in which its tuned recipe differs from that of its architecture.
    tuned: Mapping[str, Any] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Family:
    name: str  # As a saved model records it.
    title: str
    presets: Mapping[str, Preset]
    architecture: Literal["linear", "cnn", "transformer"]  # Decides which kind of recipe trains it.


@dataclasses.dataclass(frozen=True, kw_only=True)
class NetworkFamily(Family):
    tokenizer: Any  # The class, with `load(folder)`.
    rebuild: Callable[[Description], "Network"]  # From `Network.description`, without its weights.


def _rebuild_classifier(saved: Description) -> "Network":
    from core_tf.classifier import EncoderClassifier

    config, head = EncoderConfig(**saved["encoder"]), HeadConfig(**saved["head"])
    return EncoderClassifier(config, head, blank=True)


@dataclasses.dataclass(frozen=True, kw_only=True)
class EncoderFamily(NetworkFamily):
    """Its loaders take a preset, a hub id or a path."""

    load_pretrained: Callable[[str], Pretrained]
    load_tokenizer: Callable[[str], Tokenizer]
    sparse_embeddings: bool = False  # Whether to train only the words that the posts use.
    exit_layers: tuple[int, ...] = ()  # The layers that get an exit head, counted from 1.
    architecture: Literal["transformer"] = "transformer"
    rebuild: Callable[[Description], "Network"] = _rebuild_classifier
