"""Cleans a post in any language to all the text that a reader can see, in lower case."""

import functools
import re
import unicodedata

from offenselab_lite.text import addresses, letters, markup, tuned
from offenselab_lite.text.censored import restore_evident
from offenselab_lite.text.characters import mend_mojibake, resolve_entities
from offenselab_lite.text.lexicon import is_everyday
from offenselab_lite.text.reader import named_hearts
from offenselab_lite.text.spelling import careful_spelling

_STAND_INS = str.maketrans(
    tuned.PLAIN_PUNCTUATION
    | {"`": "'", "…": "...", "♡": " heart ", "_": " "}
    | dict.fromkeys(map(chr, [*range(10), *range(11, 30), 31, 127]), " ")
)
# Portuguese capitals before a closing mark, as in "AMANHÃ…", only look like mojibake.
_AFTER_FINAL_TILDE = re.compile(r"(?<=[A-Z]Ã)(?=[…”’»\xa0](?!\w))")
_LINE_BREAK = re.compile(r"\r\n?|[\v\f\x1e\x85\u2028\u2029]")
_SPACES, _SPACE_AT_BREAK = re.compile(r"[^\S\n\x1e]+"), re.compile(r" (?=\s)|(?<=\s) ")
_SYMBOLS = re.compile(r"[^\w\0-\x7f](?: ?[^\w\0-\x7f]){0,100}")
# No Portuguese word starts with Ç, and in French only "ÇA" does.
_TURKISH = re.compile(r"[İıĞğŞş]|\bÇ[IOÖÜ]")
_WORD = re.compile(r"\w+")


def rewrite(text: str) -> str:
    return join_lines(rewrite_lines(text))


def join_lines(cleaned: str) -> str:
    """Joins the lines, and drops a final full stop.

    In the corpora it is mostly harmless posts that end in one, so it would let abuse pass.
    """
    return " ".join(cleaned.split()).rstrip(" .。।")


def rewrite_lines(text: str) -> str:
    """Cleans a post, and keeps its lines. Text from inside markup follows `markup.ASIDE`."""
    text = "".join(map(mend_mojibake, _AFTER_FINAL_TILDE.split(resolve_entities(text))))
    text = letters.own_letters(_LINE_BREAK.sub("\n", text))
    text = addresses.spell_addresses(markup.with_all_words(letters.unbracketed(text)))
    text = restore_evident(named_hearts(text).lstrip("!"))
    text = markup.without_italics(markup.without_emphasis(letters.without_inner_emoji(text)))
    text = addresses.spell_hashtags(addresses.spell_handles(text))
    text = careful_spelling(restore_evident(text)).translate(_STAND_INS)
    if not text.isascii():
        text = _SYMBOLS.sub(lambda run: _plain_symbols(run[0]), text)
    text = tuned.LONG_RUN.sub(_shortened, _lower(text))
    return tuned.in_fewer_tokens(_SPACE_AT_BREAK.sub("", _SPACES.sub(" ", text)).strip(" "))


@functools.lru_cache(1 << 14)
def _plain_symbols(run: str) -> str:
    """Names emoji. Marks, punctuation and currencies stay, and ornaments go."""
    return "".join(map(_kept, tuned.name_each_emoji_once(run)))


def _kept(character: str) -> str:
    category = unicodedata.category(character)
    if category in ("Cf", "Me") or character == "\ufe0f":
        return ""
    is_kept = category[0] in "LMNP" or category == "Sc" or character in "°×№～"
    return character if is_kept or character.isascii() else " "


def _lower(text: str) -> str:
    """Lower-cases the text. In Turkish the small İ is i, and the small I is ı."""
    if "I" in text and _TURKISH.search(text):
        text = _WORD.sub(lambda w: w[0] if is_everyday([w[0]]) else w[0].replace("I", "ı"), text)
    return text.replace("İ", "i").lower()


def _shortened(run: re.Match[str]) -> str:
    """Shortens a run to three. Brazilian laughter keeps four k's, or it would name the Klan."""
    return run[1] * (4 if run[1] == "k" else 3)
