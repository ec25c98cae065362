"""Plain letters in place of styled, look-alike, struck-through and invisible ones."""

import functools
import re
import unicodedata

from offenselab_lite.text.lexicon import is_common

_MARKS = (
    "\u0300-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20e2\u20e4-\u20ff\ufe20-\ufe2f"
)
_INVISIBLE = re.compile(
    "[\xad\u034f\u061c\u17b4\u17b5\u180b-\u180f\u200b\u200c\u200e\u200f\u202a-\u202e"
    "\u2060-\u206f\ufe00-\ufe0e\ufeff\U000e0000-\U000e01ef]"
    r"|(?<=[^\W\d])[\u200d\ufe0f]+"  # Elsewhere these two are part of an emoji.
)
_BLANK = re.compile("[\u115f\u1160\u3164\uffa0]")  # Letters to Unicode, but shown as a gap.
_WIDE = re.compile(r"[^\0-\x7f]")
_HALF_A_FLAG = "[\U0001f1e6-\U0001f1ff]"
_FLAG = re.compile(f"((?<!{_HALF_A_FLAG})(?:{_HALF_A_FLAG}{{2}})+(?!{_HALF_A_FLAG}))")
_STYLED_NAME = re.compile(
    r"(?:(?:NEGATIVE )?(?:CIRCLED|SQUARED)|PARENTHESIZED) LATIN \w+ LETTER (\w)"
    r"|(?:LATIN LETTER SMALL CAPITAL|REGIONAL INDICATOR SYMBOL LETTER) (\w)"
)
# Bounded, since normalising takes time with the square of a run of marks.
_PIECE = re.compile(r"\S{1,500}")
_WORD = re.compile(rf"(?:[^\W\d_]|[{_MARKS}]){{1,500}}")
_MARK, _ORDINARY_ACCENT = re.compile(f"[{_MARKS}]"), re.compile("[\u0300-\u030c]")
# Alike to a reader in most fonts, though not to Unicode's table.
_MORE_LOOKALIKES = dict(zip("вкмнптьєεηκμτυχωςІΙǫ", "bkmhntbeenkutuxwcIIq", strict=True))


def plain_letters(text: str) -> str:
    """Words that are really in another script, and real accents, stay as they are."""
    if text.isascii():
        return text
    parts = _FLAG.split(_BLANK.sub(" ", text))
    parts[::2] = (_WIDE.sub(lambda found: _unstyled(found[0]), part) for part in parts[::2])
    text = _PIECE.sub(
        lambda p: unicodedata.normalize("NFC", p[0]), _INVISIBLE.sub("", "".join(parts))
    )
    text = _WORD.sub(lambda word: _without_stray_marks(word[0]), text)
    words = _WORD.findall(text)
    # A word that is all look-alikes may be Russian. The rest of the post tells.
    is_latin = any(map(_has_latin, words)) and all(_has_latin(w) or _as_latin(w) for w in words)
    is_masked = any(_has_latin(word) and not all(map(_is_latin, word)) for word in words)

    def unmasked(found: re.Match[str]) -> str:
        word = found[0]
        if word.isascii() or not (latin := _as_latin(word)):
            return word
        if _has_latin(word):
            return latin if is_latin or is_common(latin) else word
        is_alike = is_masked or _MORE_LOOKALIKES.keys().isdisjoint(word)  # Not "Windows не так".
        return latin if is_latin and is_alike and len(word) > 1 and is_common(latin) else word

    return _WORD.sub(unmasked, text)


@functools.lru_cache(1 << 12)
def _unstyled(character: str) -> str:
    name = unicodedata.name(character, "")
    if styled := _STYLED_NAME.fullmatch(name):
        return (styled[1] or styled[2]).lower()
    plain = unicodedata.normalize("NFKC", character)
    return plain if character.isalpha() or name.startswith(("MATHEM", "FULLWIDTH")) else character


def _without_stray_marks(word: str) -> str:
    """What composing leaves over is decoration, but for one accent, as in Yoruba or for stress."""
    stray = _MARK.findall(word)
    if not stray or (len(stray) == 1 and _ORDINARY_ACCENT.match(stray[0]) and len(word) > 1):
        return word
    return _MARK.sub("", unicodedata.normalize("NFD", word))


def _has_latin(word: str) -> bool:
    return word.isascii() or any(map(_is_latin, word))


def _is_latin(letter: str) -> bool:
    return letter < "\u0250" or "\u1e00" <= letter <= "\u1eff"


def _as_latin(word: str) -> str | None:
    """None unless every letter is Latin or looks it."""
    letters = [letter if _is_latin(letter) else _lookalike(letter) for letter in word]
    return "".join(letters) if all(letters) else None


@functools.lru_cache(1 << 12)
def _lookalike(letter: str) -> str:
    from confusable_homoglyphs.confusables import confusables_data

    alike = ("".join(map(_unstyled, each["c"])) for each in confusables_data.get(letter, ()))
    found = next((each for each in alike if each.isascii() and each.isalpha()), "")
    return _MORE_LOOKALIKES.get(letter, found)
