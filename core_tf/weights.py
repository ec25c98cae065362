"""Weights as named arrays: the Model Garden's layout, and importing other layouts.

Nothing here starts TensorFlow.
"""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from core_tf.architectures import Architecture
from core_tf.config import EncoderConfig
from offenselab_lite.arrays import Arrays
from offenselab_lite.errors import UserError
from offenselab_lite.tokenizers import Tokenizer

WORD_TABLE = "word_embeddings/embeddings"
POSITION_TABLE = "position_embedding/embeddings"
SEGMENT_TABLE = "type_embeddings/embeddings"

Shape = tuple[int, ...]


@dataclasses.dataclass(frozen=True)
class Pretrained:
    """A pretrained encoder as plain data."""

    config: EncoderConfig
    tokenizer: Tokenizer
    weights: Arrays  # These are in the Model Garden's layout.
    revision: str | None = None  # This is the commit on the hub, if the encoder came from there.
    # This head predicts masked words. It is empty if the checkpoint has none.
    word_head: Arrays = dataclasses.field(default_factory=dict)

    def with_layers(self, num_layers: int | None) -> "Pretrained":
        config = self.config.with_layers(num_layers)
        weights = {name: self.weights[name] for name in layout(config)}
        return dataclasses.replace(self, config=config, weights=weights)


def layout(config: EncoderConfig) -> dict[str, Shape]:
    """Returns the name and shape of each variable of the Model Garden's encoder."""
    width, hidden, inner = config.embedding_size, config.hidden_size, config.intermediate_size
    heads = (config.num_heads, hidden // config.num_heads)
    shapes: dict[str, Shape] = {
        WORD_TABLE: (config.vocab_size, width),
        POSITION_TABLE: (config.max_positions, width),
        SEGMENT_TABLE: (config.type_vocab_size, width),
    }

    def dense(name: str, inputs: Shape, outputs: Shape) -> None:
        shapes.update({f"{name}/kernel": inputs + outputs, f"{name}/bias": outputs})

    def norm(name: str, size: int) -> None:
        shapes.update({f"{name}/gamma": (size,), f"{name}/beta": (size,)})

    norm("embeddings/layer_norm", width)
    if config.has_projection:
        dense("embedding_projection", (width,), (hidden,))
    for block in map(config.block_name, range(config.num_layers)):
        for role in ("query", "key", "value"):
            dense(f"{block}/self_attention/{role}", (hidden,), heads)
        dense(f"{block}/self_attention/attention_output", heads, (hidden,))
        norm(f"{block}/self_attention_layer_norm", hidden)
        dense(f"{block}/intermediate", (hidden,), (inner,))
        dense(f"{block}/output", (inner,), (hidden,))
        norm(f"{block}/output_layer_norm", hidden)
    dense("pooler_transform", (hidden,), (hidden,))
    return shapes


def flat_shape(name: str, shape: Shape) -> Shape:
    """Returns a variable's shape with the attention heads merged, as other libraries store it."""
    if name.endswith("/bias"):
        return (math.prod(shape),)
    if len(shape) == 3:
        hidden = shape[2] if name.endswith("attention_output/kernel") else shape[0]
        return (hidden, hidden)
    return shape


def import_tensors(
    config: EncoderConfig,
    tensors: Arrays,
    names: Mapping[str, str],
    *,
    transposed: bool,
    origin: object,
) -> dict[str, np.ndarray]:
    """Turns another library's tensors into the Model Garden's.

    Args:
        tensors: The source's, less those that are known to be of no use, such as a masked-LM head.
        names: The source's name for each name of `layout(config)`.
        transposed: Whether kernels are `[out, in]`, as in PyTorch.
        origin: The file or folder, for error messages.
    """
    shapes = layout(config)
    _check_names({names[name] for name in shapes}, set(tensors), origin)
    imported = {}
    for name, shape in shapes.items():
        tensor = tensors[names[name]]
        if tensor.dtype.kind in "iub":  # The weights are quantised, or are Paddle's bfloat16.
            raise UserError(
                f"Tensor {names[name]} in {origin} is {tensor.dtype}. Save it as float32."
            )
        flip = transposed and name.endswith("/kernel")
        _check_shape(names[name], tensor, flat_shape(name, shape)[:: -1 if flip else 1], origin)
        imported[name] = np.ascontiguousarray(tensor.T if flip else tensor, "float32").reshape(
            shape
        )
    return imported


def export_tensors(
    architecture: Architecture, weights: Arrays, prefix: str
) -> dict[str, np.ndarray]:
    """Returns an encoder's weights under the architecture's names, and in PyTorch's shapes."""
    tensors = {}
    for name, array in weights.items():
        flat = array.reshape(flat_shape(name, array.shape))
        tensors[architecture.tensor_name(name, prefix)] = (
            flat.T if name.endswith("/kernel") else flat
        )
    return tensors


def assign(variables: Mapping[str, Any], arrays: Arrays, origin: object) -> None:
    """Sets every variable from the array of the same name, or none of them."""
    _check_names(set(variables), set(arrays), origin)
    for name, variable in variables.items():
        _check_shape(name, arrays[name], tuple(variable.shape), origin)
    for name, variable in variables.items():
        variable.assign(arrays[name])


def snapshot(variables: Mapping[str, Any]) -> dict[str, np.ndarray]:
    return {name: np.asarray(variable.numpy()) for name, variable in variables.items()}


def _check_names(wanted: set[str], found: set[str], origin: object) -> None:
    problems = [
        f"{problem}: {', '.join(sorted(names)[:5])}"
        + (f" and {len(names) - 5} more" if len(names) > 5 else "")
        for problem, names in (("lacks", wanted - found), ("holds unknown", found - wanted))
        if names
    ]
    if problems:
        raise UserError(
            f"The tensors in {origin} do not fit the model. It {'; it '.join(problems)}."
        )


def _check_shape(name: str, array: np.ndarray, shape: Shape, origin: object) -> None:
    if array.shape != shape:
        raise UserError(
            f"Tensor {name} in {origin} has shape {array.shape}, but the model needs {shape}."
        )
