"""Reads a saved network's arrays from its safetensors file or from its ONNX graph."""

from pathlib import Path

import numpy as np

from core_tf import four_bits, weights
from core_tf.config import EncoderConfig
from offenselab_lite.arrays import read_arrays
from offenselab_lite.bases import IS_BASE
from offenselab_lite.errors import UserError
from offenselab_lite.networks import GRAPH_FILE
from offenselab_lite.predictor import Description

WEIGHTS_FILE = "weights.safetensors"
SCALE_SUFFIX = "/scale"  # The constant with this suffix turns a quantized array back into floats.
BASE_PREFIX = "base/"  # In a shared graph, this marks the base's arrays that tuning has changed.


def read_weights(folder: Path, saved: Description) -> dict[str, np.ndarray]:
    if (folder / WEIGHTS_FILE).is_file():
        return read_arrays(folder / WEIGHTS_FILE)
    if not (folder / GRAPH_FILE).is_file():
        raise UserError(f"{folder} is a SavedModel export. Pass the run that made it.")
    arrays = _read_graph(folder / GRAPH_FILE)
    prefixed = [name for name in arrays if name.startswith(BASE_PREFIX)]
    of_base = {name.removeprefix(BASE_PREFIX): arrays.pop(name) for name in prefixed}
    if saved.get(IS_BASE):
        arrays |= of_base
    if encoder := saved["network"].get("encoder"):
        # A graph lacks the pooler if its head does not read it.
        for name, shape in weights.layout(EncoderConfig(**encoder)).items():
            arrays[name] = arrays[name].reshape(shape) if name in arrays else np.zeros(shape, "f")
    return arrays


def _read_graph(path: Path) -> dict[str, np.ndarray]:
    import onnx

    graph = onnx.load(path).graph
    constants = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    return {
        name: _as_floats(array, constants.get(name + SCALE_SUFFIX, np.ones((), np.float32)))
        for name, array in constants.items()
        if "/" in name and not name.endswith(SCALE_SUFFIX)
    }


def _as_floats(array: np.ndarray, scales: np.ndarray) -> np.ndarray:
    return four_bits.decode(array, scales) if array.dtype == np.uint8 else array * scales
