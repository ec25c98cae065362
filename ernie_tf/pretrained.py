"""Finds pretrained ERNIE 2.0 on the Hugging Face hub, in Baidu's archives or in files on disk."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from bert_tf.pretrained import read_settings
from core_tf.download import cache_dir
from core_tf.hub import CONFIG_FILE, find_file, find_weights
from core_tf.weights import Pretrained
from ernie_tf import archive, checkpoint
from offenselab_lite.errors import UserError
from offenselab_lite.tokenizers.word_pieces import VOCABULARY_FILE, WordPieceTokenizer

# These are the hub's ports of Baidu's two releases.
BASE, LARGE = "nghuyong/ernie-2.0-base-en", "nghuyong/ernie-2.0-large-en"
_RELEASES = {
    BASE: "https://ernie.bj.bcebos.com/ERNIE_Base_en_stable-2.0.0.tar.gz",
    LARGE: "https://ernie.bj.bcebos.com/ERNIE_Large_en_stable-2.0.0.tar.gz",
}
_FILE_SUFFIXES = checkpoint.WEIGHTS_SUFFIXES + archive.SUFFIXES


def read_pretrained(source: str | Path) -> Pretrained:
    """Reads an encoder from a hub id, a model's folder, its weights, or a release archive."""
    with _opened(source, with_weights=True) as path:
        pretrained = checkpoint.read_checkpoint(path)
    is_port = _is_hub_id(source) and str(source).partition("@")[0] in _RELEASES
    return checkpoint.with_paddles_epsilon(pretrained) if is_port else pretrained


def read_tokenizer(source: str | Path) -> WordPieceTokenizer:
    with _opened(source, with_weights=False) as path:
        return checkpoint.read_tokenizer(path)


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
    path = Path(source).expanduser().absolute()
    if not path.exists():
        raise UserError(
            f"{source} does not exist. Pass a folder, a file, a Hugging Face model id or the name "
            "of a preset, such as ernie_base."
        )
    if path.is_dir() or path.name.endswith(checkpoint.WEIGHTS_SUFFIXES):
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
    read_settings(find_file(repository, CONFIG_FILE), checkpoint.MODEL_TYPES)
    find_file(repository, VOCABULARY_FILE)
    if with_weights:
        find_weights(repository)
    # It is found anew, because a download moves the cache on to the repository's latest revision.
    return find_file(repository, CONFIG_FILE).parent
