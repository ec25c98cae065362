"""Runs NLTK's `TweetTokenizer` in time that grows linearly with any input.

Posts share most of their words, so a post is cut into chunks that tokenize the same alone as in
their context, and the work on a chunk is cached.
"""

import functools
import re
from collections.abc import Callable
from typing import Any

from offenselab_lite.errors import UserError
from offenselab_lite.once import once
from offenselab_lite.text.characters import mend_surrogates

# NLTK's patterns take more than linear time, so it never sees more than this at once.
LONGEST_CHUNK = 250
_BOUNDED_CHUNK = re.compile(rf"(?:&#?\w{{1,8}};|\S){{1,{LONGEST_CHUNK}}}")
_CACHED_CHUNKS = 1 << 16

# Only a phone number or a spaced ellipsis spans a space; an entity may stand for a part of one.
_SPACE_INSIDE_TOKEN = re.compile(r" (?<=[\d\s*.);-] )(?=[\d\s*.()&-])")
_SPACE_BETWEEN_TOKENS = re.compile(r" (?:(?<![\d\s*.);-] )|(?![\d\s*.()&-]))")
_ESCAPED_AGAIN = re.compile(r"&(?:amp;)+(?=(?:amp|lt|gt|quot|nbsp|#\w+);)")

# Most chunks are English words and marks that can be no part of a link or an emoticon.
# These patterns give NLTK's tokens for them several times faster.
_WORD = r"(?:(?:#[A-Za-z])?[A-Za-z]+(?:['-][A-Za-z]+)?)"
_SIMPLE_CHUNK = re.compile(rf'(?:{_WORD}?([,!?"“”‘’…])(?!\1\1\1))*{_WORD}?\.{{0,3}}')
_SIMPLE_TOKEN = re.compile(rf"{_WORD}|\.+|.")
# A mention with an 8 is left to NLTK, which may see an emoticon in it and keep its capitals.
_WORD_OR_MENTION = re.compile("[A-Za-z]+|@(?:_?[A-Za-z0-79])+")


class TokenRewriter:
    """Splits a post into lower-cased tweet tokens, rewrites each, and joins them with spaces."""

    def __init__(self, rewrite_token: Callable[[str], str]) -> None:
        self._rewrite_token = rewrite_token
        self._cached = functools.lru_cache(_CACHED_CHUNKS)(self._rewrite_chunk)

    def __call__(self, text: str) -> str:
        if "&amp;" in text:
            text = _ESCAPED_AGAIN.sub("&", text)
        # NLTK would cut a joined emoji, such as the rainbow flag, at this variation selector.
        text = text.replace("\ufe0f\u200d", "\u200d")
        return " ".join(filter(None, map(self._cached, _chunks(text))))

    def _rewrite_chunk(self, chunk: str) -> str:
        tokens = map(mend_surrogates, chunk_tokens(chunk))
        return " ".join(" ".join(map(self._rewrite_token, tokens)).split())


def _chunks(text: str) -> list[str]:
    spanned = _SPACE_INSIDE_TOKEN.search(text)
    chunks = _SPACE_BETWEEN_TOKENS.split(text) if spanned else text.split(" ")
    if len(text) <= LONGEST_CHUNK or max(map(len, chunks)) <= LONGEST_CHUNK:
        return chunks
    return [
        part
        for chunk in chunks
        for part in (_BOUNDED_CHUNK.findall(chunk) if len(chunk) > LONGEST_CHUNK else [chunk])
    ]


def chunk_tokens(chunk: str) -> list[str]:
    """Returns NLTK's lower-cased tokens for a piece of text of bounded length."""
    if _WORD_OR_MENTION.fullmatch(chunk):
        return [chunk.lower()]
    if _SIMPLE_CHUNK.fullmatch(chunk):
        return _SIMPLE_TOKEN.findall(chunk.lower())
    return _nltk_tokenizer().tokenize(chunk)


@once
def _nltk_tokenizer() -> Any:
    """Imports NLTK on first use. That takes most of a second, and only the theses need it."""
    try:
        from nltk.tokenize import TweetTokenizer
    except ImportError as error:
        raise UserError(
            "This model reads posts as the theses do, with NLTK: pip install nltk"
        ) from error
    return TweetTokenizer(preserve_case=False)
