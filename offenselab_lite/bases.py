"""Keeps a tuned model's base, the model that it was tuned from, whose labels it still gives."""

import dataclasses
from pathlib import Path

from offenselab_lite.pairs import Cascade
from offenselab_lite.predictor import Averaged, Description, Predictor, Wrapper

BASE = "base"  # This names the base in a network's description, and also its folder.
IS_BASE = "is_base"  # This key marks a base's network, which may share the tuned one's graph.


@dataclasses.dataclass(frozen=True)
class Base:
    predictor: Predictor  # It takes raw text, and has its own calibration and rule.
    exit_limit: float | None  # This is None if its posts never exit early.

    def save(self, folder: Path) -> Description:
        folder.mkdir()
        return {
            "labels": dataclasses.asdict(self.predictor.labels),
            "predictor": self.predictor.save(folder),
            "exit_limit": self.exit_limit,
        }


@dataclasses.dataclass(frozen=True)
class WithBase(Wrapper):
    """Carries the base along with the tuned network, whose own answers do not change."""

    base: Base

    def save(self, folder: Path) -> Description:
        return self.inner.save(folder) | {BASE: self.base.save(folder / BASE)}


def base_of(predictor: Predictor) -> Base | None:
    """Returns the base, or None. A cascade has none, since most posts never reach its network."""
    match predictor:
        case WithBase():
            return predictor.base
        case Averaged():
            return next(filter(None, map(base_of, predictor.members)), None)
        case Wrapper() if not isinstance(predictor, Cascade):
            return base_of(predictor.inner)
    return None
