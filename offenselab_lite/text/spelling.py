"""Ordinary spelling for l33t, s p a c e d, d.o.t.t.e.d, streeetched, runtogether and @words."""

import functools
import itertools
import re
import string

from offenselab_lite.text.lexicon import is_common, is_everyday, is_listed, rank
from offenselab_lite.text.segmenter import segment

_LETTERS_FOR = {
    "0": "o", "1": "il", "3": "e", "4": "a", "5": "s", "7": "t", "8": "b", "9": "g",
    "@": "a", "$": "s", "!": "i", "|": "li", "+": "t",
}  # fmt: skip
_MOST_READINGS = 64
_LOWEST_DOUBLED_RANK = 5000  # Up to here, "offf" is "off", though "of" is more frequent.
_SHORTEST_MEAN_WORD = 2.5  # Any letters can be cut into words that are shorter.
_WORDS_IN_CHAT = set("aiury")  # As in "u r a fool".

_SINGLE = r"[A-Za-z0-9@$!]"
_DOTTED = re.compile(
    rf"(?<![^\W_])(?<!\w['’]){_SINGLE}([-._*/|~·•]){_SINGLE}(?:\1{_SINGLE}){{0,200}}(?![^\W_])"
)
_SPACED = re.compile(rf"(?<![\w@$])(?<!\w['’*]){_SINGLE}(?: {_SINGLE}(?![\w@$*])){{1,200}}")
_PARTED = re.compile(
    r"(?<![^\W_])(?<!\w['’])[A-Za-z]([\s,.;:+-]{1,3})[A-Za-z](?:\1[A-Za-z]){2,30}(?![^\W_])"
)
_WITH_SIGNS = re.compile(
    r"(?<![\w@$#&])(?<!\d[.,:])(?=[A-Za-z]*[0-9@$!|+])[\w@$][\w@$!|+]{0,29}(?<=[\w$@])(?![\w@$]|[.,:]\d)"
)
# Prices, amounts with a unit, ordinals and versions.
_REALLY_A_NUMBER = re.compile(
    r"(?-i:[A-Z]{0,2})\$\d+[kmb]?|\d+\$|[vq]\d+|\d*(?:1st|2nd|3rd|\dth)"
    r"|(?![14]s$)\d+(?:[ap]m|[kmgt]b|[kcm]?m|[km]?g|ml|ft|lbs?|hrs?|[dhkpsvwx])",
    re.IGNORECASE,
)
_HANDLE = re.compile(r"(?<![\w@])@(?!USER)([A-Za-z0-9]{1,30})(?!\w)")
_STRETCHED = re.compile(r"\b(?=[A-Za-z]{0,30}?([A-Za-z])\1\1)[A-Za-z]{3,60}\b")
_RUN = re.compile(r"(.)\1{2,}")
_LONG_WORD = re.compile(r"(?<![\w@#])[A-Za-z]{16,}(?!\w)")


def plain_spelling(text: str) -> str:
    text = _PARTED.sub(_as_one_word, _joined(_joined(text, _DOTTED), _SPACED))
    if "@" in text:
        text = _HANDLE.sub(_word_or_handle, text)
    return _LONG_WORD.sub(_taken_apart, _STRETCHED.sub(_unstretched, _without_leet(text)))


def _as_one_word(found: re.Match[str]) -> str:
    """Commas and wide gaps part real lists too, so the letters must spell a common word."""
    word = found[0][:: len(found[1]) + 1]
    return word if is_common(word) and word.lower() not in string.ascii_lowercase else found[0]


def _taken_apart(found: re.Match[str]) -> str:
    """Left whole, a long run is one unknown token, whatever it says."""
    letters = found[0]
    if is_listed(letters) or _RUN.fullmatch(letters):
        return letters
    words = segment(letters.lower())
    is_english = is_everyday(words) and len(letters) >= _SHORTEST_MEAN_WORD * len(words)
    return " ".join(words) if is_english else letters


def _joined(text: str, pattern: re.Pattern[str]) -> str:
    """Two letters, as in "a.m.", are joined only in a post that has longer runs."""
    runs = [run[0][::2] for run in pattern.finditer(text)]
    if not any(len(letters) > 2 and _is_mostly_letters(letters) for letters in runs):
        return text
    return pattern.sub(lambda run: _as_words(run[0][::2]) or run[0], text)


def _is_mostly_letters(letters: str) -> bool:
    return 2 * sum(map(str.isalpha, letters)) > len(letters)


def _as_words(letters: str) -> str | None:
    if not _is_mostly_letters(letters):
        return None
    if not letters.isalpha():
        return letters if len(letters) > 6 or _reading(letters) else None
    if _WORDS_IN_CHAT.issuperset(letters.lower()):
        return None
    if len(letters) == 2 and is_common(letters):
        return letters
    words = segment(letters.lower())
    return None if len(letters) == 2 else letters if len(words) == 1 else " ".join(words)


def _word_or_handle(found: re.Match[str]) -> str:
    word = found[1]
    if not word.isalpha():
        reading = _reading(word)
        return word if reading and _is_surely_leet(word, reading) else found[0]
    word = _STRETCHED.sub(_unstretched, word)
    return word if is_common(word) and rank(word) <= rank(f"a{word}") else found[0]


def _without_leet(text: str) -> str:
    """A doubtful word, such as `t0` or `mp3`, is read as l33t only beside one that surely is."""
    readings = {word: _reading(word) for word in _WITH_SIGNS.findall(text)}
    if not any(reading and _is_surely_leet(word, reading) for word, reading in readings.items()):
        return text
    return _WITH_SIGNS.sub(lambda found: readings[found[0]] or found[0], text)


@functools.lru_cache(1 << 14)
def _reading(word: str) -> str | None:
    if not any(map(str.isalpha, word)) or _REALLY_A_NUMBER.fullmatch(word):
        return None
    choices = itertools.product(*(_LETTERS_FOR.get(sign, sign) for sign in word))
    best = min(map("".join, itertools.islice(choices, _MOST_READINGS)), key=rank)
    if not is_common(best):
        return None
    return best.upper() if word.isupper() else best


def _is_surely_leet(word: str, reading: str) -> bool:
    stem = word.rstrip("0123456789")
    if not stem.isalpha():
        return len(word) > 2
    # "hat3" is, but not "part5" or "ps4".
    return len(word) > 3 and word[-1] != "5" and rank(reading) < rank(stem)


def _unstretched(found: re.Match[str]) -> str:
    word = found[0]
    if is_common(word):
        return word
    doubled, single = (_RUN.sub(r"\1" * times, word) for times in (2, 1))
    shorter = doubled if rank(doubled) < _LOWEST_DOUBLED_RANK else min(single, doubled, key=rank)
    return shorter if len(shorter) > 1 and is_common(shorter) else word
