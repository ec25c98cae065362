"""Finds and strips format markers, which show how a post was collected and not what it says."""

import re
import unicodedata
from collections.abc import Callable, Mapping

from offenselab_lite.text.characters import mend_mojibake, resolve_entities

_USER = re.compile("@USER")
_NAME = re.compile(r"(?<!\w)@(?!USER)[A-Za-z0-9_]+")
_URL = re.compile(r"\bURL\b")
_LINK = re.compile(r"(?:https?://|\bwww\.|\bpic\.twitter\.com/)[^\s\"<>“”]*")
_RETWEET = re.compile(r"\bRT\b")
_QUOTES = re.compile('["“”]')
_LEADING_MARKS = re.compile(r"\A\s*!+")
_ELLIPSIS = re.compile(r"\.{3,}")
# A retweet's colon is removed with its mention.
_MENTION_OR_LINK = re.compile(
    f"(?:{_USER.pattern}|{_NAME.pattern}):?|{_LINK.pattern}|{_URL.pattern}|{_RETWEET.pattern}:?"
)
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")
_WORD = re.compile(r"\w+(?:'\w+)*")

MARKERS: Mapping[str, Callable[[str], object]] = {
    "@USER": _USER.search,
    "@name": _NAME.search,
    "URL": _URL.search,
    "link": _LINK.search,
    "RT": _RETWEET.search,
    "HTML entity": lambda text: resolve_entities(text) != text,
    "emoji as a character": re.compile("[\u2600-\u27bf\U0001f000-\U0001faff]").search,
    "garbled UTF-8": lambda text: mend_mojibake(text) != text,
    "curly quote": re.compile("[‘’“”]").search,
    "straight double quote": re.compile('"').search,
    "leading !": _LEADING_MARKS.search,
    "line break": re.compile("\n").search,
}


def decode(text: str) -> str:
    """Gives each character one spelling, however the dataset stored it."""
    return unicodedata.normalize("NFKC", mend_mojibake(resolve_entities(text))).translate(_STRAIGHT)


def strip_markers(text: str) -> str:
    """Keeps words, hashtags, emoji and the writer's punctuation, in lower case.

    Mentions and links go altogether, since even their number tells datasets apart. So do double
    quotes and ellipses, which old clients put around a retweet and at the place where they cut it.
    """
    text = _MENTION_OR_LINK.sub(" ", _LEADING_MARKS.sub("", decode(text)))
    return " ".join(_ELLIPSIS.sub(" ", _QUOTES.sub(" ", text)).casefold().split())


def words(text: str) -> list[str]:
    """Returns a post's words. A hashtag counts as a word, without its `#`."""
    return _WORD.findall(strip_markers(text))
