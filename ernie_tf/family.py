"""ERNIE as a family of models, with BERT and MiniLM, which share its graph."""

import dataclasses

from core_tf.credit import Credit
from core_tf.family import EncoderFamily, Preset
from ernie_tf import multilingual
from ernie_tf.pretrained import load_pretrained, load_tokenizer
from offenselab_lite.tokenizers.sentence_pieces import PlainPieceTokenizer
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

_MINILM = Credit("all-MiniLM-v2", "Wang et al. 2020; Reimers and Gurevych 2019", "Apache-2.0")
# It was trained for the mean of its tokens, and never for its pooler.
_FOR_MINILM = {"head": "mean", "learning_rate": 1e-4}

MINILM_FAMILY = dataclasses.replace(
    FAMILY,
    name="minilm",
    title="MiniLM",
    presets={f"minilm_l{n}": Preset(f"MiniLM, {n} layers", _MINILM, _FOR_MINILM) for n in (6, 12)},
    sparse_embeddings=True,
)

MULTILINGUAL_FAMILY = EncoderFamily(
    name="multilingual_minilm",
    title="The multilingual MiniLM",
    presets={
        "multilingual_minilm_l12": Preset(
            "Multilingual MiniLM, 12 layers",
            Credit(
                "paraphrase-multilingual-MiniLM-L12-v2",
                "Wang et al. 2020; Reimers and Gurevych 2020",
                "Apache-2.0",
            ),
            _FOR_MINILM | {"preprocessing": "multilingual"},
        )
    },
    tokenizer=PlainPieceTokenizer,
    load_pretrained=multilingual.load_pretrained,
    load_tokenizer=multilingual.load_tokenizer,
    exit_layers=(1, 2, 3, 4, 6, 8),
)
