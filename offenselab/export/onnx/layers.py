"""A network's arrays as the constants and products of a graph, in float32 or int8."""

import dataclasses

import numpy as np
from onnx import TensorProto

from core_tf import four_bits
from core_tf.weights import flat_shape
from offenselab.export.onnx.graph import Graph
from offenselab.models.stored_weights import BASE_PREFIX, SCALE_SUFFIX
from offenselab_lite.arrays import Arrays


@dataclasses.dataclass(frozen=True)
class Precision:
    description: str
    int8: tuple[str, ...] = ()  # How the names of the layers that are stored in int8 end.
    by_token: tuple[str, ...] = ()  # Of those, the ones whose input gets a scale for each token.


class Layers:
    """Each constant keeps its array's name, so that training can start from the graph."""

    def __init__(self, graph: Graph, arrays: Arrays, precision: Precision) -> None:
        self._graph, self._arrays, self._precision = graph, arrays, precision
        self.renamed: dict[str, str] = {}

    def of_base(self, arrays: Arrays) -> "Layers":
        """Returns a base's layers in the same graph. Only arrays that differ are stored again."""
        base = Layers(self._graph, arrays, self._precision)
        for name, array in arrays.items():
            if name not in self._arrays or not np.array_equal(array, self._arrays[name]):
                base.renamed[name] = BASE_PREFIX + name
        return base

    def array(self, name: str) -> str:
        return self._graph.constant(self.renamed.get(name, name), self._flat(name))

    def keep(self, prefix: str) -> None:
        """Stores the arrays whose names start so, whether or not a node reads them."""
        for name in self._arrays:
            if name.startswith(prefix):
                self.array(name)

    def look_up(self, name: str, ids: str) -> str:
        graph = self._graph
        if not name.endswith(self._precision.int8):
            return graph.op("Gather", self.array(name), ids)
        table = self._flat(name)
        steps = np.abs(table).max(axis=1, keepdims=True) / 127
        rows, scales = (graph.op("Gather", each, ids) for each in self._int8(name, table, steps))
        return graph.op("Mul", graph.op("Cast", rows, to=TensorProto.FLOAT), scales)

    def look_up_frozen(self, name: str, ids: str) -> str:
        """A frozen table was rounded to 4 bits before training, so this is exact."""
        graph, names = self._graph, (name, name + SCALE_SUFFIX)
        graph.keep_in_table(dict(zip(names, four_bits.encode(self._arrays[name]), strict=True)))
        codes, scales = (graph.op("Gather", each, ids) for each in names)
        levels = graph.op("Gather", four_bits.PAIRS, graph.op("Cast", codes, to=TensorProto.INT32))
        blocks = graph.op("Reshape", levels, np.array([0, -1, four_bits.BLOCK]))
        rows = graph.op("Mul", blocks, graph.op("Cast", scales, to=TensorProto.FLOAT))
        return graph.op("Reshape", rows, np.array([0, -1]))

    def dense(self, inputs: str, name: str) -> str:
        graph, bias = self._graph, self.array(f"{name}/bias")
        if name.startswith("head/") or not name.endswith(self._precision.int8):
            return graph.op("Add", graph.op("MatMul", inputs, self.array(f"{name}/kernel")), bias)
        kernel = self._flat(f"{name}/kernel")
        weights = self._int8(f"{name}/kernel", kernel, _column_steps(kernel))
        if not name.endswith(self._precision.by_token):
            return graph.fused("DynamicQuantizeMatMul", inputs, *weights, "", bias)
        # In ALBERT a few tokens pass 100, and one scale for all would round the others to nothing.
        peaks = graph.op("Max", graph.op("ReduceMax", inputs, axes=[-1]), np.array(1, np.float32))
        scaled = graph.op("Mul", inputs, graph.op("Reciprocal", peaks))
        product = graph.fused("DynamicQuantizeMatMul", scaled, *weights)
        return graph.op("Add", graph.op("Mul", product, peaks), bias)

    def _flat(self, name: str) -> np.ndarray:
        array = self._arrays[name]
        return array.reshape(flat_shape(name, array.shape)) if "attention/" in name else array

    def _int8(self, name: str, array: np.ndarray, steps: np.ndarray) -> tuple[str, str]:
        name, steps = self.renamed.get(name, name), np.maximum(steps, np.finfo(np.float32).tiny)
        whole = self._graph.constant(name, np.rint(array / steps).astype(np.int8))
        return whole, self._graph.constant(name + SCALE_SUFFIX, steps)


def _column_steps(kernel: np.ndarray) -> np.ndarray:
    """Returns the finest steps at which every processor gives the same product.

    Without VNNI, x86 adds the products of rows 2i and 2i + 1 in 16 bits, and saturates. With inputs
    up to 255, it cannot if those two weights add up to 128 at most.
    """
    pairs = np.add.reduceat(kernel, np.arange(0, len(kernel), 2))
    return np.maximum(np.abs(kernel).max(axis=0), np.abs(pairs).max(axis=0)) / 127
