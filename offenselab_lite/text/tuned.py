"""Cleans posts into the plain text that a pretrained model knows, alike in every dataset."""

import functools
import re
import unicodedata
from collections.abc import Callable

from offenselab_lite.text.censored import restore_censored
from offenselab_lite.text.characters import mend_mojibake, resolve_entities
from offenselab_lite.text.emoji_names import name_emoji
from offenselab_lite.text.segmenter import hashtag_words

# ALBERT's vocabulary holds !"#$%&'()*+,-./:;=?[]£€ and the en dash, and no other punctuation.
_ASCII_STAND_INS = str.maketrans(
    {"@": " at ", "`": "'", "{": "(", "}": ")", "\\": "/"}
    | dict.fromkeys([*"<>^_|~\x7f", *map(chr, range(32))], " ")
)
PLAIN_PUNCTUATION = (
    dict.fromkeys("‘’‚‛′´ʼ", "'")
    | dict.fromkeys("“”„‟″«»", '"')
    | dict.fromkeys("‐‑‒−", "-")
    | dict.fromkeys("—―", "–")
)
_WIDE_STAND_INS = str.maketrans(
    PLAIN_PUNCTUATION
    | {"‹": "'", "›": "'", "⁄": "/", "。": ".", "、": ",", "×": "x", "♡": " heart "}
)
_KNOWN_SYMBOLS = "£€–"

# The run is bounded, to keep the cache small and the time linear. A keycap emoji starts with ASCII.
_WIDE_RUN = re.compile(r"(?:[#*0-9](?=\ufe0f?\u20e3)|[^\0-\x7f])(?: ?[^\0-\x7f]){0,100}")
_SKIN_TONE = re.compile(r" (?:medium-)?(?:light|medium|dark) skin tone")
LINK = re.compile(r"(?:https?://|\bwww\.|\bpic\.twitter\.com/)[^\s\"<>“”]*|\bURL\b")
_MENTION = r"(?:@USER|(?<!\w)@[A-Za-z0-9_]+)"
_MENTION_RUN = re.compile(rf"(?:\bRT )?(?:(?<!\S)\.)?{_MENTION}:?(?:[\s,]*{_MENTION}:?)*")
_HASHTAG = re.compile(r"(?<!\w)#(\w{1,250})|#(?=[A-Z][a-z])(\w{1,250})")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
LONG_RUN = re.compile(r"([^\d\s])\1{3,}")
_LINK_RUN = re.compile(r"\bhttp(?: http\b)+")
_SPACE_BEFORE_MARK = re.compile(r" (?=[.,!?](?!\w)|'s\b)")


def rewrite(text: str) -> str:
    text = mend_mojibake(resolve_entities(text))
    return tidy(LINK.sub(" http ", text.lstrip("!")), simplify_wide)


def tidy(text: str, simplify: Callable[[str], str]) -> str:
    """Does the cleaning that comes after links. `simplify` rewrites a run beyond ASCII."""
    if not text.isascii():
        text = _WIDE_RUN.sub(lambda run: simplify(run[0]), text)
    text = restore_censored(text)
    if "@" in text:
        text = _MENTION_RUN.sub(" user ", text)
    if "#" in text:
        text = _HASHTAG.sub(_spell_hashtag, text)
    text = text.replace("<3", " heart ").translate(_ASCII_STAND_INS)
    return LONG_RUN.sub(r"\1\1\1", in_fewer_tokens(" ".join(text.split())))


def in_fewer_tokens(text: str) -> str:
    """Keeps one of a run of links, and drops any space before a mark, which ALBERT would count."""
    return _SPACE_BEFORE_MARK.sub("", _LINK_RUN.sub("http", text))


def _spell_hashtag(match: re.Match[str]) -> str:
    tag = match[1] or match[2]
    if tag.isdigit():  # "#1" is a rank.
        return match[0]
    return f" {hashtag_words(_CAMEL_HUMP.sub('_', tag))}"


@functools.lru_cache(1 << 14)
def simplify_wide(run: str) -> str:
    """Names each emoji in a run of non-ASCII characters once, and keeps letters of any script."""
    # Stand-ins go in before normalising, which would split ´, and after it, which turns ½ into 1⁄2.
    run = name_each_emoji_once(run).translate(_WIDE_STAND_INS)
    run = unicodedata.normalize("NFKC", run).translate(_WIDE_STAND_INS)
    return "".join(map(_keep_or_drop, run))


def name_each_emoji_once(run: str) -> str:
    named: set[str] = set()

    def name_once(name: str) -> str:
        name = _SKIN_TONE.sub("", name)
        is_repeat = name in named
        named.add(name)
        return "" if is_repeat else name

    return name_emoji(run, name_once)


def _keep_or_drop(character: str) -> str:
    category = unicodedata.category(character)
    if category in ("Cf", "Me"):  # An invisible character or a frame separates no words.
        return ""
    is_kept = character.isascii() or category[0] in "LMN" or character in _KNOWN_SYMBOLS
    return character if is_kept else " "
