"""Kim's CNN, for one post."""

import numpy as np

from offenselab.export.onnx.graph import Graph
from offenselab.export.onnx.layers import Layers
from offenselab_lite.onnx_engine import INPUT
from offenselab_lite.predictor import Description


def cnn_logits(graph: Graph, layers: Layers, described: Description) -> str:
    tables = ("frozen_embeddings/embeddings", "tuned_embeddings/embeddings")
    words = graph.op("Concat", *(layers.look_up(table, INPUT) for table in tables), axis=1)
    is_word = graph.op("Cast", graph.op("Greater", INPUT, np.array(0)), to=1)
    words = graph.op("Mul", graph.op("Transpose", words), is_word)
    words = graph.op("Unsqueeze", words, np.array([0]))
    maps = []
    for width in described["filter_widths"]:
        kernel = graph.op("Transpose", layers.array(f"filters_{width}/kernel"))
        bias = layers.array(f"filters_{width}/bias")
        # As in training, the last window holds padding alone.
        convolved = graph.op("Conv", words, kernel, bias, pads=[width - 1, width])
        maps.append(graph.op("ReduceMax", convolved, axes=[2], keepdims=0))
    return layers.dense(graph.op("Relu", graph.op("Concat", *maps, axis=1)), "output")
