"""Lists the linear models' sets of features. Importing this module loads no heavy library.

A saved model names its features, so the terms of a row must not change: add a row instead.
"""

import functools
import itertools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from offenselab_lite.text.tweet_tokens import LONGEST_CHUNK, chunk_tokens

DEFAULT_PENALTY = 1e-4  # This is scikit-learn's L2 penalty for SGD.

_LONG_WORD = re.compile(r"\w\w+")  # This is scikit-learn's default.
_WORD_OR_MARK = re.compile(r"\w+(?:'\w+)?|\S")
_BOUNDED_CHUNK = re.compile(rf"\S{{1,{LONGEST_CHUNK}}}")
_cached_tokens = functools.lru_cache(1 << 16)(chunk_tokens)


@dataclass(frozen=True)
class Features:
    description: str
    analyzers: tuple[Callable[[str], list[str]], ...]  # Each lists one kind of a post's terms.
    tfidf: bool
    log_counts: bool = False  # A term that occurs n times counts 1 + ln n.
    # A term of a single training post is dropped, unless posts are few.
    drops_rare_terms: bool = False
    # The theses name no training settings, so their features keep scikit-learn's plain SGD.
    svm_penalty: float = DEFAULT_PENALTY
    averages_weights: bool = False  # The average covers the second half of training.
    libraries: tuple[str, ...] = ()  # These libraries shape the terms.


def _words(text: str) -> list[str]:
    return _LONG_WORD.findall(text.lower())


def _tweet_tokens(text: str) -> list[str]:
    chunks = text.split() if len(text) <= LONGEST_CHUNK else _BOUNDED_CHUNK.findall(text)
    return list(itertools.chain.from_iterable(map(_cached_tokens, chunks)))


def _word_ngrams(text: str) -> list[str]:
    words = _WORD_OR_MARK.findall(text.lower())
    return words + [f"{first} {second}" for first, second in itertools.pairwise(words)]


def _character_ngrams(text: str) -> list[str]:
    words = [f" {word} " for word in text.lower().split()]
    return [
        word[start : start + size]
        for word in words
        for size in (2, 3, 4, 5)
        for start in range(len(word) - size + 1)
    ]


FEATURES: Mapping[str, Features] = {
    "tweet_tfidf": Features(
        "Bulukin (2021): TF-IDF of NLTK's tweet tokens.",
        (_tweet_tokens,),
        tfidf=True,
        libraries=("nltk",),
    ),
    "counts": Features("Singh (2020): bag-of-words counts.", (_words,), tfidf=False),
    "ngrams": Features(
        "TF-IDF of words, pairs of words, and runs of 2 to 5 characters.",
        (_word_ngrams, _character_ngrams),
        tfidf=True,
        log_counts=True,
        drops_rare_terms=True,
        svm_penalty=4e-4,  # This was chosen by cross-validation.
        averages_weights=True,
    ),
}
