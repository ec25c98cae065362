"""Reads and runs a folder of `transformers` as a stock classifier would, without TensorFlow."""

import dataclasses

from core_tf.architectures import ARCHITECTURES
from core_tf.config import HeadConfig
from core_tf.hub import find_weights, read_tensors
from offenselab.export.onnx.encoder import encoder_logits
from offenselab.export.onnx.graph import Graph
from offenselab.export.onnx.layers import Layers
from offenselab.export.onnx.precision import FLOAT32
from offenselab.models import families
from offenselab.models.catalog import MODELS
from offenselab_lite.onnx_engine import OnnxEngine

KERNEL, BIAS = "head/output/kernel", "head/output/bias"


def read(folder):
    return families.load_pretrained(MODELS[families.model_for(str(folder), "")], str(folder))


def output_layer(folder):
    tensors = read_tensors(find_weights(folder))
    name = ARCHITECTURES[read(folder).config.model_type].classifier
    return {KERNEL: tensors[f"{name}.weight"].T, BIAS: tensors[f"{name}.bias"]}


def by_onnx(pretrained, reads, output, posts):
    head = HeadConfig(len(output[BIAS]), reads)
    described = {"encoder": dataclasses.asdict(pretrained.config), "head": dataclasses.asdict(head)}
    graph = Graph()
    logits = encoder_logits(graph, Layers(graph, pretrained.weights | output, FLOAT32), described)
    return OnnxEngine(graph.finished(logits, head.num_labels).SerializeToString())(posts)
