"""Finds the parts of a tree of predictors, such as its networks and their calibration."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from offenselab_lite.bases import BASE, WithBase
from offenselab_lite.decisions import Ruled
from offenselab_lite.linear.model import LinearPredictor
from offenselab_lite.matched import Matched
from offenselab_lite.networks import ExportedNetwork
from offenselab_lite.pairs import Blended, Cascade
from offenselab_lite.passages import ByPassages
from offenselab_lite.predictor import (
    Averaged,
    Calibrated,
    Cleaned,
    Grouped,
    Predictor,
    Shifted,
    Windowed,
    member_folder,
)
from offenselab_lite.second_opinion import SecondOpinion
from offenselab_lite.tokenizers.word_pieces import WordPieceTokenizer

if TYPE_CHECKING:
    from offenselab.models.neural import NetworkPredictor


@dataclasses.dataclass(frozen=True)
class PlacedNetwork:
    """A network in a tree. Its own wrappers turn each logit `x` into `scale * x + biases`."""

    predictor: "NetworkPredictor"
    place: Path  # Its files are in this subfolder of the model's folder.
    scale: np.ndarray
    biases: np.ndarray
    profile: str  # It cleans the posts that the network reads.


@dataclasses.dataclass
class Parts:
    every: list[Predictor] = dataclasses.field(default_factory=list)  # The outermost comes first.
    networks: list[PlacedNetwork] = dataclasses.field(default_factory=list)
    bases: dict[Path, Predictor] = dataclasses.field(default_factory=dict)  # Graphs, by place.
    has_linear: bool = False
    has_second_opinion: bool = False  # That of a base counts too.
    # Its linear features and a second opinion's tokenizer need these.
    libraries: set[str] = dataclasses.field(default_factory=set)

    @property
    def is_onnx(self) -> bool:
        return any(isinstance(network.predictor, ExportedNetwork) for network in self.networks)


def parts_of(whole: Predictor) -> Parts:
    parts = Parts()

    def visit_anew(part: Predictor, place: Path, profile: str) -> None:
        zeros = np.zeros(len(part.labels.names))
        visit(part, place, profile, zeros + 1, zeros)

    def visit(
        part: Predictor, place: Path, profile: str, scale: np.ndarray, biases: np.ndarray
    ) -> None:
        parts.every.append(part)
        match part:
            case Cleaned():
                visit(part.inner, place, part.profile, scale, biases)
            case ByPassages(english=SecondOpinion()):
                parts.has_second_opinion = True
                parts.libraries.add(WordPieceTokenizer.library)
                visit(part.inner, place, profile, scale, biases)
            case ByPassages() | Ruled() | Windowed():
                visit(part.inner, place, profile, scale, biases)
            case WithBase():
                visit(part.inner, place, profile, scale, biases)
                of_base = parts_of(part.base.predictor)
                parts.bases[place / BASE] = of_base.networks[0].predictor
                parts.has_linear |= of_base.has_linear
                parts.has_second_opinion |= of_base.has_second_opinion
                parts.libraries |= of_base.libraries
            case Shifted():
                visit(part.inner, place, profile, scale, biases + scale * np.array(part.offsets))
            case Calibrated():
                biases = biases + scale * np.array(part.biases)
                visit(part.inner, place, profile, scale * part.scale, biases)
            case Blended() | Cascade():
                parts.has_linear = True
                visit_anew(part.inner, place, profile)
            case Grouped() | Matched():
                visit_anew(part.inner, place, profile)
            case Averaged():
                for index, member in enumerate(part.members):
                    visit_anew(member, member_folder(place, index), profile)
            case LinearPredictor():
                parts.has_linear = True
                parts.libraries.update(part.model.libraries)
            case _:
                network = cast("NetworkPredictor", part)
                parts.networks.append(PlacedNetwork(network, place, scale, biases, profile))

    visit_anew(whole, Path(), "none")
    return parts
