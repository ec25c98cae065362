"""Opens a saved model, with TensorFlow plugged in for the networks that need it."""

from pathlib import Path
from typing import Any

from offenselab.models import served
from offenselab.models.stored_weights import WEIGHTS_FILE
from offenselab_lite import store
from offenselab_lite.labels import LabelScheme
from offenselab_lite.predictor import Description, Predictor


def load(path: Path) -> tuple[Predictor, dict[str, Any]]:
    """Returns the predictor and the manifest of a model's folder, a run or an export."""
    return store.load(path, _load_network)


def load_trainable(folder: Path, saved: Description, labels: LabelScheme) -> Predictor:
    """Loads a network with its variables in TensorFlow, even if it was stored as ONNX."""
    from offenselab.models.neural import NetworkPredictor

    return NetworkPredictor.load(folder, saved, labels)


def _load_network(folder: Path, saved: Description, labels: LabelScheme) -> Predictor:
    load = load_trainable if (folder / WEIGHTS_FILE).is_file() else served.load_network
    return load(folder, saved, labels)
