"""The predictor of the linear baselines."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from baselines.linear_model import LinearModel
from offenselab.data.examples import LabelScheme
from offenselab.models.predictor import Description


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
