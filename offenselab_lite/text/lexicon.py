"""Ranks the words of English by frequency, which decides whether a disguise may be undone."""

import functools
import itertools
import re
from collections.abc import Sequence
from pathlib import Path

from offenselab_lite.once import once

_UNLISTED = 1_000_000
_EVERYDAY_RANK = 20_000
_FREQUENT_RANK = 300
# The limit depends on a word's length. Nearly any few letters abbreviate something, so a short word
# must be more frequent.
_LOWEST_RANKS = {1: 150, 2: 700, 3: 12_000, 4: 60_000, 5: 100_000}
_PLAIN_WORD = re.compile(r"""(?<![^\s"(])[A-Za-z\xc0-\u024f]{2,15}(?=[.,:;!?")]*(?!\S))""")


def is_common(word: str) -> bool:
    return rank(word) < _LOWEST_RANKS.get(len(word), _UNLISTED)


def is_listed(word: str) -> bool:
    return rank(word) < _UNLISTED


def is_everyday(words: Sequence[str]) -> bool:
    """Returns whether most letters are in everyday English words. Short words thus weigh little."""
    return _everyday_letters(words) >= 0.8 * sum(map(len, words))


def frequent_in(words: Sequence[str]) -> int:
    """Counts the most frequent English words, without the short ones that languages share."""
    frequent = _most_frequent(_FREQUENT_RANK)
    return len([word for word in words if len(word) > 2 and word.lower() in frequent])


@functools.lru_cache(8)
def may_be_english(post: str) -> bool:
    """Returns whether the post's plain Latin words, if any, are mostly everyday English."""
    words = _PLAIN_WORD.findall(post[:1000])
    return _everyday_letters(words) >= 0.6 * sum(map(len, words)) - 3


def _everyday_letters(words: Sequence[str]) -> int:
    everyday = _most_frequent(_EVERYDAY_RANK)
    return sum([len(word) for word in words if word.lower() in everyday])


def rank(word: str) -> int:
    """Returns the word's rank by frequency, which is 0 for the most frequent."""
    return _ranks().get(word.lower(), _UNLISTED)


def frequent_words(count: int) -> list[str]:
    from wordsegment import Segmenter

    with Path(Segmenter.UNIGRAMS_FILENAME).open(encoding="utf-8") as lines:
        return [line.partition("\t")[0] for line in itertools.islice(lines, count)]


def read_counts(path: str) -> tuple[list[str], list[str]]:
    """Reads a `wordsegment` file's words and counts. The counts stay text, as few are needed."""
    fields = Path(path).read_text(encoding="utf-8").strip().replace("\n", "\t").split("\t")
    return fields[::2], fields[1::2]


@once
def _most_frequent(count: int) -> frozenset[str]:
    """Loads only the top words, which is enough for most posts and 20 times as fast."""
    return frozenset(frequent_words(count))


@once
def _ranks() -> dict[str, int]:
    from wordsegment import Segmenter

    words, _ = read_counts(Segmenter.UNIGRAMS_FILENAME)
    return dict(zip(words, itertools.count()))
