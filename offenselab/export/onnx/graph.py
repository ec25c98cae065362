"""Writes an ONNX graph node by node, from named arrays."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
import safetensors.numpy
from onnx import TensorProto, helper, numpy_helper
from onnx.external_data_helper import set_external_data

from offenselab_lite.onnx_engine import (
    BASE_OUTPUT,
    EXIT_ALLOWANCE,
    EXIT_LIMIT,
    INPUT,
    OUTPUT,
    TABLE_FILE,
)

_STANDARD = helper.make_opsetid("", 17)
_FUSED = helper.make_opsetid("com.microsoft", 1)  # ONNX Runtime's own operators.
_IR_VERSION = 8  # That of the operators above. The library's own may be too new for the runtime.

Value = str | np.ndarray  # The name of a node's output, or a constant.


class Graph:
    """A graph that takes one post's ids, `[tokens]`, and gives its logits, `[1, labels]`."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: dict[str, onnx.TensorProto] = {}
        self._numbers = itertools.count()
        self.table = b""  # The content of TABLE_FILE.

    def constant(self, name: str, array: np.ndarray) -> str:
        """Adds a constant, which is stored once however often it is named."""
        if name not in self._constants:
            self._constants[name] = numpy_helper.from_array(array, name)
        return name

    def keep_in_table(self, arrays: dict[str, np.ndarray]) -> None:
        """Adds constants as ONNX's external data, which any runtime finds in the table's file."""
        self.table = safetensors.numpy.save(arrays)
        for name, array in arrays.items():
            tensor = self._constants[name] = numpy_helper.from_array(array, name)
            set_external_data(tensor, TABLE_FILE, self.table.index(tensor.raw_data), array.nbytes)
            tensor.ClearField("raw_data")

    def op(self, kind: str, *inputs: Value, **attributes: Any) -> str:
        return self.ops(1, kind, *inputs, **attributes)[0]

    def fused(self, kind: str, *inputs: Value, **attributes: Any) -> str:
        return self.op(kind, *inputs, domain=_FUSED.domain, **attributes)

    def ops(self, outputs: int, kind: str, *inputs: Value, **attributes: Any) -> list[str]:
        """Adds a node with so many outputs, and returns their names."""
        names = [self._name(kind) for _ in range(outputs)]
        given = [
            each if isinstance(each, str) else self.constant(self._name("constant"), each)
            for each in inputs
        ]
        self._nodes.append(helper.make_node(kind, given, names, **attributes))
        return names

    def repeat(self, times: int, step: Callable[[str], str], start: str) -> str:
        """Loops `step` over its own output. The runtime then prepares its weights only once."""
        outer, self._nodes = self._nodes, []
        count, goes_on, state = map(self._name, ("count", "goes_on", "state"))
        flag, result = self.op("Identity", goes_on), step(state)
        body = helper.make_graph(
            self._nodes,
            self._name("body"),
            [
                _typed(count, TensorProto.INT64, []),
                _typed(goes_on, TensorProto.BOOL, []),
                _typed(state),
            ],
            [_typed(flag, TensorProto.BOOL, []), _typed(result)],
        )
        self._nodes = outer
        return self.op("Loop", np.array(times, np.int64), "", start, body=body)

    def either(
        self, condition: str, values: list[str], otherwise: Callable[[], list[str]]
    ) -> list[str]:
        """Gives `values` if the condition holds, and only otherwise runs the other nodes."""
        outer, branches = self._nodes, {}
        for name, build in {"then_branch": lambda: values, "else_branch": otherwise}.items():
            self._nodes = []
            results = [_typed(self.op("Identity", each)) for each in build()]
            branches[name] = helper.make_graph(self._nodes, self._name(name), [], results)
        self._nodes = outer
        return self.ops(len(values), "If", condition, **branches)

    def finished(self, logits: str, labels: int, base_labels: int = 0) -> onnx.ModelProto:
        """`logits` has those of the labels, and after them those of any base."""
        sizes = {OUTPUT: labels} | ({BASE_OUTPUT: base_labels} if base_labels else {})
        row = self.op("Reshape", logits, np.array([1, labels + base_labels], np.int64))
        parts = self.constant("output_sizes", np.array(list(sizes.values()), np.int64))
        optional = [
            _typed(n, shape=[]) for n in (EXIT_LIMIT, EXIT_ALLOWANCE) if n in self._constants
        ]
        graph = helper.make_graph(
            [*self._nodes, helper.make_node("Split", [row, parts], list(sizes), axis=1)],
            "classifier",
            [_typed(INPUT, TensorProto.INT64, ["tokens"]), *optional],
            [_typed(name, shape=[1, size]) for name, size in sizes.items()],
            list(self._constants.values()),
        )
        return helper.make_model(
            graph,
            opset_imports=[_STANDARD, _FUSED],
            ir_version=_IR_VERSION,
            producer_name="offenselab",
        )

    def _name(self, kind: str) -> str:
        return f"{kind}_{next(self._numbers)}"


def _typed(name: str, kind: int = TensorProto.FLOAT, shape: Any = None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, kind, shape)
