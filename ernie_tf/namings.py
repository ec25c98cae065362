"""Maps the Model Garden's variables to their names in each of Paddle's file formats."""

import re
from collections.abc import Callable, Collection
from functools import partial

from core_tf.architectures import HUB_SUFFIXES, split_variable
from core_tf.weights import POSITION_TABLE, WORD_TABLE
from offenselab_lite.errors import UserError

# Each layer has a name in each of the three formats. `{}` stands for the number of its block.
_STATIC, _DYNAMIC, _PADDLENLP = range(3)
_BLOCK = ("encoder_layer_{}_", "encoder_stack.block.{}.", "encoder.layers.{}.")
_LAYERS = {
    "word_embeddings": ("word_embedding", "word_emb", "embeddings.word_embeddings"),
    "position_embedding": ("pos_embedding", "pos_emb", "embeddings.position_embeddings"),
    "type_embeddings": ("sent_embedding", "sent_emb", "embeddings.token_type_embeddings"),
    "embeddings/layer_norm": ("pre_encoder_layer_norm", "ln", "embeddings.layer_norm"),
    "self_attention/query": ("multi_head_att_query_fc", "attn.q", "self_attn.q_proj"),
    "self_attention/key": ("multi_head_att_key_fc", "attn.k", "self_attn.k_proj"),
    "self_attention/value": ("multi_head_att_value_fc", "attn.v", "self_attn.v_proj"),
    "self_attention/attention_output": ("multi_head_att_output_fc", "attn.o", "self_attn.out_proj"),
    "self_attention_layer_norm": ("post_att_layer_norm", "ln1", "norm1"),
    "intermediate": ("ffn_fc_0", "ffn.i", "linear1"),
    "output": ("ffn_fc_1", "ffn.o", "linear2"),
    "output_layer_norm": ("post_ffn_layer_norm", "ln2", "norm2"),
    "pooler_transform": ("pooled_fc", "pooler", "pooler.dense"),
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


def _name(form: int, prefix: str, variable: str) -> str:
    number, layer, part = split_variable(variable)
    block = _BLOCK[form].format(number) if number else ""
    suffixes = _STATIC_SUFFIXES if form == _STATIC else HUB_SUFFIXES
    return prefix + block + _LAYERS[layer][form] + suffixes[part]


def recognise(found: Collection[str], origin: object) -> Callable[[str], str]:
    """Returns the function that names each variable of `weights.layout` as these tensors do.

    It takes the format that fits best, so that an error can name the tensors that do not fit.
    """

    def matches(naming: Callable[[str], str]) -> int:
        return sum(naming(variable) in found for variable in _LANDMARKS)

    forms = (_STATIC, _DYNAMIC, _PADDLENLP)
    best = max((partial(_name, form, p) for form in forms for p in ("", "ernie.")), key=matches)
    if not matches(best):
        raise UserError(
            f"{origin} holds no encoder that can be read. Its tensors start with: "
            f"{', '.join(sorted(found)[:3]) or 'none at all'}."
        )
    return best
