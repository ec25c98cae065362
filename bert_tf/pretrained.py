"""Reads BERT and MiniLM from the hub or a folder. ERNIE has the same graph, and builds on this."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bert_tf.names import HUB_NAMINGS, NOT_THE_ENCODER, Naming, recognise
from core_tf.config import EncoderConfig
from core_tf.hub import CONFIG_FILE, WEIGHTS_FILE, find_file, revision_of
from core_tf.weights import Pretrained, import_tensors, layout
from offenselab_lite.arrays import Arrays, read_arrays
from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json
from offenselab_lite.tokenizers.sentence_pieces import PlainPieceTokenizer
from offenselab_lite.tokenizers.word_pieces import VOCABULARY_FILE, WordPieceTokenizer

ERNIE_EPSILON = 1e-5  # Paddle's default, which neither Baidu's code nor PaddleNLP's changes.
_BERT_EPSILON = 1e-12
_SEGMENTS = "type_embeddings/embeddings"


def read_pretrained(source: str | Path) -> Pretrained:
    folder = fetch(source, WEIGHTS_FILE, VOCABULARY_FILE)
    return import_folder(folder, WordPieceTokenizer.load(folder))


def read_tokenizer(source: str | Path) -> WordPieceTokenizer:
    return WordPieceTokenizer.load(fetch(source, VOCABULARY_FILE))


def fetch(source: str | Path, *names: str) -> Path:
    """Returns the model's folder. From the hub, it downloads the config and `names` into it."""
    read_settings(find_file(source, CONFIG_FILE))  # This refuses other models before the download.
    if not Path(source).expanduser().is_dir():
        for name in names:
            find_file(source, name)
    # It is found anew, because a download moves the cache on to the repository's latest revision.
    return find_file(source, CONFIG_FILE).parent


def read_settings(path: Path) -> dict[str, Any]:
    """Returns a config's values under the hub's keys, and refuses any graph but BERT's."""
    values = read_json(path)
    match values.get("init_args"):  # PaddleNLP nests the encoder's config in its head's.
        case [dict() as nested, *_]:
            values = nested
    kind = values.get("model_type", "albert" if "num_hidden_groups" in values else "bert")
    if kind not in ("ernie", "bert"):
        raise UserError(
            f"{path} describes a model of type {kind}, not ERNIE or BERT. "
            "Pass the --model that these weights belong to."
        )
    if values.get("use_task_id"):
        raise UserError(
            f"{path} describes an encoder that adds a task embedding, as ERNIE 3.0 does. "
            "Use ERNIE 2.0 or BERT."
        )
    values.pop("embedding_size", None)  # BERT's embeddings are as wide as its layers.
    values.setdefault("layer_norm_eps", ERNIE_EPSILON if kind == "ernie" else _BERT_EPSILON)
    if values.get("sent_type_vocab_size"):
        values["type_vocab_size"] = values["sent_type_vocab_size"]
    return values


def import_folder(folder: Path, tokenizer: WordPieceTokenizer | PlainPieceTokenizer) -> Pretrained:
    """Imports the encoder of a folder in the hub's format."""
    path = find_file(folder, WEIGHTS_FILE)
    return import_encoder(folder / CONFIG_FILE, tokenizer, read_arrays(path), path)


def import_encoder(
    config_path: Path,
    tokenizer: WordPieceTokenizer | PlainPieceTokenizer,
    stored: Arrays,
    origin: Path,
    namings: Sequence[Naming] = HUB_NAMINGS,
    *,
    transposed: bool = True,
) -> Pretrained:
    """Checks the tensors that were read from `origin`, and puts them in the Model Garden's layout.

    Args:
        namings: The tensors may be named in any one of these ways.
        transposed: Whether kernels are `[out, in]`, as in PyTorch.
    """
    tensors = {name: each for name, each in stored.items() if not NOT_THE_ENCODER.match(name)}
    for name, tensor in tensors.items():
        if tensor.dtype.kind in "iub":  # Quantised weights, or Paddle's way of storing bfloat16.
            raise UserError(f"Tensor {name} in {origin} is {tensor.dtype}. Save it as float32.")

    values = read_settings(config_path)
    config = EncoderConfig.from_published(
        {"type_vocab_size": 1} | values, config_path, shared_block=False
    )
    if len(tokenizer) > config.vocab_size:
        raise UserError(
            f"The vocabulary in {config_path.parent} has {len(tokenizer)} pieces, but the encoder "
            f"has room for {config.vocab_size}. Use the one that was published with the weights."
        )

    naming = recognise(tensors, layout(config), namings, origin)
    names = {variable: naming(variable) for variable in layout(config)}
    if "type_vocab_size" not in values and np.ndim(tensors.get(names[_SEGMENTS], 0)):
        config = dataclasses.replace(config, type_vocab_size=len(tensors[names[_SEGMENTS]]))
    weights = import_tensors(config, tensors, names, transposed=transposed, origin=origin)
    return Pretrained(config, tokenizer, weights, revision_of(origin))
