"""Pretrained RoBERTa, from the Hugging Face hub or a folder in the hub's format."""

import dataclasses
from pathlib import Path

import numpy as np

from core_tf.config import EncoderConfig
from core_tf.hub import find_file, revision_of
from core_tf.hub_names import hub_name
from core_tf.pretrained import Pretrained
from core_tf.weights import import_tensors, layout
from offenselab_lite.arrays import read_arrays
from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json
from offenselab_lite.tokenizers.hub_pieces import PIECES_FILE, HubTokenizer

PRESETS = {
    "distilroberta": "distilbert/distilroberta-base",
    "roberta_base": "FacebookAI/roberta-base",
    "xlm_roberta_base": "FacebookAI/xlm-roberta-base",
}

_FIRST_POSITION = 2  # RoBERTa counts on from its padding id, which is 1.
_POSITIONS = "embeddings.position_embeddings.weight"
_NOT_THE_ENCODER = ("lm_head.", "classifier.", "embeddings.position_ids")


def load_pretrained(source: str | Path) -> Pretrained:
    """`source` is a preset, a hub id or a folder."""
    config, path = _read_config(source), _find(source, "model.safetensors")
    stored = {name.removeprefix("roberta."): tensor for name, tensor in read_arrays(path).items()}
    tensors = _new_pooler(config.hidden_size) | {
        name: tensor[_FIRST_POSITION:] if name == _POSITIONS else tensor
        for name, tensor in stored.items()
        if not name.startswith(_NOT_THE_ENCODER)
    }
    names = {name: hub_name(name) for name in layout(config)}
    weights = import_tensors(config, tensors, names, transposed=True, origin=path)
    return Pretrained(config, load_tokenizer(source), weights, revision_of(path))


def load_tokenizer(source: str | Path) -> HubTokenizer:
    _read_config(source)  # The clearest error for another model.
    return HubTokenizer.load(_find(source, PIECES_FILE).parent)


def _find(source: str | Path, name: str) -> Path:
    return find_file(PRESETS.get(str(source), source), name)


def _read_config(source: str | Path) -> EncoderConfig:
    path = _find(source, "config.json")
    values = read_json(path)
    if (kind := values.get("model_type", "roberta")) not in ("roberta", "xlm-roberta"):
        raise UserError(
            f"{path} describes a {kind} model, not RoBERTa. "
            "Pass the --model that these weights belong to."
        )
    config = EncoderConfig.from_published(values, path, shared_block=False)
    return dataclasses.replace(config, max_positions=config.max_positions - _FIRST_POSITION)


def _new_pooler(hidden: int) -> dict[str, np.ndarray]:
    """Pretraining never uses the pooler, so some checkpoints leave it out."""
    kernel = np.random.default_rng(0).normal(0, 0.02, (hidden, hidden))
    return {"pooler.dense.weight": kernel, "pooler.dense.bias": np.zeros(hidden)}
