"""Reads the config files of Baidu, PaddleNLP and the hub, and writes the hub's."""

from pathlib import Path
from typing import Any

from core_tf.config import EncoderConfig
from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json

CONFIG_FILE = "config.json"
ERNIE_EPSILON = 1e-5  # Paddle's default, which neither Baidu's code nor PaddleNLP's changes.
_BERT_EPSILON = 1e-12
_CONFIG_FILES = (CONFIG_FILE, "ernie_config.json", "model_config.json")


def find_config(folder: Path) -> Path:
    for name in _CONFIG_FILES:
        if (folder / name).is_file():
            return folder / name
    raise UserError(
        f"The folder {folder} has no {' or '.join(_CONFIG_FILES)}. "
        "Put the config that was published with the weights there."
    )


def read_settings(path: Path) -> dict[str, Any]:
    """A config's values under the hub's keys, once it is known to describe BERT's graph."""
    values = read_json(path)
    match values.get("init_args"):  # PaddleNLP nests the encoder's config in its head's.
        case [dict() as nested, *_]:
            values = nested
    kind = values.get("model_type", "albert" if "num_hidden_groups" in values else "bert")
    if kind not in ("ernie", "bert"):
        raise UserError(
            f"{path} describes a model of type {kind}, not ERNIE or BERT. "
            "Pass the --model that these weights belong to."
        )
    if values.get("use_task_id"):
        raise UserError(
            f"{path} describes an encoder that adds a task embedding, as ERNIE 3.0 does. "
            "Use ERNIE 2.0 or BERT."
        )
    values.pop("embedding_size", None)  # BERT's embeddings are as wide as its layers.
    values.setdefault("layer_norm_eps", ERNIE_EPSILON if kind == "ernie" else _BERT_EPSILON)
    if values.get("sent_type_vocab_size"):
        values["type_vocab_size"] = values["sent_type_vocab_size"]
    return values


def hub_settings(config: EncoderConfig) -> dict[str, Any]:
    """ERNIE 2.0 is a BERT to transformers too, once the epsilon and segments are spelled out."""
    return {
        "model_type": "bert",
        "vocab_size": config.vocab_size,
        "hidden_size": config.hidden_size,
        "num_hidden_layers": config.num_layers,
        "num_attention_heads": config.num_heads,
        "intermediate_size": config.intermediate_size,
        "max_position_embeddings": config.max_positions,
        "type_vocab_size": config.type_vocab_size,
        "hidden_act": "gelu_new" if config.activation == "gelu_tanh" else config.activation,
        "hidden_dropout_prob": config.dropout,
        "attention_probs_dropout_prob": config.attention_dropout,
        "layer_norm_eps": config.layer_norm_epsilon,
    }
