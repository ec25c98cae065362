"""The CNN's initial word vectors: float32, `[words, size]`, in the order of the words given."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from baselines import glove
from core_tf.weights import WORD_TABLE, Pretrained
from offenselab_lite.errors import UserError
from offenselab_lite.files import expanded
from offenselab_lite.tokenizers.words import RESERVED

_RANDOM_SIZE = 300
_RANDOM_BOUND = 0.25  # This is Kim's bound.
_ENCODER_STDDEV = 0.4  # This is about GloVe's, so that one learning rate serves both.


def glove_embeddings(
    words: Sequence[str], source: Path | str | None, seed: int, data_dir: Path | None = None
) -> tuple[np.ndarray, int]:
    """Returns the words' GloVe vectors, and how many of the words were found.

    `source` is a file in GloVe's text format. None means glove.6B.300d, which is downloaded
    unless it is in `data_dir`'s folder `glove` or in the cache.
    """
    path = glove.find_default(data_dir) if source is None else expanded(source)
    found = glove.read_vectors(path, set(words).difference(RESERVED))
    if not found:
        raise UserError(
            f"{path} has a vector for no word of the training posts. Pass another file as "
            "--embeddings, or --embeddings=random."
        )
    return _complete(words, found, seed), len(found)


def random_embeddings(words: Sequence[str], seed: int) -> np.ndarray:
    return _uniform(words, _RANDOM_SIZE, _RANDOM_BOUND, seed)


def encoder_embeddings(words: Sequence[str], pretrained: Pretrained, seed: int) -> np.ndarray:
    """Returns the mean of each word's pieces in the encoder's table, centred and scaled."""
    table = pretrained.weights[WORD_TABLE]
    table = table - table.mean(axis=0)
    table *= _ENCODER_STDDEV / table.std()
    pieces = zip(words, pretrained.tokenizer.encode(words), strict=True)
    return _complete(words, {word: table[ids].mean(axis=0) for word, ids in pieces if ids}, seed)


def _complete(words: Sequence[str], found: Mapping[str, np.ndarray], seed: int) -> np.ndarray:
    """Gives the words that were not found random vectors of the same variance, as Kim did."""
    known = np.array(list(found.values()))
    matrix = _uniform(words, known.shape[1], np.sqrt(3) * known.std(), seed)
    for index, word in enumerate(words):
        if word in found and word not in RESERVED:
            matrix[index] = found[word]
    return matrix


def _uniform(words: Sequence[str], size: int, bound: float, seed: int) -> np.ndarray:
    matrix = np.random.default_rng(seed).uniform(-bound, bound, (len(words), size))
    # Training may never meet the unknown word, so it must not start out as noise.
    matrix[[word in RESERVED for word in words]] = 0
    return matrix.astype(np.float32)
