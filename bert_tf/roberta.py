"""Reads RoBERTa and XLM-R from the Hugging Face hub or a folder in the hub's format."""

import dataclasses
from pathlib import Path

import numpy as np

from bert_tf.names import NOT_THE_ENCODER, hub_name
from core_tf.config import EncoderConfig
from core_tf.hub import CONFIG_FILE, WEIGHTS_FILE, find_file, revision_of
from core_tf.weights import Pretrained, import_tensors, layout
from offenselab_lite.arrays import read_arrays
from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json
from offenselab_lite.tokenizers.hub_pieces import PIECES_FILE, HubTokenizer

MODEL_TYPES = ("roberta", "xlm-roberta")

_FIRST_POSITION = 2  # RoBERTa counts on from its padding id, which is 1.
_POSITIONS = "embeddings.position_embeddings.weight"


def read_pretrained(source: str | Path) -> Pretrained:
    config, path = _read_config(source), find_file(source, WEIGHTS_FILE)
    stored = {name.removeprefix("roberta."): tensor for name, tensor in read_arrays(path).items()}
    tensors = _new_pooler(config.hidden_size) | {
        name: tensor[_FIRST_POSITION:] if name == _POSITIONS else tensor
        for name, tensor in stored.items()
        if not NOT_THE_ENCODER.match(name)
    }
    names = {name: hub_name(name) for name in layout(config)}
    weights = import_tensors(config, tensors, names, transposed=True, origin=path)
    return Pretrained(config, read_tokenizer(source), weights, revision_of(path))


def read_tokenizer(source: str | Path) -> HubTokenizer:
    _read_config(source)  # This gives the clearest error for another kind of model.
    return HubTokenizer.load(find_file(source, PIECES_FILE).parent)


def _read_config(source: str | Path) -> EncoderConfig:
    path = find_file(source, CONFIG_FILE)
    values = read_json(path)
    if (kind := values.get("model_type", "roberta")) not in MODEL_TYPES:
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
