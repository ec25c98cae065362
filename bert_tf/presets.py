"""The published encoders with BERT's graph that `--model` and `from_preset` know by name."""

import dataclasses
from pathlib import Path
from typing import Any

from bert_tf import multilingual, pretrained, roberta
from core_tf.credit import Credit
from core_tf.family import EncoderFamily, Preset
from core_tf.hub import CONFIG_FILE, find_file
from core_tf.weights import Pretrained
from offenselab_lite.files import read_json
from offenselab_lite.tokenizers.hub_pieces import HubTokenizer
from offenselab_lite.tokenizers.protocol import Tokenizer
from offenselab_lite.tokenizers.sentence_pieces import PlainPieceTokenizer
from offenselab_lite.tokenizers.word_pieces import WordPieceTokenizer

_NETWORK = "bert_tf:BertClassifier"
# MiniLM was trained for the mean of its tokens, and never for its pooler.
_FOR_MINILM = {"head": "mean", "learning_rate": 1e-4}

BERT = EncoderFamily(
    name="bert",
    title="A BERT encoder",
    presets={
        "bert_base": Preset(
            "BERT base, uncased",
            Credit("BERT", "Google", "Apache-2.0"),
            "google-bert/bert-base-uncased",
        )
    },
    network=_NETWORK,
    tokenizer=WordPieceTokenizer,
    read_pretrained=pretrained.read_pretrained,
    read_tokenizer=pretrained.read_tokenizer,
)

MINILM = dataclasses.replace(
    BERT,
    name="minilm",
    title="MiniLM",
    presets={
        f"minilm_l{layers}": Preset(
            f"MiniLM, {layers} layers",
            Credit("all-MiniLM-v2", "Wang et al. 2020; Reimers and Gurevych 2019", "Apache-2.0"),
            f"sentence-transformers/all-MiniLM-L{layers}-v2",
            _FOR_MINILM,
        )
        for layers in (6, 12)
    },
    sparse_embeddings=True,
)

MULTILINGUAL_MINILM = EncoderFamily(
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
            "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
            _FOR_MINILM | {"preprocessing": "multilingual"},
        )
    },
    network=_NETWORK,
    tokenizer=PlainPieceTokenizer,
    read_pretrained=multilingual.read_pretrained,
    read_tokenizer=multilingual.read_tokenizer,
    exit_layers=(1, 2, 3, 4, 6, 8),
)

ROBERTA = EncoderFamily(
    name="roberta",
    title="A RoBERTa encoder",
    presets={
        "distilroberta": Preset(
            "DistilRoBERTa",
            Credit("DistilRoBERTa", "Sanh et al. 2019", "Apache-2.0"),
            "distilbert/distilroberta-base",
        ),
        "roberta_base": Preset(
            "RoBERTa base", Credit("RoBERTa", "Liu et al. 2019", "MIT"), "FacebookAI/roberta-base"
        ),
        "xlm_roberta_base": Preset(
            "XLM-RoBERTa base",
            Credit("XLM-RoBERTa", "Conneau et al. 2020", "MIT"),
            "FacebookAI/xlm-roberta-base",
        ),
    },
    network=_NETWORK,
    tokenizer=HubTokenizer,
    read_pretrained=roberta.read_pretrained,
    read_tokenizer=roberta.read_tokenizer,
    sparse_embeddings=True,
)

FAMILIES = (BERT, MINILM, MULTILINGUAL_MINILM, ROBERTA)


def family_of(source: str | Path) -> EncoderFamily:
    """Returns the family of a preset. For another hub id or a folder, the model's files decide."""
    for family in FAMILIES:
        if family.preset_of(source):
            return family
    config = find_file(source, CONFIG_FILE)
    if read_json(config).get("model_type") in roberta.MODEL_TYPES:
        return ROBERTA
    is_multilingual = config.with_name(multilingual.PUBLISHED_PIECES).is_file()
    return MULTILINGUAL_MINILM if is_multilingual else BERT


def load_pretrained(source: str | Path) -> Pretrained:
    return family_of(source).load_pretrained(source)


def load_tokenizer(source: str | Path) -> Tokenizer:
    return family_of(source).load_tokenizer(source)


def load_encoder(source: str | Path, num_layers: int | None = None) -> Any:
    return family_of(source).load_encoder(source, num_layers)
