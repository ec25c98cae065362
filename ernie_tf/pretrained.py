"""Pretrained ERNIE 2.0 and BERT, from the Hugging Face hub, Baidu's archives or files on disk."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from core_tf.download import cache_dir
from core_tf.hub import find_file
from core_tf.pretrained import Pretrained
from ernie_tf import archive
from ernie_tf.checkpoint import (
    WEIGHTS_FILE,
    WEIGHTS_SUFFIXES,
    read_checkpoint,
    read_tokenizer,
)
from ernie_tf.settings import CONFIG_FILE, ERNIE_EPSILON, read_settings
from offenselab_lite.errors import UserError
from offenselab_lite.tokenizers.word_pieces import VOCABULARY_FILE, WordPieceTokenizer

PRESETS = {
    "ernie_base": "nghuyong/ernie-2.0-base-en",
    "ernie_large": "nghuyong/ernie-2.0-large-en",
    "bert_base": "google-bert/bert-base-uncased",
    "minilm_l6": "sentence-transformers/all-MiniLM-L6-v2",
    "minilm_l12": "sentence-transformers/all-MiniLM-L12-v2",
}

_RELEASES = {
    PRESETS["ernie_base"]: "https://ernie.bj.bcebos.com/ERNIE_Base_en_stable-2.0.0.tar.gz",
    PRESETS["ernie_large"]: "https://ernie.bj.bcebos.com/ERNIE_Large_en_stable-2.0.0.tar.gz",
}
_FILE_SUFFIXES = WEIGHTS_SUFFIXES + archive.SUFFIXES


def load_encoder(source: str | Path, num_layers: int | None = None) -> Any:
    """A Model Garden `BertEncoder` with dict outputs.

    Args:
        source: A preset, a hub id or a folder, a file of weights, or a release archive.
        num_layers: Keeps only so many of the first layers.

    Example:
        >>> encoder = ernie_tf.load_encoder("ernie_base", num_layers=4)  # doctest: +SKIP
    """
    pretrained = load_pretrained(source).with_layers(num_layers)

    from core_tf import garden  # Only now, so that a bad source fails before TensorFlow starts.

    return garden.load_encoder(pretrained)


def load_pretrained(source: str | Path) -> Pretrained:
    """`source` is a preset, a hub id, a model's folder, its weights, or a release archive."""
    repository = _repository(source)
    if repository is None:
        with _opened(source) as path:
            return read_checkpoint(path)
    pretrained = read_checkpoint(_fetch(repository, WEIGHTS_FILE, VOCABULARY_FILE))
    if repository.partition("@")[0] not in _RELEASES:
        return pretrained
    # These weights were trained in Paddle, whatever a port's config says.
    config = dataclasses.replace(pretrained.config, layer_norm_epsilon=ERNIE_EPSILON)
    return dataclasses.replace(pretrained, config=config)


def load_tokenizer(source: str | Path) -> WordPieceTokenizer:
    """The tokenizer of `load_pretrained(source)`, for which the hub's weights are not needed."""
    repository = _repository(source)
    if repository is None:
        with _opened(source) as path:
            return read_tokenizer(path)
    return read_tokenizer(_fetch(repository, VOCABULARY_FILE))


def _repository(source: str | Path) -> str | None:
    """The hub id that `source` stands for, or None if it means something on disk."""
    if source in PRESETS:
        return PRESETS[str(source)]
    if isinstance(source, Path) or source.endswith(_FILE_SUFFIXES):
        return None
    return None if source.startswith(("/", ".", "~")) or os.path.lexists(source) else source


@contextlib.contextmanager
def _opened(source: str | Path) -> Iterator[Path]:
    path = Path(source).expanduser().absolute()
    if not path.exists():
        raise UserError(
            f"{source} does not exist. Pass a folder, a file, a Hugging Face model id or one of "
            f"{', '.join(PRESETS)}."
        )
    if path.is_dir() or path.name.endswith(WEIGHTS_SUFFIXES):
        yield path
    elif path.name.endswith(archive.SUFFIXES):
        with archive.unpacked(path) as folder:
            yield folder
    else:
        raise UserError(
            f"{source} is no kind of checkpoint that can be read. Pass a model's folder, or a "
            f"file that ends in {', '.join(_FILE_SUFFIXES)}."
        )


def _fetch(repository: str, *names: str) -> Path:
    """A folder with the config and `names`.

    We know no checksum of Baidu's archives, so the user fetches those. One that has been converted
    into the cache comes first, so that runs which started from it meet the same weights.
    """
    if repository not in _RELEASES:
        return _fetch_from_hub(repository, *names)
    converted = cache_dir() / "ernie" / repository.rpartition("/")[2]
    if converted.is_dir():
        return converted
    try:
        return _fetch_from_hub(repository, *names)
    except UserError as error:
        raise type(error)(
            f"{error} You can also download Baidu's archive, and pass it as --init_checkpoint: "
            f"{_RELEASES[repository]}"
        ) from error


def _fetch_from_hub(repository: str, *names: str) -> Path:
    read_settings(find_file(repository, CONFIG_FILE))  # Refuses other models before the download.
    for name in names:
        find_file(repository, name)
    # Found anew, because a download moves the cache on to the repository's latest revision.
    return find_file(repository, CONFIG_FILE).parent
