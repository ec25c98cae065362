"""Cleans posts as Bulukin (2021) and Singh (2020) did."""

import re

from offenselab_lite.text.censored import restore_censored
from offenselab_lite.text.emoji_names import name_emoji
from offenselab_lite.text.segmenter import hashtag_words
from offenselab_lite.text.tweet_tokens import TokenRewriter

_THREE_MENTIONS = "@USER @USER @USER"
_MENTION_RUN = re.compile(r"@USER(?:\s+@USER){3,}")
_MENTION_RUN_AND_SPACE = re.compile(rf"{_MENTION_RUN.pattern}\s*")
_LINK = re.compile(r"https?://\S+")
_LINK_PLACEHOLDER = re.compile(r"URL(?<!\wURL)\b")  # The literal comes first, for a quick search.


def bulukin(text: str) -> str:
    text = _MENTION_RUN.sub(_THREE_MENTIONS, _shorten_opening(text))
    text = _LINK_PLACEHOLDER.sub("http", _LINK.sub("http", text))
    return _bulukin_tokens(text).replace("@", "[at]")


def original_code(text: str) -> str:
    """Keeps `URL` and `@`, and glues the next word onto a shortened run of mentions."""
    text = _MENTION_RUN_AND_SPACE.sub(_THREE_MENTIONS, _shorten_opening(text))
    return _bulukin_tokens(_LINK.sub("http", text))


def singh(text: str) -> str:
    return _singh_tokens(restore_censored(text.replace("@USER", " ")))


def _shorten_opening(text: str) -> str:
    return "!" + text.lstrip("!") if text.startswith("!!") else text


def _bulukin_token(token: str) -> str:
    if token.isascii() and not token.startswith("#"):
        return "" if token == "rt" else token
    words = name_emoji(token, ": {} :".format).split()
    return " ".join(f"# {hashtag_words(word)}" if word[0] == "#" else word for word in words)


def _singh_token(token: str) -> str:
    words = name_emoji(token, str).lower().split()
    return " ".join((hashtag_words(word) or word) if word[0] == "#" else word for word in words)


tweet_tokenizer = TokenRewriter(str)
_bulukin_tokens = TokenRewriter(_bulukin_token)
_singh_tokens = TokenRewriter(_singh_token)
