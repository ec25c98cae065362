"""What `transformers` calls the Model Garden's variables in BERT, and in its descendants."""

import re

_VARIABLE = re.compile(r"(?:transformer/layer_(\d+)/)?(.+)/(\w+)")
_LAYERS = {
    "word_embeddings": "embeddings.word_embeddings",
    "position_embedding": "embeddings.position_embeddings",
    "type_embeddings": "embeddings.token_type_embeddings",
    "embeddings/layer_norm": "embeddings.LayerNorm",
    "self_attention/query": "attention.self.query",
    "self_attention/key": "attention.self.key",
    "self_attention/value": "attention.self.value",
    "self_attention/attention_output": "attention.output.dense",
    "self_attention_layer_norm": "attention.output.LayerNorm",
    "intermediate": "intermediate.dense",
    "output": "output.dense",
    "output_layer_norm": "output.LayerNorm",
    "pooler_transform": "pooler.dense",
}
SUFFIXES = {
    "embeddings": ".weight",
    "kernel": ".weight",
    "bias": ".bias",
    "gamma": ".weight",
    "beta": ".bias",
}


def split_variable(variable: str) -> tuple[str, str, str]:
    """A name of `weights.layout`, as the number of its block if any, its layer and its part."""
    [(number, layer, part)] = _VARIABLE.findall(variable)
    return number, layer, part


def hub_name(variable: str, suffixes: dict[str, str] = SUFFIXES) -> str:
    number, layer, part = split_variable(variable)
    return (f"encoder.layer.{number}." if number else "") + _LAYERS[layer] + suffixes[part]
