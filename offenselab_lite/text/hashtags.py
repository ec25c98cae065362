"""The words in a hashtag."""

import functools
import re

from offenselab_lite.text.segmenter import segment

_PART = re.compile(r"\d+|[^\d_#-]+")


@functools.lru_cache(1 << 14)
def hashtag_words(tag: str) -> str:
    """Lower-case words with spaces between. Callers bound the length of `tag`, which is cached.

    Digits, underscores and hyphens part words. A part with letters beyond a to z stays whole,
    since the segmenter knows English only.
    """
    words: list[str] = []
    for part in _PART.findall(tag.lower().replace("'", "")):
        words += segment(part) if part.isascii() and part.isalpha() else [part]
    return " ".join(words)
