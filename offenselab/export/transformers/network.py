"""An encoder and its head as the config and the tensors of a classifier of `transformers`."""

import dataclasses
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from core_tf.architectures import (
    ARCHITECTURES,
    AVERAGING_LAYER,
    OWN_HEAD,
    POOLER,
    split_variable,
)
from core_tf.config import EncoderConfig, HeadConfig
from core_tf.hub import CONFIG_FILE, WEIGHTS_FILE
from core_tf.weights import POSITION_TABLE, SEGMENT_TABLE, export_tensors, flat_shape, layout
from offenselab_lite.arrays import Arrays, write_arrays
from offenselab_lite.files import write_json, write_text
from offenselab_lite.labels import LabelScheme

_KERNEL, _BIAS = "head/output/kernel", "head/output/bias"
_CODE = "modeling_head"
# Powers of 2 scale a float without rounding it. See `_with_averaging_layer`.
_OVER_THE_RESIDUAL, _OVER_THE_LOGITS, _NEAR_ZERO = 2.0**24, 2.0**16, 2.0**-8


def calibrated(arrays: Arrays, scale: np.ndarray, biases: np.ndarray) -> Arrays:
    """Returns the arrays of the network whose logits are `scale * logits + biases`."""
    return {**arrays, _KERNEL: arrays[_KERNEL] * scale, _BIAS: arrays[_BIAS] * scale + biases}


def write_network(
    folder: Path,
    config: EncoderConfig,
    head: HeadConfig,
    arrays: Arrays,
    labels: LabelScheme,
    pad_id: int,
) -> dict[str, Any]:
    """Writes the config and the weights, and returns the config."""
    architecture = config.architecture
    weights = {name: arrays[name] for name in layout(config)}
    output, own_head = (arrays[_KERNEL], arrays[_BIAS]), {}
    extras: dict[str, Any] = {}
    averages = _can_average(config, head)
    if config.blocks or (averages and config.shared_block):
        config, weights = _unshared(config, weights)
    if averages:
        config, weights, output = _with_averaging_layer(config, weights, *output)
        extras = {AVERAGING_LAYER: True}
    elif head.extra_dense_layers or not head.reads_pooler:
        own_head = {
            name.removeprefix("head/").replace("/", "_"): array
            for name, array in arrays.items()
            if name.startswith(("head/dense_", "head/projection/"))
        }
        extras = _write_own_head(folder, config, head, own_head)

    if not architecture.has_segments:  # Every token is of the first segment.
        weights[POSITION_TABLE] = weights[POSITION_TABLE] + weights.pop(SEGMENT_TABLE)[0]
    if architecture.counts_from_padding:
        weights[POSITION_TABLE] = np.pad(weights[POSITION_TABLE], ((pad_id + 1, 0), (0, 0)))
        config = dataclasses.replace(config, max_positions=len(weights[POSITION_TABLE]))
    tensors = export_tensors(architecture, weights, architecture.prefix)
    tensors[f"{architecture.classifier}.weight"] = output[0].T
    tensors[f"{architecture.classifier}.bias"] = output[1]
    tensors |= {f"head.{name}": array for name, array in own_head.items()}
    as_floats = {name: np.asarray(tensor, np.float32) for name, tensor in tensors.items()}
    write_arrays(folder / WEIGHTS_FILE, as_floats, metadata={"format": "pt"})

    settings = config.published() | {
        "architectures": [f"{architecture.class_name}ForSequenceClassification"],
        "pad_token_id": pad_id,
        "id2label": dict(enumerate(labels.names)),
        "label2id": {name: number for number, name in enumerate(labels.names)},
        "problem_type": f"{'multi' if labels.multi_label else 'single'}_label_classification",
        **extras,
    }
    write_json(folder / CONFIG_FILE, settings)
    return settings


def _can_average(config: EncoderConfig, head: HeadConfig) -> bool:
    has_room = 2 * head.num_labels <= config.hidden_size - 3
    return head.reads == "mean" and not head.extra_dense_layers and has_room


def _unshared(
    config: EncoderConfig, weights: Arrays
) -> tuple[EncoderConfig, dict[str, np.ndarray]]:
    """Gives each of ALBERT's layers a copy of its block, as a group of its own."""
    apart = dataclasses.replace(config, shared_block=False, blocks=(), model_type="albert")
    copies = {}
    for name in layout(apart):
        number, layer, part = split_variable(name)
        shared = f"{config.block_name(int(number))}/{layer}/{part}" if number else name
        copies[name] = weights[shared]
    return apart, copies


def _with_averaging_layer(
    config: EncoderConfig, weights: Arrays, kernel: np.ndarray, bias: np.ndarray
) -> tuple[EncoderConfig, dict[str, np.ndarray], tuple[np.ndarray, np.ndarray]]:
    """Adds a layer that hands the logits of the tokens' mean to the first token.

    The stock classes read only that token. With no queries and keys, attention gives each token
    of a post the same share, and padding none. Its values are the tokens' logits, which come out
    so large that the residual is lost in rounding. Two larger constants then fix the variance, so
    that LayerNorm only scales and shifts. A unit that stays 0 tells the pooler the shift.

    Returns:
        The longer encoder's config and weights, and the kernel and bias of the classifier on it.
    """
    hidden, count = kernel.shape
    longer = dataclasses.replace(config, num_layers=config.num_layers + 1)
    block = longer.block_name(config.num_layers)
    added = {
        name: np.full(flat_shape(name, shape), float(name.endswith("/gamma")))
        for name, shape in layout(longer).items()
        if name.startswith((f"{block}/", POOLER))
    }
    added[f"{block}/self_attention/value/kernel"][:, :count] = kernel
    attended, constant = f"{block}/self_attention/attention_output", _OVER_THE_LOGITS
    added[f"{attended}/kernel"][:count, :count] = _OVER_THE_RESIDUAL * np.eye(count)
    added[f"{attended}/bias"][-2:] = _OVER_THE_RESIDUAL * np.array([constant, -constant])

    # The pooler gives f(x) and f(-x). Their difference is x for ReLU and GELU, and 2x for tanh.
    both_signs = np.hstack([np.eye(count), -np.eye(count)])
    added[f"{POOLER}/kernel"][:count, : 2 * count] = _NEAR_ZERO * both_signs
    added[f"{POOLER}/kernel"][count, : 2 * count] = -_NEAR_ZERO * both_signs.sum(axis=0)
    slope = 2 if config.pooler_activation == "tanh" else 1
    shrinkage = slope * _NEAR_ZERO * np.sqrt(hidden / 2) / constant
    restoring = np.pad(both_signs.T / shrinkage, ((0, hidden - 2 * count), (0, 0)))
    return longer, {**weights, **added}, (restoring, bias)


def _write_own_head(
    folder: Path, config: EncoderConfig, head: HeadConfig, arrays: Arrays
) -> dict[str, Any]:
    """No stock class has this head, so the folder gets its code. Returns the config's part."""
    model_type = config.published()["model_type"]
    architecture = ARCHITECTURES[model_type]
    code = resources.files(__package__).joinpath(f"{_CODE}.txt").read_text("utf-8")
    code = code.replace("Stock", architecture.class_name).replace("TYPE", OWN_HEAD + model_type)
    write_text(folder / f"{_CODE}.py", code)
    return {
        "model_type": OWN_HEAD + model_type,  # Without the code, no stock class takes its place.
        "architectures": ["Classifier"],
        "auto_map": {
            "AutoConfig": f"{_CODE}.Config",
            "AutoModelForSequenceClassification": f"{_CODE}.Classifier",
        },
        "head": {
            "reads": head.reads,
            "extra_dense_layers": head.extra_dense_layers,
            "shapes": {name: array.shape for name, array in arrays.items()},
            "pooler": architecture.pooler.format(prefix=architecture.prefix),
            "pooler_activation": config.pooler_activation,
            "classifier": architecture.classifier,
        },
    }
