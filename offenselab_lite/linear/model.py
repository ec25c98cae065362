"""Scores with a trained linear model, and saves and loads it."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from offenselab_lite import files
from offenselab_lite.arrays import Arrays, read_arrays, write_arrays
from offenselab_lite.errors import UserError, choose
from offenselab_lite.labels import LabelScheme
from offenselab_lite.linear.features import FEATURES
from offenselab_lite.linear.vectors import Weighting, bucket_count, count_terms
from offenselab_lite.predictor import Description, log_sigmoid, softmax

_SETTINGS_FILE = "linear.json"
_ARRAYS_FILE = "linear.safetensors"
LINEAR_FILES = (_SETTINGS_FILE, _ARRAYS_FILE)
_POSTS_AT_ONCE = 2048

_LINKS: Mapping[str, Callable[[np.ndarray], np.ndarray]] = {
    "sigmoid": lambda scores: np.exp(log_sigmoid(scores)),
    "softmax": softmax,
    # The sigmoids are divided by their sum. Logarithms are used because all may be near 0.
    "one_vs_rest": lambda scores: softmax(log_sigmoid(scores)),
}


class LinearModel:
    """A model that `train_linear` or `load` made. It never changes, so threads can share it."""

    def __init__(
        self, features: str, link: str, weighting: Weighting, kernel: np.ndarray, bias: np.ndarray
    ) -> None:
        """`kernel` is `[columns, labels]`, and `link` turns scores into probabilities."""
        self._features, self._link, self._weighting = features, link, weighting
        # The kernel is rounded as in the file, so that saving changes nothing. It is then held as
        # float64, as the vectors are.
        self._kernel = np.ascontiguousarray(kernel, np.float32).astype(np.float64)
        self._bias = bias.astype(np.float32)

    @property
    def libraries(self) -> tuple[str, ...]:
        return self._weighting.features.libraries

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        """Returns `[texts, labels]`. Each row sums to 1, unless the model is multi-label."""
        probabilities = np.empty((len(texts), len(self._bias)))
        for start in range(0, len(texts), _POSTS_AT_ONCE):
            part = slice(start, start + _POSTS_AT_ONCE)
            vectors = self._weighting(count_terms(self._weighting.features, texts[part]))
            probabilities[part] = _LINKS[self._link](vectors.times(self._kernel) + self._bias)
        return probabilities

    def save(self, folder: Path) -> None:
        files.write_json(folder / _SETTINGS_FILE, {"features": self._features, "link": self._link})
        arrays = {
            "buckets": self._weighting.buckets,
            "idf": self._weighting.idf,
            "kernel": self._kernel.astype(np.float32),
            "bias": self._bias,
        }
        write_arrays(folder / _ARRAYS_FILE, arrays)

    @classmethod
    def load(cls, folder: Path) -> "LinearModel":
        path = folder / _SETTINGS_FILE
        settings = files.read_json(path)
        name, link = str(settings.get("features")), str(settings.get("link"))
        features = choose(f"features in {path}:", name, FEATURES)
        choose(f"link in {path}:", link, _LINKS)
        arrays = read_arrays(folder / _ARRAYS_FILE)
        if not _fit_together(arrays, bucket_count(features)):
            raise UserError(
                f"{folder / _ARRAYS_FILE} does not hold a linear model on the features {name!r}. "
                "Copy the model's folder again, or train the model again."
            )
        weighting = Weighting(features, arrays["buckets"], arrays["idf"])
        return cls(name, link, weighting, arrays["kernel"], arrays["bias"])


def _fit_together(arrays: Arrays, bucket_limit: int) -> bool:
    if set(arrays) != {"buckets", "idf", "kernel", "bias"}:
        return False
    buckets, labels = arrays["buckets"], arrays["bias"].size
    return (
        buckets.dtype == np.int32
        and buckets.shape == arrays["idf"].shape == (buckets.size,)
        and arrays["kernel"].shape == (buckets.size, labels)
        and arrays["bias"].shape == (labels,)
        and bool(np.all((buckets >= 0) & (buckets < bucket_limit)))
        and bool(np.all(arrays["idf"] > 0))
        and all(np.isfinite(array).all() for array in arrays.values())
    )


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
