"""Finds listed words and phrases in a post: whole, in any case, and through disguises.

It needs no dictionary. One search finds the candidates in the post's outline, where letters that
look alike are one, and gaps and repeats are gone. Each candidate is then checked as it was written.
"""

import bisect
import collections
import functools
import html
import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from ahocorasick_rs import AhoCorasick

from offenselab_lite.text.letters import lookalike, unstyled

# In Thai, Lao, Burmese, Khmer, Japanese and Chinese, a word may start or end anywhere.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"

_SIGNS = {
    "a": "4@*", "b": "68", "e": "3€*", "g": "9", "i": "1!|*", "l": "1!|", "o": "0*", "s": "5$",
    "t": "7+", "u": "*", "y": "*", "б": "6", "з": "3", "ч": "4",
}  # fmt: skip
# This maps each look-alike letter or sign to the letter that stands for it in an outline.
_OUTLINE = dict(zip("4@ч68б3€з9l1!|05$7+", "aaabbbeeegiiiiosstt", strict=True))
_VARIANTS = dict(zip("ıłøđиىة", "iloduيه", strict=True))
_NO_DECORATION = "ıñй"  # These are letters of their own: "año" is not "ano".
_SHORT = 4  # In a word of up to this many letters, an accent tends to make another word.
_TRIED = 4  # At most this many starts, and as many ends, are tried for one candidate.
_UNSEEN = "\0"

_IS_UNSPACED = re.compile(f"[{UNSPACED}]").match
_MARKUP = re.compile(r"&#?\w{1,8};|</?(?:[bisu]|em|strong|span)>|\[/?[bisu]\]")
_STARRED = re.compile(r"\w\*+\w")
_BREAK = re.compile(r"[.,:;?]\s|[。，、；？]|\w['’]\w")
_TWO_SCRIPTS = re.compile("[a-z]+ [а-я]+|[а-я]+ [a-z]+", re.IGNORECASE)
_LONG_RUN = re.compile(r"(\D)\1{3,}")
# Korean joins its particles to the end of a word, and Arabic its article to the start.
_PARTICLE = re.compile(
    r"들?(?:[아야은는이가을를도만의과와들]|이?[냐네다라고나]|이야|에게|한테|처럼|같[은이아다])(?!\w)"
)
_ARTICLE = re.compile(r"(?<!\w)(?:[وفبك]?ال|لل|يا)$")


class Found(NamedTuple):
    start: int  # The offsets count characters of the post as it was given.
    end: int
    phrase: str  # The phrase is spelt as it was listed.


class Phrases:
    """Searches posts for a list of phrases. One that ends in * matches as a prefix."""

    def __init__(self, phrases: Iterable[str]) -> None:
        phrases = list(phrases)
        # An emoji inside a word is a disguise, unless it is listed itself.
        self._outline = _Outline(frozenset(filter(_is_symbol, set("".join(phrases)))))
        spellings = collections.defaultdict(list)
        for phrase in phrases:
            # A capital may resemble a different Latin letter than its small form does.
            for spelling in dict.fromkeys([phrase.lower(), phrase.upper()]):
                marks = spelling.translate(self._outline).replace(" ", "").replace(_UNSEEN, "")
                outline = "".join(mark for mark, _ in itertools.groupby(marks))
                if not (spelling.isascii() and spelling != phrase.lower()):
                    spellings[outline].append((phrase, spelling))
        self._spellings = list(spellings.values())
        self._search = AhoCorasick(list(spellings))

    def find(self, post: str) -> list[Found]:
        text = _MARKUP.sub(_as_shown, post)
        marks = text.translate(self._outline)
        found = set(self._find(text, marks))
        for vowel in "aeiouy" if "*" in text and _STARRED.search(text) else "":
            found.update(self._find(text, text.replace("*", vowel).translate(self._outline)))
        return sorted(found)

    def _find(self, text: str, marks: str) -> Iterator[Found]:
        codes = np.frombuffer(marks.encode("utf-32-le"), np.uint32)
        places = np.flatnonzero(codes > ord(" "))
        letters, is_new = codes[places], np.ones(len(places) + 1, bool)
        is_new[1:-1] = letters[1:] != letters[:-1]
        outline = letters[is_new[:-1]].tobytes().decode("utf-32-le")
        if not (candidates := self._search.find_matches_as_indexes(outline, overlapping=True)):
            return
        at, bounds = places.tolist(), np.flatnonzero(is_new).tolist()
        for index, first, last in candidates:
            # A run of one letter may reach into the next word, as in "an noob".
            starts = [p for p in at[bounds[first] : bounds[first + 1]] if _starts_word(text, p)]
            ends = [place + 1 for place in at[bounds[last - 1] : bounds[last]]] if starts else ()
            for phrase, spelling in self._spellings[index] if starts else ():
                is_prefix = phrase.endswith("*")
                whole = [end for end in ends if is_prefix or _ends_word(text, end)]
                # A phrase of one letter or sign may stand many times in its run.
                for start in starts if last - first == 1 else starts[-_TRIED:]:
                    near = whole[(after := bisect.bisect(whole, start)) : after + _TRIED]
                    if end := next((e for e in near if self._fits(text, start, e, spelling)), 0):
                        yield Found(start, _end_of_word(text, end, is_prefix), phrase)

    def _fits(self, text: str, start: int, end: int, spelling: str) -> bool:
        shown, spelling = unicodedata.normalize("NFC", text[start:end]), spelling.rstrip("*")
        if shown.lower() == spelling:
            return True
        if _is_another_word(shown, spelling):
            return False
        words = self._outline.words(shown)
        if len(words) > 1 and all(len(word) == 1 and not _IS_UNSPACED(word) for word in words):
            if _spelling_goes_on(text, start, end):
                return False
            words = ["".join(words)]
        elif _BREAK.search(shown) and not _BREAK.search(spelling):
            return False
        letters = _LONG_RUN.sub(r"\1\1\1", " ".join(words))
        listed = " ".join(self._outline.words(spelling.replace("-", " ")))
        # A star either hides a vowel or separates two letters.
        readings = {letters, letters.replace("*", "")}
        return len(letters) <= 4 * len(listed) and any(map(_pattern(listed).fullmatch, readings))


class _Outline(dict[int, str]):
    """This table for `str.translate` keeps a text's length, and turns non-letters into spaces."""

    def __init__(self, symbols: frozenset[str]) -> None:
        self._symbols = symbols

    def __missing__(self, code: int) -> str:
        letter = _plain(chr(code))[:1] or _UNSEEN
        is_kept = _is_letter(letter) or letter in self._symbols or letter == _UNSEEN
        self[code] = _OUTLINE.get(letter, letter if is_kept else " ")
        return self[code]

    def words(self, text: str) -> list[str]:
        """Returns the plain letters and the signs of each word. A capital I may be meant as l."""
        if not text.isupper():
            text = text.replace("I", "|")
        kept = (
            "".join(_plain(each) for each in word if self[ord(each)] != " " or each == "*")
            for word in text.split()
        )
        return [word for word in kept if word.strip("*")]


def is_searchable(phrase: str) -> bool:
    return any(_is_symbol(each) or _plain(each).isalnum() for each in phrase)


@functools.lru_cache(1 << 14)
def _plain(character: str) -> str:
    """Returns the plain small letters that a character is read as, or "" if it is invisible."""
    is_accent = unicodedata.category(character) in ("Cf", "Mn", "Me")
    if (is_accent and not "\u0900" <= character < "\u1800") or character in "\0\u0640\u093c":
        return ""
    letters = unstyled(character)
    if letters < "\u0980" or "\u1e00" <= letters < "\u2000":
        letters = unicodedata.normalize("NFD", letters)[0]
    if not "Α" <= letters <= "Ω":
        letters = letters.casefold()
    if len(letters) == 1 and letters.isalpha() and "\u0250" <= letters < "\u0590":
        letters = (
            _VARIANTS.get(letters) or (letters not in _SIGNS and lookalike(letters)) or letters
        )
    return _VARIANTS.get(letters, letters).casefold()


def _is_letter(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"


def _is_symbol(character: str) -> bool:
    return character == "#" or unicodedata.category(character) == "So"


def _as_shown(markup: re.Match[str]) -> str:
    """Resolves an entity, or turns a tag into a gap, and keeps the length."""
    shown = html.unescape(markup[0]) if markup[0][0] == "&" else "_"
    return shown.ljust(len(markup[0]), _UNSEEN)


def _goes_on(text: str, edge: int, step: int) -> bool:
    """Returns whether the word that holds `edge` continues in the direction of `step`."""
    place = edge + step
    while 0 <= place < len(text) and not _plain(text[place]):
        place += step
    if not 0 <= place < len(text):
        return False
    inner, outer = _plain(text[edge])[:1] or "a", _plain(text[place])[0]
    is_apart = _IS_UNSPACED(inner) or _IS_UNSPACED(outer) or _is_symbol(inner)
    return _is_letter(outer) and not is_apart


def _starts_word(text: str, start: int) -> bool:
    if not _goes_on(text, start, -1):
        return True
    return not text.isascii() and bool(_ARTICLE.search(text, max(start - 3, 0), start))


def _ends_word(text: str, end: int) -> bool:
    return not _goes_on(text, end - 1, 1) or bool(_PARTICLE.match(text, end))


def _end_of_word(text: str, end: int, is_prefix: bool) -> int:
    while end < len(text) and (not _plain(text[end]) or (is_prefix and _goes_on(text, end - 1, 1))):
        end += 1
    return end


def _spelling_goes_on(text: str, start: int, end: int) -> bool:
    """Returns whether more single letters, other than words, stand beside, as in "c l a s s"."""
    beside = text[max(start - 3, 0) : start].split()[-1:] + text[end : end + 3].split()[:1]
    return any(len(word) == 1 and word.isalpha() and word.lower() not in "aiuyя" for word in beside)


def _is_another_word(shown: str, spelling: str) -> bool:
    """Returns whether the match is by chance: a number, or a short word in other letters."""
    if shown.endswith("!") and not shown.endswith("!!"):  # "Foo!" does not spell "fool".
        return True
    if not any(_plain(letter).isalpha() for letter in shown):
        return spelling.isalpha() and not {"@", "$"} & set(shown)
    if len(spelling) > _SHORT:
        return False
    seen, listed = set(shown.lower()), set(spelling.lower())
    accented = {letter for letter in listed if "à" <= letter < "\u0250" and letter != "ı"}
    has_own = any((c in seen) != (c in listed) for c in _NO_DECORATION) and "I" not in shown
    is_foreign = len(spelling) < _SHORT and _TWO_SCRIPTS.fullmatch(f"{shown} {spelling}")
    return bool(accented - seen or has_own or is_foreign)


@functools.lru_cache(1 << 14)
def _pattern(listed: str) -> re.Pattern[str]:
    """Builds a pattern in which each letter stands as often as listed, or three times or more."""
    parts = []
    for letter, run in itertools.groupby(listed):
        one, count = f"[{re.escape(letter + _SIGNS.get(letter, ''))}]", len(list(run))
        if letter == " ":
            parts.append(" ?")
        elif letter.isdigit() or _IS_UNSPACED(letter) or "가" <= letter <= "힣":
            parts.append(f"(?:{one}{'' if letter.isdigit() else ' ?'}){{{count}}}")
        else:
            parts.append(f"(?:{one}{{{count}}}|{one}{{3,}})")
    return re.compile("".join(parts))
