"""The predictor of the linear baselines."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from offenselab_lite.labels import LabelScheme
from offenselab_lite.linear.model import LinearModel
from offenselab_lite.predictor import Description


@dataclasses.dataclass(frozen=True)
class LinearPredictor:
    labels: LabelScheme
    model: LinearModel

    @classmethod
    def load(cls, folder: Path, labels: LabelScheme) -> "LinearPredictor":
        return cls(labels, LinearModel.load(folder))

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        return self.model.predict_proba(texts)

    def save(self, folder: Path) -> Description:
        self.model.save(folder)
        return {"kind": "linear"}
