"""Reads ERNIE 2.0 from the hub, Baidu's archives or Paddle's files, and writes the hub's format."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bert_tf.pretrained import ERNIE_EPSILON, encoder_config, import_encoder, read_settings
from core_tf.download import cache_dir
from core_tf.hub import (
    CONFIG_FILE,
    WEIGHTS_FILE,
    WEIGHTS_FILES,
    find_file,
    find_weights,
    read_tensors,
)
from core_tf.weights import SEGMENT_TABLE, Pretrained, export_tensors, import_tensors, layout
from ernie_tf import archive, paddle_files
from ernie_tf.namings import NOT_THE_ENCODER, recognise
from offenselab_lite import files
from offenselab_lite.arrays import write_arrays
from offenselab_lite.errors import UserError
from offenselab_lite.files import expanded
from offenselab_lite.tokenizers.word_pieces import VOCABULARY_FILE, WordPieceTokenizer

# These are the hub's ports of Baidu's two releases.
BASE, LARGE = "nghuyong/ernie-2.0-base-en", "nghuyong/ernie-2.0-large-en"
_RELEASES = {
    BASE: "https://ernie.bj.bcebos.com/ERNIE_Base_en_stable-2.0.0.tar.gz",
    LARGE: "https://ernie.bj.bcebos.com/ERNIE_Large_en_stable-2.0.0.tar.gz",
}
_MODEL_TYPES = ("ernie", "bert")
_WEIGHTS_SUFFIXES = (".safetensors", ".pdparams")
_FILE_SUFFIXES = _WEIGHTS_SUFFIXES + archive.SUFFIXES
_PARAMS_FOLDER = "params"
_CONFIG_FILES = (CONFIG_FILE, "ernie_config.json", "model_config.json")


def read_pretrained(source: str | Path) -> Pretrained:
    """Reads an encoder from a hub id, a model's folder, its weights, or a release archive."""
    is_port = _is_hub_id(source) and str(source).partition("@")[0] in _RELEASES
    with _opened(source, with_weights=True) as path:
        folder = _model_folder(path)
        config_path = _find_config(folder)
        # ERNIE 2.0 is a BERT to transformers too, once the epsilon and segments are spelled out.
        values = read_settings(config_path, _MODEL_TYPES) | {"model_type": "bert"}
        tokenizer = WordPieceTokenizer.load(folder)
        origin = _find_weights(folder) if path == folder else path
        is_paddles = origin.is_dir() or origin.suffix == ".pdparams"
        if is_paddles or is_port:  # Paddle's code ignores the epsilon in the config.
            values["layer_norm_eps"] = ERNIE_EPSILON
        if not is_paddles:
            return import_encoder(values, config_path, tokenizer, read_tensors(origin), origin)
        tensors = _read_paddle_tensors(origin)
        naming = recognise(tensors, origin)
        config = encoder_config(values, config_path, tokenizer, tensors.get(naming(SEGMENT_TABLE)))
        names = {variable: naming(variable) for variable in layout(config)}
        weights = import_tensors(config, tensors, names, transposed=False, origin=origin)
        return Pretrained(config, tokenizer, weights)


def read_tokenizer(source: str | Path) -> WordPieceTokenizer:
    with _opened(source, with_weights=False) as path:
        folder = _model_folder(path)
        read_settings(_find_config(folder), _MODEL_TYPES)  # This refuses other kinds of model.
        return WordPieceTokenizer.load(folder)


def write_checkpoint(pretrained: Pretrained, folder: Path, *, overwrite: bool = True) -> None:
    """Writes the folder whole or not at all."""
    tensors = export_tensors(pretrained.config.architecture, pretrained.weights, prefix="")
    try:
        with files.staged(folder, overwrite=overwrite) as scratch:
            files.write_json(scratch / CONFIG_FILE, pretrained.config.published())
            pretrained.tokenizer.save(scratch)
            write_arrays(scratch / WEIGHTS_FILE, tensors)
    except OSError as error:
        raise UserError(f"Cannot write {folder}: {error.strerror}.") from error


def _is_hub_id(source: str | Path) -> bool:
    if isinstance(source, Path) or source.endswith(_FILE_SUFFIXES):
        return False
    return not (source.startswith(("/", ".", "~")) or os.path.lexists(source))


@contextlib.contextmanager
def _opened(source: str | Path, with_weights: bool) -> Iterator[Path]:
    """Yields a folder or a file of weights."""
    if _is_hub_id(source):
        yield _fetch(str(source), with_weights)
        return
    path = expanded(source).absolute()
    if not path.exists():
        raise UserError(
            f"{source} does not exist. Pass a folder, a file, a Hugging Face model id or the name "
            "of a preset, such as ernie_base."
        )
    if path.is_dir() or path.name.endswith(_WEIGHTS_SUFFIXES):
        yield path
    elif path.name.endswith(archive.SUFFIXES):
        with archive.unpacked(path) as folder:
            yield folder
    else:
        raise UserError(
            f"{source} is no kind of checkpoint that can be read. Pass a model's folder, or a "
            f"file that ends in {', '.join(_FILE_SUFFIXES)}."
        )


def _fetch(repository: str, with_weights: bool) -> Path:
    """Returns a folder with the config, the vocabulary and, if they are wanted, the weights.

    We know no checksum of Baidu's archives, so the user fetches those. One that has been converted
    into the cache comes first, so that runs which started from it meet the same weights.
    """
    if repository not in _RELEASES:
        return _download(repository, with_weights)
    converted = cache_dir() / "ernie" / repository.rpartition("/")[2]
    if converted.is_dir():
        return converted
    try:
        return _download(repository, with_weights)
    except UserError as error:
        raise type(error)(
            f"{error} You can also download Baidu's archive, and pass it as --init_checkpoint: "
            f"{_RELEASES[repository]}"
        ) from error


def _download(repository: str, with_weights: bool) -> Path:
    read_settings(find_file(repository, CONFIG_FILE), _MODEL_TYPES)
    find_file(repository, VOCABULARY_FILE)
    if with_weights:
        find_weights(repository)
    # It is found anew, because a download moves the cache on to the repository's latest revision.
    return find_file(repository, CONFIG_FILE).parent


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
