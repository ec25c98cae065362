"""Finds, downloads and reads files in GloVe's text format."""

import codecs
import zipfile
import zlib
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np

from core_tf.download import cache_dir, download
from offenselab_lite.errors import UnavailableError, UserError

_URL = "https://nlp.stanford.edu/data/glove.6B.zip"
_SHA256 = "617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb"
_ARCHIVE = "glove.6B.zip"
_MEMBER = "glove.6B.300d.txt"


def find_default(data_dir: Path | None) -> Path:
    """Finds glove.6B.300d or its archive in the data folder or the cache, or else downloads it."""
    cache = cache_dir() / "glove"
    folders = [cache] if data_dir is None else [data_dir / "glove", cache]
    for path in (folder / name for folder in folders for name in (_MEMBER, _ARCHIVE)):
        if path.is_file():
            return path
    try:
        download(_URL, cache / _ARCHIVE, _SHA256)
    except UserError as error:
        raise UnavailableError(
            f"Kim's CNN needs GloVe's word vectors. {error} Put {_ARCHIVE} or {_MEMBER} in "
            f"{folders[0]}, or choose other vectors: --embeddings=FILE (any file in GloVe's text "
            "format), --embeddings=random, or --embeddings=albert_base (or bert_base)."
        ) from error
    return cache / _ARCHIVE


def read_vectors(path: Path, words: Collection[str]) -> dict[str, np.ndarray]:
    """Returns the vectors of those `words` that a text file, or GloVe's own archive, holds."""
    try:
        if path.suffix != ".zip":
            with path.open("rb") as file:
                return _parse(file, words, path)
        with zipfile.ZipFile(path) as archive, archive.open(_MEMBER) as member:
            return _parse(member, words, f"{_MEMBER} in {path}")
    except OSError as error:
        raise UserError(
            f"Cannot read the word vectors in {path}: {error.strerror}. Check --embeddings."
        ) from error
    except (zipfile.BadZipFile, zlib.error, KeyError) as error:
        raise UserError(
            f"{path} is damaged, or has no {_MEMBER}. Delete it if it was downloaded, or unpack "
            "it and pass the text file as --embeddings."
        ) from error


def _parse(lines: Iterable[bytes], words: Collection[str], origin: object) -> dict[str, np.ndarray]:
    # Lines stay bytes, because some of GloVe's words are spaces in Unicode.
    wanted = {word.encode(): word for word in words}
    vectors = {}
    size = 0
    for number, line in enumerate(lines, 1):
        fields = line.removeprefix(codecs.BOM_UTF8).split()
        # word2vec and fastText open with the number of words and their size.
        if not fields or (number == 1 and len(fields) == 2 and b"".join(fields).isdigit()):
            continue
        try:
            size = size or len(_numbers(fields[1:]))
            if _word_of(fields, size) in wanted:
                vectors[wanted.pop(fields[0])] = _numbers(fields[1:])
        except ValueError as error:
            raise UserError(
                f"{origin}, line {number}: {error}. Each line should be a word and then "
                f"{size or 'its'} numbers, separated by spaces, in UTF-8."
            ) from error
    return vectors


def _word_of(fields: list[bytes], size: int) -> bytes:
    """Returns a line's word. A few of glove.840B's words hold spaces, such as `. . .`."""
    if len(fields) <= size or (len(fields) > size + 1 and _is_number(fields[-size - 1])):
        raise ValueError(f"{len(fields) - 1} values follow the word")
    return b" ".join(fields[:-size])


def _numbers(fields: list[bytes]) -> np.ndarray:
    if not fields:
        raise ValueError("no numbers follow the word")
    for field in fields:
        if not _is_number(field):
            raise ValueError(f"{field[:30].decode(errors='replace')!r} is not a number")
    return np.array([*map(float, fields)], np.float32)


def _is_number(field: bytes) -> bool:
    try:
        return abs(float(field)) < 1e30  # This rules out NaN, and what is infinite in float32.
    except ValueError:
        return False
