"""Reads an encoder that `transformers` saved, from the hub or a folder. ALBERT and ERNIE use it."""

import dataclasses
import functools
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bert_tf import tokenizer_files
from core_tf import word_head
from core_tf.architectures import ARCHITECTURES, AVERAGING_LAYER, OWN_HEAD, POOLER
from core_tf.config import EncoderConfig
from core_tf.hub import CONFIG_FILE, find_file, find_weights, read_tensors, revision_of
from core_tf.weights import (
    POSITION_TABLE,
    SEGMENT_TABLE,
    Pretrained,
    export_tensors,
    import_tensors,
    layout,
)
from offenselab_lite.arrays import Arrays
from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json
from offenselab_lite.tokenizers import Tokenizer

MODEL_TYPES = tuple(ARCHITECTURES)
ERNIE_EPSILON = 1e-5  # Paddle's default, which neither Baidu's code nor PaddleNLP's changes.

# Any other value of these settings changes the graph.
_PLAIN_GRAPH = {
    "position_embedding_type": "absolute",
    "is_decoder": False,
    "quantization_config": None,
}
_WORDS = "embeddings.word_embeddings.weight"
_ALBERT_BLOCK = re.compile(r"(?<=albert_layer_groups\.)(\d+)\.albert_layers\.(\d+)")
# These are buffers, heads, and the task embedding that ERNIE's fine-tuning leaves out.
_NOT_THE_ENCODER = re.compile(
    r"embeddings\.(task_type_embeddings|position_ids|token_type_ids)"
    r"|cls\.|classifier\.|lm_head\.|predictions\.|sop_classifier\."
)


def readers(*model_types: str) -> dict[str, Any]:
    """Returns the two readers of an `EncoderFamily` that takes these types of model."""
    return {
        "read_pretrained": functools.partial(read_pretrained, model_types=model_types),
        "read_tokenizer": functools.partial(read_tokenizer, model_types=model_types),
    }


def read_pretrained(source: str | Path, model_types: Collection[str]) -> Pretrained:
    tokenizer = read_tokenizer(source, model_types)  # It refuses other models before the download.
    return import_folder(source, tokenizer, model_types)


def read_tokenizer(source: str | Path, model_types: Collection[str]) -> Tokenizer:
    return tokenizer_files.read(source, read_settings(find_file(source, CONFIG_FILE), model_types))


def model_type_of(source: str | Path) -> str:
    """Returns the one of `MODEL_TYPES` that a hub id or a folder holds."""
    return read_settings(find_file(source, CONFIG_FILE))["model_type"]


def read_settings(path: Path, model_types: Collection[str] = MODEL_TYPES) -> dict[str, Any]:
    """Returns a config's values under BERT's keys, and refuses a graph that we cannot build."""
    values = read_json(path)
    match values.get("init_args"):  # PaddleNLP nests the encoder's config in its head's.
        case [dict() as nested, *_]:
            values = nested
    # The configs of Google's first releases name no type.
    kind = values.get("model_type", "albert" if "num_hidden_groups" in values else "bert")
    kind = values["model_type"] = str(kind).removeprefix(OWN_HEAD)
    if kind not in MODEL_TYPES:
        raise UserError(
            f"{path} describes a model of type {kind}, which offenselab cannot build. Use one of: "
            f"{', '.join(each.title for each in ARCHITECTURES.values())}."
        )
    if kind not in model_types:
        raise UserError(
            f"{path} describes a model of type {kind}, not {' or '.join(model_types)}. Leave out "
            "--model, or use the model or class that these weights belong to."
        )
    if values.get("use_task_id"):
        raise UserError(
            f"{path} describes an encoder that adds a task embedding, as ERNIE 3.0 does. "
            "Use ERNIE 2.0 or BERT."
        )
    for key, plain in _PLAIN_GRAPH.items():
        if values.get(key) not in (None, plain):
            raise UserError(
                f"{path} sets {key} to {values[key]!r:.80}, which offenselab cannot build. "
                "Use a checkpoint without that setting."
            )
    if kind == "ernie":
        values.setdefault("layer_norm_eps", ERNIE_EPSILON)
    if values.get("sent_type_vocab_size"):
        values["type_vocab_size"] = values["sent_type_vocab_size"]
    architecture = ARCHITECTURES[values["model_type"]]
    if "embedding_projection" not in architecture.layers:
        values.pop("embedding_size", None)
    renamed = architecture.settings.items()
    return values | {key: values[own] for key, own in renamed if own in values}


def import_folder(
    source: str | Path, tokenizer: Tokenizer, model_types: Collection[str]
) -> Pretrained:
    """Imports the encoder of a hub id or a folder."""
    path = find_weights(source)
    # The config is found anew, because a download moves the cache on to the latest revision.
    config_path = find_file(source, CONFIG_FILE)
    values = read_settings(config_path, model_types)
    return import_encoder(values, config_path, tokenizer, read_tensors(path), path)


def import_encoder(
    values: Mapping[str, Any], config_path: Path, tokenizer: Tokenizer, stored: Arrays, origin: Path
) -> Pretrained:
    """Checks the tensors of any of the classes of `transformers`, and keeps the encoder's."""
    architecture = ARCHITECTURES[values["model_type"]]
    stored = {_usual_name(name, values): tensor for name, tensor in stored.items()}
    prefix = _find_prefix(stored, origin)
    segments = architecture.tensor_name(SEGMENT_TABLE, prefix)
    config = encoder_config(values, config_path, tokenizer, stored.get(segments))
    names = {variable: architecture.tensor_name(variable, prefix) for variable in layout(config)}
    tensors = {
        name: tensor
        for name, tensor in stored.items()
        if name.startswith(prefix) and not _NOT_THE_ENCODER.match(name.removeprefix(prefix))
    }
    # RoBERTa's bare encoder has a pooler where BERT's has, and its classifier has another.
    for part in ("weight", "bias") if architecture.counts_from_padding else ():
        if (tensor := tensors.pop(f"{prefix}pooler.dense.{part}", None)) is not None:
            stored.setdefault(f"{architecture.pooler}.{part}", tensor)
    new_pooler = _new_pooler(config.hidden_size)
    own_pooler = {names[each]: stored[names[each]] for each in new_pooler if names[each] in stored}
    tensors |= own_pooler or export_tensors(architecture, new_pooler, prefix)
    if not architecture.has_segments:
        tensors[segments] = np.zeros((config.type_vocab_size, config.embedding_size))
    weights = import_tensors(config, tensors, names, transposed=True, origin=origin)

    if architecture.counts_from_padding:
        weights[POSITION_TABLE] = weights[POSITION_TABLE][values.get("pad_token_id", 1) + 1 :]
        config = dataclasses.replace(config, max_positions=len(weights[POSITION_TABLE]))
    if values.get(AVERAGING_LAYER):  # Its pooler reads that layer, so it goes too.
        config = config.with_layers(config.num_layers - 1)
        weights = {name: new_pooler.get(name, weights[name]) for name in layout(config)}
    head = word_head.imported(config, weights, stored)
    return Pretrained(config, tokenizer, weights, revision_of(origin), head)


def encoder_config(
    values: Mapping[str, Any], path: Path, tokenizer: Tokenizer, segments: np.ndarray | None
) -> EncoderConfig:
    """`segments` is the table of segments, whose length counts if the config does not give one."""
    count = len(np.atleast_2d(0 if segments is None else segments))
    config = EncoderConfig.from_published({"type_vocab_size": count, **values}, path)
    if len(tokenizer) > config.vocab_size:
        raise UserError(
            f"The vocabulary in {path.parent} has {len(tokenizer)} pieces, but the encoder "
            f"has room for {config.vocab_size}. Use the one that was published with the weights."
        )
    return config


def _usual_name(name: str, values: Mapping[str, Any]) -> str:
    """Numbers ALBERT's blocks in one row, and renames the LayerNorms of the oldest checkpoints."""
    if isinstance(row := values.get("inner_group_num"), int):
        name = _ALBERT_BLOCK.sub(lambda m: f"{int(m[1]) * row + int(m[2])}.albert_layers.0", name)
    return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")


def _find_prefix(names: Collection[str], origin: Path) -> str:
    """Returns what the names of the encoder's tensors start with, such as "bert."."""
    for name in sorted(names, key=len):
        if name.endswith(_WORDS):
            return name.removesuffix(_WORDS)
    raise UserError(
        f"{origin} holds no encoder that can be read. Its tensors start with: "
        f"{', '.join(sorted(names)[:3]) or 'none at all'}."
    )


def _new_pooler(hidden: int) -> dict[str, np.ndarray]:
    """Only a head for whole posts needs a pooler, so many checkpoints have none."""
    kernel = np.random.default_rng(0).normal(0, 0.02, (hidden, hidden)).astype(np.float32)
    return {f"{POOLER}/kernel": kernel.T.copy(), f"{POOLER}/bias": np.zeros(hidden, np.float32)}
