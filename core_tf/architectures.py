"""The types of encoder in `transformers` that we read and write, and all that sets each apart."""

import dataclasses
import re
from collections.abc import Mapping

POOLER = "pooler_transform"
# Our export sets this key if its last layer is no part of the encoder, but takes the tokens' mean.
AVERAGING_LAYER = "last_layer_averages"
OWN_HEAD = "offenselab-"  # An export that brings the code of its head puts this before its type.

# This is how `transformers` ends the name of each part of a layer.
HUB_SUFFIXES = {
    "embeddings": ".weight",
    "kernel": ".weight",
    "bias": ".bias",
    "gamma": ".weight",
    "beta": ".bias",
}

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

    title: str
    class_name: str  # The names of its classes start with this.
    prefix: str  # Under a head, the names of the encoder's tensors start with this.
    layers: Mapping[str, str]  # In a name, `{}` stands for the number of the block.
    # These name the two dense layers of its classifier. The first is our pooler.
    pooler: str = "{prefix}pooler.dense"
    classifier: str = "classifier"
    pooler_activation: str = "tanh"
    # These name the masked-word head's dense layer, norm and decoder, and the layer that has its
    # biases. Google's ALBERT also stores a bias of zeros with its decoder.
    word_head: tuple[str, ...] = tuple(
        f"cls.predictions{name}"
        for name in (".transform.dense", ".transform.LayerNorm", ".decoder", "")
    )
    word_head_activation: str | None = None  # None stands for the encoder's activation.
    # This maps the keys of BERT's config to its own.
    settings: Mapping[str, str] = dataclasses.field(default_factory=dict)
    has_segments: bool = True
    counts_from_padding: bool = False  # Its first position is the padding's id plus 1.
    # Whether the tokenizer class of its name does only what `bert_tf.tokenizer_files` reads.
    has_usual_tokenizer: bool = True

    def tensor_name(self, variable: str, prefix: str) -> str:
        """Returns its name for a variable of `weights.layout`."""
        number, layer, part = split_variable(variable)
        if layer == POOLER:
            return self.pooler.format(prefix=prefix) + HUB_SUFFIXES[part]
        return prefix + self.layers[layer].format(number or 0) + HUB_SUFFIXES[part]


_BERT_LAYERS = _EMBEDDINGS | _block("encoder.layer.{}", 0)
_ROBERTA = Architecture(
    "RoBERTa",
    "Roberta",
    "roberta.",
    _BERT_LAYERS,
    pooler="classifier.dense",
    classifier="classifier.out_proj",
    word_head=("lm_head.dense", "lm_head.layer_norm", "lm_head.decoder", "lm_head"),
    word_head_activation="gelu",
    counts_from_padding=True,
)
ARCHITECTURES = {
    "albert": Architecture(
        "ALBERT",
        "Albert",
        "albert.",
        _EMBEDDINGS
        | _block("encoder.albert_layer_groups.{}.albert_layers.0", 1)
        | {"embedding_projection": "encoder.embedding_hidden_mapping_in"},
        pooler="{prefix}pooler",
        word_head=(
            "predictions.dense",
            "predictions.LayerNorm",
            "predictions.decoder",
            "predictions",
        ),
    ),
    "bert": Architecture("BERT", "Bert", "bert.", _BERT_LAYERS),
    "distilbert": Architecture(
        "DistilBERT",
        "DistilBert",
        "distilbert.",
        _EMBEDDINGS | _block("transformer.layer.{}", 2),
        pooler="pre_classifier",
        pooler_activation="relu",
        word_head=("vocab_transform", "vocab_layer_norm", "vocab_projector", "vocab_projector"),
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
        "ELECTRA",
        "Electra",
        "electra.",
        _BERT_LAYERS | {"embedding_projection": "embeddings_project"},
        pooler="classifier.dense",
        classifier="classifier.out_proj",
        pooler_activation="gelu",
        word_head=(
            "generator_predictions.dense",
            "generator_predictions.LayerNorm",
            "generator_lm_head",
            "generator_lm_head",
        ),
        word_head_activation="gelu",
    ),
    "ernie": Architecture("ERNIE 2.0", "Ernie", "ernie.", _BERT_LAYERS, has_usual_tokenizer=False),
    "roberta": _ROBERTA,
    "xlm-roberta": dataclasses.replace(_ROBERTA, title="XLM-RoBERTa", class_name="XLMRoberta"),
}


def split_variable(variable: str) -> tuple[str, str, str]:
    """Splits a name of `weights.layout` into its block's number if any, its layer and its part."""
    [(number, layer, part)] = _VARIABLE.findall(variable)
    return number, layer, part
