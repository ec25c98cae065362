"""Reads a checkpoint on disk in any of ERNIE's formats, and writes one in the hub's."""

import dataclasses
from pathlib import Path

import numpy as np

from bert_tf.pretrained import ERNIE_EPSILON, encoder_config, import_encoder, read_settings
from core_tf.architectures import ARCHITECTURES, hub_settings
from core_tf.hub import CONFIG_FILE, WEIGHTS_FILE, WEIGHTS_FILES, read_tensors
from core_tf.weights import SEGMENT_TABLE, Pretrained, import_tensors, layout
from ernie_tf import paddle_files
from ernie_tf.namings import NOT_THE_ENCODER, recognise
from offenselab_lite import files
from offenselab_lite.arrays import write_arrays
from offenselab_lite.errors import UserError
from offenselab_lite.tokenizers.word_pieces import WordPieceTokenizer

MODEL_TYPES = ("ernie", "bert")
WEIGHTS_SUFFIXES = (".safetensors", ".pdparams")
_PARAMS_FOLDER = "params"
_CONFIG_FILES = (CONFIG_FILE, "ernie_config.json", "model_config.json")


def read_tokenizer(path: Path) -> WordPieceTokenizer:
    """Reads the tokenizer. `path` is a model's folder, or the weights inside one."""
    folder = _model_folder(path)
    read_settings(_find_config(folder), MODEL_TYPES)  # This refuses other kinds of model.
    return WordPieceTokenizer.load(folder)


def read_checkpoint(path: Path) -> Pretrained:
    """Reads the encoder. `path` is a model's folder, or the weights inside one."""
    folder, tokenizer = _model_folder(path), read_tokenizer(path)
    origin = _find_weights(folder) if path == folder else path
    config_path = _find_config(folder)
    # ERNIE 2.0 is a BERT to transformers too, once the epsilon and segments are spelled out.
    values = read_settings(config_path, MODEL_TYPES) | {"model_type": "bert"}
    if origin.is_file() and origin.suffix != ".pdparams":
        return import_encoder(values, config_path, tokenizer, read_tensors(origin), origin)
    tensors = _read_paddle_tensors(origin)
    naming = recognise(tensors, origin)
    config = encoder_config(values, config_path, tokenizer, tensors.get(naming(SEGMENT_TABLE)))
    names = {variable: naming(variable) for variable in layout(config)}
    weights = import_tensors(config, tensors, names, transposed=False, origin=origin)
    return with_paddles_epsilon(Pretrained(config, tokenizer, weights))


def with_paddles_epsilon(pretrained: Pretrained) -> Pretrained:
    """Sets the epsilon that Paddle's ERNIE code uses, whatever the config says."""
    config = dataclasses.replace(pretrained.config, layer_norm_epsilon=ERNIE_EPSILON)
    return dataclasses.replace(pretrained, config=config)


def write_checkpoint(pretrained: Pretrained, folder: Path, *, overwrite: bool = True) -> None:
    """Writes the folder whole or not at all."""
    tensors = ARCHITECTURES["bert"].tensors(pretrained.weights, prefix="")
    try:
        with files.staged(folder, overwrite=overwrite) as scratch:
            files.write_json(scratch / CONFIG_FILE, hub_settings(pretrained.config))
            pretrained.tokenizer.save(scratch)
            write_arrays(scratch / WEIGHTS_FILE, tensors)
    except OSError as error:
        raise UserError(f"Cannot write {folder}: {error.strerror}.") from error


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
    for pattern in (*WEIGHTS_FILES, _PARAMS_FOLDER, "model_state.pdparams", "[!.]*.pdparams"):
        found = sorted(folder.glob(pattern))
        if len(found) > 1:
            choices = ", ".join(path.name for path in found)
            raise UserError(f"{folder} holds several sets of weights. Pass one of: {choices}.")
        if found:
            return found[0]
    raise UserError(
        f"The folder {folder} has no {WEIGHTS_FILE}, {_PARAMS_FOLDER}/ or .pdparams file."
    )


def _read_paddle_tensors(path: Path) -> dict[str, np.ndarray]:
    """Reads the tensors, and leaves out those that Paddle adds to the encoder's."""
    try:
        if path.is_dir():
            kept = (file for file in path.glob("[!.]*") if not NOT_THE_ENCODER.match(file.name))
            return {file.name: paddle_files.read_tensor(file) for file in kept}
        stored = paddle_files.read_pdparams(path)
        return {name: each for name, each in stored.items() if not NOT_THE_ENCODER.match(name)}
    except OSError as error:
        raise UserError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
