"""Maps the Model Garden's variables to their names in each of Paddle's file formats."""

import dataclasses
import re
from collections.abc import Collection
from typing import NamedTuple

from core_tf.architectures import split_variable
from core_tf.weights import HUB_SUFFIXES, POSITION_TABLE, WORD_TABLE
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

# No two of Paddle's formats call these variables alike.
_LANDMARKS = (WORD_TABLE, POSITION_TABLE, "embeddings/layer_norm/gamma")

_STATIC_SUFFIXES = {
    "embeddings": "",
    "kernel": ".w_0",
    "bias": ".b_0",
    "gamma": "_scale",
    "beta": "_bias",
}

# These are the task embedding that fine-tuning leaves out, heads, and Paddle's training state.
NOT_THE_ENCODER = re.compile(
    r"""
    (ernie\.)?(task_emb | embeddings\.(task_type_embeddings|position_ids|token_type_ids))
    | cls[._] | classifier\. | lm_head\. | mask_lm_ | mlm[._] | next_sent_ | pooler_heads\.
    | @LR_DECAY_COUNTER@ | (scheduled_)?learning_rate | tmp_\d | .*_(moment\d|beta\d_pow_acc)_\d+$
    """,
    re.VERBOSE,
)


@dataclasses.dataclass(frozen=True)
class Naming:
    format: str  # This names a field of `_Names`.
    suffixes: dict[str, str]
    prefix: str = ""

    def __call__(self, variable: str) -> str:
        """Returns this format's name for a variable of `core_tf.weights.layout`."""
        number, layer, part = split_variable(variable)
        block = getattr(_BLOCK, self.format).format(number) if number else ""
        return self.prefix + block + getattr(_LAYERS[layer], self.format) + self.suffixes[part]


_NAMINGS = [
    Naming("static", _STATIC_SUFFIXES),
    *(
        Naming(name, HUB_SUFFIXES, prefix)
        for name in ("dynamic", "paddlenlp")
        for prefix in ("", "ernie.")
    ),
]


def recognise(found: Collection[str], origin: object) -> Naming:
    """Returns the naming that fits best, so that an error can name the tensors that do not fit."""

    def matches(naming: Naming) -> int:
        return sum(naming(variable) in found for variable in _LANDMARKS)

    best = max(_NAMINGS, key=matches)
    if not matches(best):
        raise UserError(
            f"{origin} holds no encoder that can be read. Its tensors start with: "
            f"{', '.join(sorted(found)[:3]) or 'none at all'}."
        )
    return best
