"""The published ERNIE encoders that `--model` and `from_preset` know by name."""

import dataclasses

from bert_tf.presets import BERT, MINILM
from core_tf.credit import Credit
from core_tf.family import EncoderFamily, Preset
from ernie_tf import pretrained

_CREDIT = Credit("ERNIE 2.0", "Baidu", "Apache-2.0")

ERNIE = EncoderFamily(
    name="ernie",
    title="A BERT or ERNIE encoder",  # A saved bert_base may name this family too.
    presets={
        "ernie_base": Preset("ERNIE 2.0 base", _CREDIT, pretrained.BASE),
        "ernie_large": Preset("ERNIE 2.0 large", _CREDIT, pretrained.LARGE),
    },
    network="ernie_tf:ErnieClassifier",
    read_pretrained=pretrained.read_pretrained,
    read_tokenizer=pretrained.read_tokenizer,
)
FAMILIES = (ERNIE,)

# BERT and MiniLM have ERNIE's graph and kind of vocabulary, so its loaders take their names too.
READABLE = dataclasses.replace(ERNIE, presets={**ERNIE.presets, **BERT.presets, **MINILM.presets})
load_pretrained = READABLE.load_pretrained
load_tokenizer = READABLE.load_tokenizer
load_encoder = READABLE.load_encoder
