"""Opens a saved model, with TensorFlow plugged in for the networks that need it."""

from pathlib import Path
from typing import Any

from offenselab_lite import store
from offenselab_lite.labels import LabelScheme
from offenselab_lite.predictor import Description, Predictor


def load(path: Path) -> tuple[Predictor, dict[str, Any]]:
    """The predictor and the manifest of a model's folder, or of the run that holds one."""
    return store.load(path, _load_network)


def _load_network(folder: Path, saved: Description, labels: LabelScheme) -> Predictor:
    from offenselab.models.neural import NetworkPredictor

    return NetworkPredictor.load(folder, saved, labels)
