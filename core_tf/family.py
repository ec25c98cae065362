"""What a family of models declares. Nothing here starts TensorFlow."""

import dataclasses
import pkgutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

from core_tf.credit import Credit
from core_tf.weights import Pretrained
from offenselab_lite.tokenizers import Tokenizer


@dataclasses.dataclass(frozen=True)
class Preset:
    """One value of `--model`."""

    description: str
    builds_on: Credit | None = None
    hub_id: str | None = None  # An encoder's weights are in this repository of the hub.
    # Its tuned recipe differs from that of its architecture in these settings.
    tuned: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    is_altered: bool = False  # We change what was published, so its hub id is not this preset.


@dataclasses.dataclass(frozen=True, kw_only=True)
class Family:
    name: str  # Saved models record this name, so it must never change.
    title: str
    presets: Mapping[str, Preset]
    # It decides which kind of recipe trains the family.
    architecture: Literal["linear", "cnn", "transformer"]


@dataclasses.dataclass(frozen=True, kw_only=True)
class NetworkFamily(Family):
    network: str  # The class is given as "package:Class", since importing it starts TensorFlow.

    @property
    def network_class(self) -> Any:
        return pkgutil.resolve_name(self.network)


@dataclasses.dataclass(frozen=True, kw_only=True)
class EncoderFamily(NetworkFamily):
    """Pretrained encoders whose files are read alike. The two readers take a hub id or a path."""

    read_pretrained: Callable[[str | Path], Pretrained]
    read_tokenizer: Callable[[str | Path], Tokenizer]
    sparse_embeddings: bool = False  # If True, only the words that the posts use are trained.
    exit_layers: tuple[int, ...] = ()  # These layers, counted from 1, get an exit head.
    architecture: Literal["transformer"] = "transformer"

    def load_pretrained(self, source: str | Path) -> Pretrained:
        """Loads the config, tokenizer and weights of a preset, a hub id or a path."""
        return self.read_pretrained(self._locate(source))

    def load_tokenizer(self, source: str | Path) -> Tokenizer:
        """Loads the tokenizer of a preset, a hub id or a path, and downloads no weights."""
        return self.read_tokenizer(self._locate(source))

    def load_encoder(self, source: str | Path, num_layers: int | None = None) -> Any:
        """Returns the Model Garden's `AlbertEncoder` or `BertEncoder`, with dict outputs.

        Args:
            source: A preset, a hub id or a path.
            num_layers: Keeps only so many of the first layers.
        """
        pretrained = self.load_pretrained(source).with_layers(num_layers)

        # The import comes late, so that a bad source fails before TensorFlow starts.
        from core_tf import garden

        return garden.load_encoder(pretrained)

    def preset_of(self, source: str | Path) -> Preset | None:
        """Returns the preset that has this name, or this hub id at any revision, or None."""
        repository = str(source).partition("@")[0]
        unaltered = (each for each in self.presets.values() if not each.is_altered)
        found = (each for each in unaltered if each.hub_id == repository)
        named = self.presets.get(str(source))
        return named if named and named.hub_id else next(found, None)

    def _locate(self, source: str | Path) -> str | Path:
        preset = self.presets.get(source) if isinstance(source, str) else None
        return preset.hub_id if preset and preset.hub_id else source
