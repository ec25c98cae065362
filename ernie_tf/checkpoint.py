"""Reads a checkpoint on disk in any of ERNIE's formats, and writes one in the hub's."""

import dataclasses
from pathlib import Path

import numpy as np

from core_tf.config import EncoderConfig
from core_tf.hub import revision_of
from core_tf.pretrained import Pretrained
from core_tf.weights import flat_shape, import_tensors, layout
from ernie_tf import namings, paddle_files, settings
from offenselab_lite import files
from offenselab_lite.arrays import read_arrays, write_arrays
from offenselab_lite.errors import UserError
from offenselab_lite.tokenizers.word_pieces import WordPieceTokenizer

WEIGHTS_FILE = "model.safetensors"
WEIGHTS_SUFFIXES = (".safetensors", ".pdparams")
_PARAMS_FOLDER = "params"
_SEGMENTS = "type_embeddings/embeddings"


def read_tokenizer(path: Path) -> WordPieceTokenizer:
    """`path` is a model's folder, or the weights inside one."""
    folder = _model_folder(path)
    settings.read_settings(settings.find_config(folder))  # The clearest error for another model.
    return WordPieceTokenizer.load(folder)


def read_checkpoint(path: Path) -> Pretrained:
    """`path` is a model's folder, or the weights inside one."""
    folder, tokenizer = _model_folder(path), read_tokenizer(path)
    origin = _find_weights(folder) if path == folder else path
    tensors = _read_tensors(origin)
    from_paddle = origin.suffix != ".safetensors"

    config_path = settings.find_config(folder)
    values = settings.read_settings(config_path)
    if from_paddle:  # Paddle's ERNIE code takes no epsilon from the config.
        values["layer_norm_eps"] = settings.ERNIE_EPSILON
    config = EncoderConfig.from_published(
        {"type_vocab_size": 1} | values, config_path, shared_block=False
    )
    if len(tokenizer) > config.vocab_size:
        raise UserError(
            f"The vocabulary in {folder} has {len(tokenizer)} pieces, but the encoder has room for "
            f"{config.vocab_size}. Use the one that was published with the weights."
        )

    candidates = namings.PADDLE_NAMINGS if from_paddle else namings.HUB_NAMINGS
    naming = namings.recognise(tensors, layout(config), candidates, origin)
    names = {variable: naming(variable) for variable in layout(config)}
    if "type_vocab_size" not in values and np.ndim(tensors.get(names[_SEGMENTS], 0)):
        config = dataclasses.replace(config, type_vocab_size=len(tensors[names[_SEGMENTS]]))
    weights = import_tensors(config, tensors, names, transposed=not from_paddle, origin=origin)
    return Pretrained(config, tokenizer, weights, revision_of(origin))


def write_checkpoint(pretrained: Pretrained, folder: Path, *, overwrite: bool = True) -> None:
    """Writes the folder whole or not at all."""
    tensors = {}
    for variable, array in pretrained.weights.items():
        flat = array.reshape(flat_shape(variable, array.shape))
        flip = variable.endswith("/kernel")
        tensors[namings.HUB(variable)] = np.ascontiguousarray(flat.T if flip else flat)
    try:
        with files.staged(folder, overwrite=overwrite) as scratch:
            files.write_json(
                scratch / settings.CONFIG_FILE, settings.hub_settings(pretrained.config)
            )
            pretrained.tokenizer.save(scratch)
            write_arrays(scratch / WEIGHTS_FILE, tensors)
    except OSError as error:
        raise UserError(f"Cannot write {folder}: {error.strerror}.") from error


def _model_folder(path: Path) -> Path:
    is_params = path.name == _PARAMS_FOLDER and not (path / WEIGHTS_FILE).exists()
    return path.parent if path.is_file() or is_params else path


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
    """The tensors, less those that are known to be no part of the encoder."""
    try:
        if path.is_dir():
            tensors = {
                file.name: paddle_files.read_tensor(file)
                for file in path.glob("[!.]*")
                if not namings.is_spare(file.name)
            }
        else:
            read = paddle_files.read_pdparams if path.suffix == ".pdparams" else read_arrays
            tensors = {name: a for name, a in read(path).items() if not namings.is_spare(name)}
    except OSError as error:
        raise UserError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
    for name, tensor in tensors.items():
        if tensor.dtype.kind in "iub":  # Quantised weights, or Paddle's way of storing bfloat16.
            raise UserError(f"Tensor {name} in {path} is {tensor.dtype}. Save it as float32.")
    return tensors
