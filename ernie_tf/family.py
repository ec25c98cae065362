"""ERNIE as a family of models, with BERT, whose graph and vocabulary it shares."""

from core_tf.family import EncoderFamily, Preset
from ernie_tf.pretrained import load_pretrained, load_tokenizer
from offenselab_common.credit import Credit
from offenselab_lite.tokenizers.word_pieces import WordPieceTokenizer

_ERNIE = Credit("ERNIE 2.0", "Baidu", "Apache-2.0")

FAMILY = EncoderFamily(
    name="ernie",
    title="A BERT or ERNIE encoder",
    presets={
        "ernie_base": Preset("ERNIE 2.0 base", _ERNIE),
        "ernie_large": Preset("ERNIE 2.0 large", _ERNIE),
        "bert_base": Preset("BERT base, uncased", Credit("BERT", "Google", "Apache-2.0")),
    },
    tokenizer=WordPieceTokenizer,
    load_pretrained=load_pretrained,
    load_tokenizer=load_tokenizer,
)
