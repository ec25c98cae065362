"""What `transformers` calls the Model Garden's variables in BERT, and in its descendants."""

import functools
import re
from collections.abc import Callable, Collection, Sequence

from core_tf.weights import HUB_SUFFIXES
from offenselab_lite.errors import UserError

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
_OLD_SUFFIXES = HUB_SUFFIXES | {"gamma": ".gamma", "beta": ".beta"}

# These are buffers, heads, and the task embedding that ERNIE's fine-tuning leaves out.
NOT_THE_ENCODER = re.compile(
    r"""
    (ernie\.|bert\.)?embeddings\.(task_type_embeddings|position_ids|token_type_ids)
    | cls[._] | classifier\. | lm_head\.
    """,
    re.VERBOSE,
)

Naming = Callable[[str], str]  # Gives one format's name for a variable of `weights.layout`.


def split_variable(variable: str) -> tuple[str, str, str]:
    """Splits a name of `weights.layout` into its block's number if any, its layer and its part."""
    [(number, layer, part)] = _VARIABLE.findall(variable)
    return number, layer, part


def hub_name(variable: str, suffixes: dict[str, str] = HUB_SUFFIXES, prefix: str = "") -> str:
    number, layer, part = split_variable(variable)
    block = f"encoder.layer.{number}." if number else ""
    return prefix + block + _LAYERS[layer] + suffixes[part]


HUB_NAMINGS: Sequence[Naming] = [
    functools.partial(hub_name, suffixes=suffixes, prefix=prefix)
    for suffixes in (HUB_SUFFIXES, _OLD_SUFFIXES)
    for prefix in ("", "ernie.", "bert.")
]


def recognise(
    found: Collection[str], variables: Collection[str], namings: Sequence[Naming], origin: object
) -> Naming:
    """Returns the naming that fits best, so that an error can name the tensors that do not fit."""

    def matches(naming: Naming) -> int:
        return sum(naming(variable) in found for variable in variables)

    best = max(namings, key=matches)
    if not matches(best):
        raise UserError(
            f"{origin} holds no ERNIE or BERT encoder. Its tensors start with: "
            f"{', '.join(sorted(found)[:3]) or 'none at all'}."
        )
    return best
