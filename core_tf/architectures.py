"""The encoders of `transformers` that we read and write, and what each calls our variables."""

import dataclasses
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from core_tf.config import EncoderConfig
from core_tf.weights import HUB_SUFFIXES, flat_shape
from offenselab_lite.arrays import Arrays

POOLER = "pooler_transform"
# Our export sets this key if its last layer is no part of the encoder, but takes the tokens' mean.
AVERAGING_LAYER = "last_layer_averages"
OWN_HEAD = "offenselab-"  # An export that brings the code of its head puts this before its type.

_VARIABLE = re.compile(r"(?:transformer/(?:layer_(\d+)/)?)?(.+)/(\w+)")
_EMBEDDINGS = {
    "word_embeddings": "embeddings.word_embeddings",
    "position_embedding": "embeddings.position_embeddings",
    "type_embeddings": "embeddings.token_type_embeddings",
    "embeddings/layer_norm": "embeddings.LayerNorm",
}
# Each layer of a block has three names: BERT's, ALBERT's and DistilBERT's.
_BLOCK = {
    "self_attention/query": ("attention.self.query", "attention.query", "attention.q_lin"),
    "self_attention/key": ("attention.self.key", "attention.key", "attention.k_lin"),
    "self_attention/value": ("attention.self.value", "attention.value", "attention.v_lin"),
    "self_attention/attention_output": (
        "attention.output.dense",
        "attention.dense",
        "attention.out_lin",
    ),
    "self_attention_layer_norm": (
        "attention.output.LayerNorm",
        "attention.LayerNorm",
        "sa_layer_norm",
    ),
    "intermediate": ("intermediate.dense", "ffn", "ffn.lin1"),
    "output": ("output.dense", "ffn_output", "ffn.lin2"),
    "output_layer_norm": ("output.LayerNorm", "full_layer_layer_norm", "output_layer_norm"),
}


def _block(path: str, column: int) -> dict[str, str]:
    return {layer: f"{path}.{names[column]}" for layer, names in _BLOCK.items()}


@dataclasses.dataclass(frozen=True)
class Architecture:
    """One `model_type` of `transformers`."""

    class_name: str  # The names of its classes start with this.
    prefix: str  # Under a head, the names of the encoder's tensors start with this.
    layers: Mapping[str, str]  # In a name, `{}` stands for the number of the block.
    # These name the two dense layers of its classifier. The first is our pooler.
    pooler: str = "{prefix}pooler.dense"
    classifier: str = "classifier"
    # This maps the keys of BERT's config to its own.
    settings: Mapping[str, str] = dataclasses.field(default_factory=dict)
    has_segments: bool = True
    counts_from_padding: bool = False  # Its first position is the padding's id plus 1.

    def tensor_name(self, variable: str, prefix: str) -> str:
        """Returns its name for a variable of `weights.layout`."""
        number, layer, part = split_variable(variable)
        if layer == POOLER:
            return self.pooler.format(prefix=prefix) + HUB_SUFFIXES[part]
        return prefix + self.layers[layer].format(number or 0) + HUB_SUFFIXES[part]

    def tensors(self, weights: Arrays, prefix: str) -> dict[str, np.ndarray]:
        """Returns an encoder's weights under its names, and in PyTorch's shapes."""
        tensors = {}
        for variable, array in weights.items():
            flat = array.reshape(flat_shape(variable, array.shape))
            is_kernel = variable.endswith("/kernel")
            tensors[self.tensor_name(variable, prefix)] = flat.T if is_kernel else flat
        return tensors


_BERT_LAYERS = _EMBEDDINGS | _block("encoder.layer.{}", 0)
_ROBERTA = Architecture(
    "Roberta",
    "roberta.",
    _BERT_LAYERS,
    pooler="classifier.dense",
    classifier="classifier.out_proj",
    counts_from_padding=True,
)
ARCHITECTURES = {
    "albert": Architecture(
        "Albert",
        "albert.",
        _EMBEDDINGS
        | _block("encoder.albert_layer_groups.{}.albert_layers.0", 1)
        | {"embedding_projection": "encoder.embedding_hidden_mapping_in"},
        pooler="{prefix}pooler",
    ),
    "bert": Architecture("Bert", "bert.", _BERT_LAYERS),
    "distilbert": Architecture(
        "DistilBert",
        "distilbert.",
        _EMBEDDINGS | _block("transformer.layer.{}", 2),
        pooler="pre_classifier",
        settings={
            "hidden_size": "dim",
            "intermediate_size": "hidden_dim",
            "num_hidden_layers": "n_layers",
            "num_attention_heads": "n_heads",
            "hidden_act": "activation",
            "hidden_dropout_prob": "dropout",
            "attention_probs_dropout_prob": "attention_dropout",
        },
        has_segments=False,
    ),
    "electra": Architecture(
        "Electra",
        "electra.",
        _BERT_LAYERS | {"embedding_projection": "embeddings_project"},
        pooler="classifier.dense",
        classifier="classifier.out_proj",
    ),
    "ernie": Architecture("Ernie", "ernie.", _BERT_LAYERS),
    "roberta": _ROBERTA,
    "xlm-roberta": dataclasses.replace(_ROBERTA, class_name="XLMRoberta"),
}


def split_variable(variable: str) -> tuple[str, str, str]:
    """Splits a name of `weights.layout` into its block's number if any, its layer and its part."""
    [(number, layer, part)] = _VARIABLE.findall(variable)
    return number, layer, part


def hub_settings(config: EncoderConfig) -> dict[str, Any]:
    """Returns the `config.json` from which `transformers` builds an encoder without `blocks`."""
    model_type = "albert" if config.shared_block else config.model_type
    values = {
        "model_type": model_type,
        "vocab_size": config.vocab_size,
        "embedding_size": config.embedding_size,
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
    if model_type == "albert":
        values["num_hidden_groups"] = 1 if config.shared_block else config.num_layers
    keys = ARCHITECTURES[model_type].settings
    return {keys.get(key, key): value for key, value in values.items()}
