"""What each of ERNIE's file formats calls the Model Garden's variables."""

import dataclasses
import re
from collections.abc import Collection
from typing import NamedTuple

from core_tf.hub_names import SUFFIXES, hub_name, split_variable
from offenselab_lite.errors import UserError


class _Names(NamedTuple):
    """One layer's name in each of Paddle's formats. `{}` stands for the number of its block."""

    static: str
    dynamic: str
    paddlenlp: str


_BLOCK = _Names("encoder_layer_{}_", "encoder_stack.block.{}.", "encoder.layers.{}.")
_LAYERS = {
    "word_embeddings": _Names("word_embedding", "word_emb", "embeddings.word_embeddings"),
    "position_embedding": _Names("pos_embedding", "pos_emb", "embeddings.position_embeddings"),
    "type_embeddings": _Names("sent_embedding", "sent_emb", "embeddings.token_type_embeddings"),
    "embeddings/layer_norm": _Names("pre_encoder_layer_norm", "ln", "embeddings.layer_norm"),
    "self_attention/query": _Names("multi_head_att_query_fc", "attn.q", "self_attn.q_proj"),
    "self_attention/key": _Names("multi_head_att_key_fc", "attn.k", "self_attn.k_proj"),
    "self_attention/value": _Names("multi_head_att_value_fc", "attn.v", "self_attn.v_proj"),
    "self_attention/attention_output": _Names(
        "multi_head_att_output_fc", "attn.o", "self_attn.out_proj"
    ),
    "self_attention_layer_norm": _Names("post_att_layer_norm", "ln1", "norm1"),
    "intermediate": _Names("ffn_fc_0", "ffn.i", "linear1"),
    "output": _Names("ffn_fc_1", "ffn.o", "linear2"),
    "output_layer_norm": _Names("post_ffn_layer_norm", "ln2", "norm2"),
    "pooler_transform": _Names("pooled_fc", "pooler", "pooler.dense"),
}

_STATIC_SUFFIXES = {
    "embeddings": "",
    "kernel": ".w_0",
    "bias": ".b_0",
    "gamma": "_scale",
    "beta": "_bias",
}
_OLD_HUB_SUFFIXES = SUFFIXES | {"gamma": ".gamma", "beta": ".beta"}

# The task embedding that fine-tuning leaves out, buffers, heads, and Paddle's training state.
_NOT_THE_ENCODER = re.compile(
    r"""
    (ernie\.|bert\.)?(task_emb|embeddings\.(task_type_embeddings|position_ids|token_type_ids))
    | cls[._] | classifier\. | mask_lm_ | mlm[._] | next_sent_ | pooler_heads\.
    | @LR_DECAY_COUNTER@ | (scheduled_)?learning_rate | tmp_\d | .*_(moment\d|beta\d_pow_acc)_\d+$
    """,
    re.VERBOSE,
)


@dataclasses.dataclass(frozen=True)
class Naming:
    format: str  # `hub`, or a field of `_Names`.
    suffixes: dict[str, str]
    prefix: str = ""

    def __call__(self, variable: str) -> str:
        """This format's name for a variable of `core_tf.weights.layout`."""
        if self.format == "hub":
            return self.prefix + hub_name(variable, self.suffixes)
        number, layer, part = split_variable(variable)
        block = getattr(_BLOCK, self.format).format(number) if number else ""
        return self.prefix + block + getattr(_LAYERS[layer], self.format) + self.suffixes[part]


HUB = Naming("hub", SUFFIXES)
HUB_NAMINGS = [
    Naming("hub", suffixes, prefix)
    for suffixes in (SUFFIXES, _OLD_HUB_SUFFIXES)
    for prefix in ("", "ernie.", "bert.")
]
PADDLE_NAMINGS = [
    Naming("static", _STATIC_SUFFIXES),
    *(
        Naming(name, SUFFIXES, prefix)
        for name in ("dynamic", "paddlenlp")
        for prefix in ("", "ernie.")
    ),
]


def is_spare(name: str) -> bool:
    return bool(_NOT_THE_ENCODER.match(name))


def recognise(
    found: Collection[str], variables: Collection[str], namings: list[Naming], origin: object
) -> Naming:
    """The naming that fits best, so that an error can name the few tensors that do not fit."""

    def matches(naming: Naming) -> int:
        return sum(naming(variable) in found for variable in variables)

    best = max(namings, key=matches)
    if not matches(best):
        raise UserError(
            f"{origin} holds no ERNIE or BERT encoder. Its tensors start with: "
            f"{', '.join(sorted(found)[:3]) or 'none at all'}."
        )
    return best
