"""A saved network as an ONNX graph, in a precision of choice. It needs no TensorFlow."""

from pathlib import Path

from offenselab.export.onnx.cnn import cnn_logits
from offenselab.export.onnx.encoder import BaseNetwork, encoder_logits
from offenselab.export.onnx.graph import Graph
from offenselab.export.onnx.layers import Layers, Precision
from offenselab.models.catalog import FAMILIES
from offenselab.models.families import innermost
from offenselab.models.stored_weights import read_weights
from offenselab_lite.bases import BASE, IS_BASE
from offenselab_lite.labels import LabelScheme
from offenselab_lite.manifests import labels_of
from offenselab_lite.networks import GRAPH_FILE, ExportedNetwork
from offenselab_lite.onnx_engine import OnnxEngine
from offenselab_lite.predictor import Description
from offenselab_lite.tokenizers import load_tokenizer


def convert(
    folder: Path, saved: Description, labels: LabelScheme, precision: Precision
) -> ExportedNetwork:
    graph = Graph()
    layers = Layers(graph, read_weights(folder, saved), precision)
    base = _base_network(folder, saved[BASE], layers) if BASE in saved else None
    if FAMILIES[saved["family"]].architecture == "cnn":
        logits = cnn_logits(graph, layers, saved["network"])
    else:
        logits = encoder_logits(graph, layers, saved["network"], labels, base)
    model = graph.finished(logits, len(labels.names), len(base.labels.names) if base else 0)
    engine = OnnxEngine(model.SerializeToString(), graph.table)
    return ExportedNetwork(labels, load_tokenizer(folder), engine, saved)


def _base_network(folder: Path, saved: Description, tuned: Layers) -> BaseNetwork:
    """A run keeps its base's graph in a folder of its own, and an export in the one graph."""
    network = innermost(saved)
    place = folder if (folder / GRAPH_FILE).is_file() else folder / BASE
    layers = tuned.of_base(read_weights(place, network | {IS_BASE: True}))
    return BaseNetwork(layers, network["network"], labels_of(saved), saved["exit_limit"])
