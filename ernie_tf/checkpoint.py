"""Reads a checkpoint on disk in any of ERNIE's formats, and writes one in the hub's."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from bert_tf.names import hub_name
from bert_tf.pretrained import ERNIE_EPSILON, import_encoder, read_settings
from core_tf.config import EncoderConfig
from core_tf.hub import CONFIG_FILE, WEIGHTS_FILE
from core_tf.weights import Pretrained, flat_shape
from ernie_tf import paddle_files
from ernie_tf.namings import NOT_THE_ENCODER, PADDLE_NAMINGS
from offenselab_lite import files
from offenselab_lite.arrays import read_arrays, write_arrays
from offenselab_lite.errors import UserError
from offenselab_lite.tokenizers.word_pieces import WordPieceTokenizer

WEIGHTS_SUFFIXES = (".safetensors", ".pdparams")
_PARAMS_FOLDER = "params"
_CONFIG_FILES = (CONFIG_FILE, "ernie_config.json", "model_config.json")


def read_tokenizer(path: Path) -> WordPieceTokenizer:
    """`path` is a model's folder, or the weights inside one."""
    folder = _model_folder(path)
    read_settings(_find_config(folder))  # This gives the clearest error for another model.
    return WordPieceTokenizer.load(folder)


def read_checkpoint(path: Path) -> Pretrained:
    """`path` is a model's folder, or the weights inside one."""
    folder, tokenizer = _model_folder(path), read_tokenizer(path)
    origin = _find_weights(folder) if path == folder else path
    found = _find_config(folder), tokenizer, _read_tensors(origin), origin
    if origin.suffix == ".safetensors":
        return import_encoder(*found)
    return with_paddles_epsilon(import_encoder(*found, PADDLE_NAMINGS, transposed=False))


def with_paddles_epsilon(pretrained: Pretrained) -> Pretrained:
    """Paddle's ERNIE code takes no epsilon from the config, whatever the config says."""
    config = dataclasses.replace(pretrained.config, layer_norm_epsilon=ERNIE_EPSILON)
    return dataclasses.replace(pretrained, config=config)


def write_checkpoint(pretrained: Pretrained, folder: Path, *, overwrite: bool = True) -> None:
    """Writes the folder whole or not at all."""
    tensors = {}
    for variable, array in pretrained.weights.items():
        flat = array.reshape(flat_shape(variable, array.shape))
        flip = variable.endswith("/kernel")
        tensors[hub_name(variable)] = np.ascontiguousarray(flat.T if flip else flat)
    try:
        with files.staged(folder, overwrite=overwrite) as scratch:
            files.write_json(scratch / CONFIG_FILE, _hub_settings(pretrained.config))
            pretrained.tokenizer.save(scratch)
            write_arrays(scratch / WEIGHTS_FILE, tensors)
    except OSError as error:
        raise UserError(f"Cannot write {folder}: {error.strerror}.") from error


def _hub_settings(config: EncoderConfig) -> dict[str, Any]:
    """ERNIE 2.0 is a BERT to transformers too, once the epsilon and segments are spelled out."""
    return {
        "model_type": "bert",
        "vocab_size": config.vocab_size,
        "hidden_size": config.hidden_size,
        "num_hidden_layers": config.num_layers,
        "num_attention_heads": config.num_heads,
        "intermediate_size": config.intermediate_size,
        "max_position_embeddings": config.max_positions,
        "type_vocab_size": config.type_vocab_size,
        "hidden_act": "gelu_new" if config.activation == "gelu_tanh" else config.activation,
        "hidden_dropout_prob": config.dropout,
        "attention_probs_dropout_prob": config.attention_dropout,
        "layer_norm_eps": config.layer_norm_epsilon,
    }


def _model_folder(path: Path) -> Path:
    is_params = path.name == _PARAMS_FOLDER and not (path / WEIGHTS_FILE).exists()
    return path.parent if path.is_file() or is_params else path


def _find_config(folder: Path) -> Path:
    for name in _CONFIG_FILES:
        if (folder / name).is_file():
            return folder / name
    raise UserError(
        f"The folder {folder} has no {' or '.join(_CONFIG_FILES)}. "
        "Put the config that was published with the weights there."
    )


def _find_weights(folder: Path) -> Path:
    for pattern in (WEIGHTS_FILE, _PARAMS_FOLDER, "model_state.pdparams", "[!.]*.pdparams"):
        found = sorted(folder.glob(pattern))
        if len(found) > 1:
            choices = ", ".join(path.name for path in found)
            raise UserError(f"{folder} holds several sets of weights. Pass one of: {choices}.")
        if found:
            return found[0]
    raise UserError(
        f"The folder {folder} has no {WEIGHTS_FILE}, {_PARAMS_FOLDER}/ or .pdparams file. If it "
        "has a pytorch_model.bin, load that with transformers and call save_pretrained."
    )


def _read_tensors(path: Path) -> dict[str, np.ndarray]:
    """Reads the tensors, and leaves out those that Paddle adds to the encoder's."""
    try:
        if path.is_dir():
            kept = (file for file in path.glob("[!.]*") if not NOT_THE_ENCODER.match(file.name))
            return {file.name: paddle_files.read_tensor(file) for file in kept}
        read = paddle_files.read_pdparams if path.suffix == ".pdparams" else read_arrays
        return {name: each for name, each in read(path).items() if not NOT_THE_ENCODER.match(name)}
    except OSError as error:
        raise UserError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
