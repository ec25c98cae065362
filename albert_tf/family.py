"""ALBERT, as a family of models."""

from albert_tf.pretrained import load_pretrained, load_tokenizer
from core_tf.credit import Credit
from core_tf.family import EncoderFamily, Preset
from offenselab_lite.tokenizers.sentence_pieces import SentencePieceTokenizer

_ALBERT = Credit("ALBERT", "Google", "Apache-2.0")

FAMILY = EncoderFamily(
    name="albert",
    title="ALBERT",
    presets={
        "albert_base": Preset("ALBERT v2 base", _ALBERT),
        "albert_large": Preset("ALBERT v2 large", _ALBERT),
        "albert_xlarge": Preset("ALBERT v2 xlarge", _ALBERT),
    },
    tokenizer=SentencePieceTokenizer,
    load_pretrained=load_pretrained,
    load_tokenizer=load_tokenizer,
)
