"""A saved network as an ONNX graph, in a precision of choice. It needs no TensorFlow."""

from pathlib import Path

from offenselab.export.onnx.cnn import cnn_logits
from offenselab.export.onnx.encoder import encoder_logits
from offenselab.export.onnx.graph import Graph
from offenselab.export.onnx.layers import Layers, Precision
from offenselab.models.catalog import FAMILIES
from offenselab.models.stored_weights import read_weights
from offenselab_lite.labels import LabelScheme
from offenselab_lite.networks import ExportedNetwork
from offenselab_lite.onnx_engine import OnnxEngine
from offenselab_lite.predictor import Description
from offenselab_lite.tokenizers.saved import load_tokenizer


def convert(
    folder: Path, saved: Description, labels: LabelScheme, precision: Precision
) -> ExportedNetwork:
    graph = Graph()
    layers = Layers(graph, read_weights(folder, saved), precision)
    if FAMILIES[saved["family"]].architecture == "cnn":
        logits = cnn_logits(graph, layers, saved["network"])
    else:
        logits = encoder_logits(graph, layers, saved["network"], labels)
    engine = OnnxEngine(graph.finished(logits, len(labels.names)).SerializeToString(), graph.table)
    return ExportedNetwork(labels, load_tokenizer(folder), engine, saved)
