"""The published encoders with BERT's graph that `--model` and `from_preset` know by name."""

import dataclasses
from pathlib import Path
from typing import Any

from bert_tf import multilingual, pretrained
from core_tf.architectures import ARCHITECTURES
from core_tf.credit import Credit
from core_tf.family import EncoderFamily, Preset
from core_tf.weights import Pretrained
from offenselab_lite.tokenizers import Tokenizer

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
    **pretrained.readers("bert", "ernie"),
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
            is_altered=True,
        )
    },
    network=_NETWORK,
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
    **pretrained.readers("roberta", "xlm-roberta"),
    sparse_embeddings=True,
)

# These presets name only an architecture, and the weights are the user's. ALBERT and ERNIE have
# packages of their own. A published encoder whose type no family above reads can be added here.
ANY_ENCODER = EncoderFamily(
    name="any_encoder",
    title="A transformer encoder",
    presets={
        kind.replace("-", "_"): Preset(architecture.title)
        for kind, architecture in ARCHITECTURES.items()
        if kind not in ("albert", "ernie")
    },
    network=_NETWORK,
    sparse_embeddings=True,
    **pretrained.readers(*(kind for kind in ARCHITECTURES if kind != "albert")),
)

FAMILIES = (BERT, MINILM, MULTILINGUAL_MINILM, ROBERTA, ANY_ENCODER)


def family_of(source: str | Path) -> EncoderFamily:
    """Returns the family of a preset, or else the one that reads any hub id or folder."""
    return next((family for family in FAMILIES if family.preset_of(source)), ANY_ENCODER)


def load_pretrained(source: str | Path) -> Pretrained:
    return family_of(source).load_pretrained(source)


def load_tokenizer(source: str | Path) -> Tokenizer:
    return family_of(source).load_tokenizer(source)


def load_encoder(source: str | Path, num_layers: int | None = None) -> Any:
    return family_of(source).load_encoder(source, num_layers)
