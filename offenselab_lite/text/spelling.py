"""Respells l33t, s p a c e d, d.o.t.t.e.d, streeetched, runtogether and @words as usual."""

import functools
import itertools
import re
import string

from offenselab_lite.text.lexicon import is_common, is_everyday, is_listed, may_be_english, rank
from offenselab_lite.text.segmenter import english_words, segment

_LETTERS_FOR = {
    "0": "o", "1": "il", "3": "e", "4": "a", "5": "s", "7": "t", "8": "b", "9": "g",
    "@": "a", "$": "s", "!": "i", "|": "li", "+": "t",
}  # fmt: skip
_MOST_READINGS = 64
_LOWEST_DOUBLED_RANK = 5000  # Up to this rank, "offf" is "off", though "of" is more frequent.
_SHORTEST_MEAN_WORD = 2.5  # Any letters can be cut into words that are shorter.
_WORDS_IN_CHAT = set("aiury")  # These letters are words in chat, as in "u r a fool".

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
# This matches prices, amounts with a unit, ordinals and versions.
_REALLY_A_NUMBER = re.compile(
    r"(?-i:[A-Z]{0,2})\$\d+[kmb]?|\d+\$|[vq]\d+|\d*(?:1st|2nd|3rd|\dth)"
    r"|(?![14]s$)\d+(?:[ap]m|[kmgt]b|[kcm]?m|[km]?g|ml|ft|lbs?|hrs?|[dhkpsvwx])",
    re.IGNORECASE,
)
_HANDLE = re.compile(r"(?<![\w@])@(?!USER)([A-Za-z0-9]{1,30})(?!\w)")
_STRETCHED = re.compile(r"\b(?=[A-Za-z]{0,30}?([A-Za-z])\1\1)[A-Za-z]{3,60}\b")
_RUN = re.compile(r"(.)\1{2,}")
_LONG_WORD = re.compile(r"(?<![\w@#])[A-Za-z]{16,}(?!\w)")

_ANY_SINGLE = r"[A-Za-z0-9@$!\xc0-\u024f\u0400-\u04ff\u0621-\u064a]"
_ANY_PARTED = [
    re.compile(
        rf"(?<![^\W_])(?<![@$*])(?<!\w['’]){_ANY_SINGLE}({gap}){_ANY_SINGLE}"
        rf"(?:\1{_ANY_SINGLE})*(?![^\W_]|['’]\w|[$*]\W)"
    )
    for gap in ("[-._*/|~·•+]", r"[,.;:-] ", " ", r"[,;:\n]| {2,3}| - ")
]
_ASCII_WORD = re.compile("[A-Za-z]+")
_INNER_SIGN = re.compile(r"[A-Za-z][^A-Za-z]+[A-Za-z]")
_TIME_OR_PRICE = re.compile(r"\d+h\d+|[A-Z]\$+")
_ONE_LETTER_WORDS = set("aeiouyrwzàéèавикосуяو")
_LONGEST_SEGMENTED = 2000
_LOWEST_SURE_RANK = 60_000  # Rarer entries of the English list are often foreign or misspelt.


def plain_spelling(text: str) -> str:
    text = _PARTED.sub(_as_one_word, _joined(_joined(text, _DOTTED), _SPACED))
    if "@" in text:
        text = _HANDLE.sub(_word_or_handle, text)
    return _LONG_WORD.sub(_taken_apart, _STRETCHED.sub(_unstretched, _without_leet(text)))


def careful_spelling(text: str) -> str:
    """Works as `plain_spelling` does, but needs more evidence, as the post may not be English."""
    text = _forwards(text)
    for pattern in _ANY_PARTED:
        if any(map(_is_spelt_out, pattern.finditer(text))):
            text = pattern.sub(_spelt_together, text)
    text = _STRETCHED.sub(_surely_unstretched, _without_sure_leet(text))
    is_joined = _LONG_WORD.search(text) and may_be_english(text)
    return _LONG_WORD.sub(_surely_apart, text) if is_joined else text


def _without_sure_leet(text: str) -> str:
    """Undoes l33t only where it is sure. In Turkish "50ler", the digits are a number."""
    sure = list(filter(leet_reading, _WITH_SIGNS.findall(text)))
    if sure and (any(map(_INNER_SIGN.search, sure)) or may_be_english(text)):
        return _WITH_SIGNS.sub(lambda found: _reading(found[0]) or found[0], text)
    return text


def leet_reading(word: str) -> str | None:
    """Returns the plain word if this one is surely l33t. Latinised Arabic, as "3la", is not."""
    if word.isalpha() or len(word) > 30 or _TIME_OR_PRICE.fullmatch(word):
        return None
    reading = _reading(word)
    if not reading or not _is_surely_leet(word, reading):
        return None
    return reading if len(word) > 4 or rank(reading) < (700 if len(word) < 4 else 20_000) else None


def _forwards(text: str) -> str:
    """Turns a post round if it is English only when it is read from its end."""
    words = _ASCII_WORD.findall(text[:200])
    if len(words) < 3 or not text.isascii() or is_everyday(words):
        return text
    gained = sum(len(word) * (is_common(word[::-1]) - is_common(word)) for word in words)
    return text[::-1] if gained > max(7, 0.6 * sum(map(len, words))) else text


def _letters_of(run: re.Match[str]) -> str:
    return run[0][:: len(run[1]) + 1]


def _is_spelt_out(run: re.Match[str]) -> bool:
    """Returns whether a run of single letters is a disguised word.

    Three capitals are as likely grades or initials, and many languages have one-letter words.
    """
    letters = _letters_of(run)
    if len(letters) == 3:
        is_plain = letters.isalpha() and len(set(map(str.isascii, letters))) == 1
        is_doubtful = letters.isupper() or _ONE_LETTER_WORDS.issuperset(letters.lower())
        if is_doubtful or not is_plain:
            return False
    return len(letters) > 2 and _spelt_together(run) != run[0]


def _spelt_together(run: re.Match[str]) -> str:
    letters = _letters_of(run)
    lower = letters.lower()
    is_list = lower in string.ascii_lowercase or (len(run[1]) > 1 and not is_common(letters))
    are_words = _ONE_LETTER_WORDS.issuperset(lower) and sum(map(lower.count, "вксwz")) < 2
    if is_list or (are_words and not is_common(letters)) or not _is_mostly_letters(letters):
        return run[0]
    if not letters.isalpha():
        return letters if len(letters) > 6 or _reading(letters) else run[0]
    if (len(letters) == 2 or run[1] in "*+,/") and not is_common(letters):
        return run[0]
    words = _best_words(letters, run.string)
    is_english = english_words(letters) or is_everyday(words)
    return " ".join(words) if is_english and may_be_english(run.string) else letters


def _surely_unstretched(found: re.Match[str]) -> str:
    shorter = _unstretched(found)
    return shorter if rank(shorter) < _LOWEST_SURE_RANK and len(shorter) > 2 else found[0]


def _surely_apart(found: re.Match[str]) -> str:
    """Splits a long word only on good evidence, as a German compound may look English by chance."""
    words = _best_words(found[0], found.string)
    if english_words(found[0]):
        is_sure = len(words) >= (3 if is_everyday(words) else 4)
    else:
        is_sure = is_everyday(words) and 5 < len(words) <= len(found[0]) / _SHORTEST_MEAN_WORD
    return " ".join(words) if is_sure else found[0]


def _best_words(letters: str, post: str) -> list[str]:
    """Splits letters into words. `segment` does it best, but is too slow for a very long post."""
    if letters.isascii() and len(post) <= _LONGEST_SEGMENTED:
        return segment(letters.lower())
    return english_words(letters) or [letters]


def _as_one_word(found: re.Match[str]) -> str:
    """Joins separated letters only into a common word, since a real list looks the same."""
    word = _letters_of(found)
    return word if is_common(word) and word.lower() not in string.ascii_lowercase else found[0]


def _taken_apart(found: re.Match[str]) -> str:
    """Splits a long run into English words. Left whole, it would be one unknown token."""
    letters = found[0]
    if is_listed(letters) or _RUN.fullmatch(letters):
        return letters
    words = segment(letters.lower())
    is_english = is_everyday(words) and len(letters) >= _SHORTEST_MEAN_WORD * len(words)
    return " ".join(words) if is_english else letters


def _joined(text: str, pattern: re.Pattern[str]) -> str:
    """Joins runs of single letters. Two, as in "a.m.", are joined only beside longer runs."""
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
    if len(letters) == 2:
        return letters if is_common(letters) else None
    words = segment(letters.lower())
    return letters if len(words) == 1 else " ".join(words)


def _word_or_handle(found: re.Match[str]) -> str:
    word = found[1]
    if not word.isalpha():
        reading = _reading(word)
        return word if reading and _is_surely_leet(word, reading) else found[0]
    word = _STRETCHED.sub(_unstretched, word)
    return word if is_common(word) and rank(word) <= rank(f"a{word}") else found[0]


def _without_leet(text: str) -> str:
    """Undoes l33t. A doubtful word, such as `t0` or `mp3`, is undone only beside a sure one."""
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
    # "hat3" is l33t, but "part5" and "ps4" are not.
    return len(word) > 3 and word[-1] != "5" and rank(reading) < rank(stem)


def _unstretched(found: re.Match[str]) -> str:
    word = found[0]
    if is_common(word):
        return word
    doubled, single = (_RUN.sub(r"\1" * times, word) for times in (2, 1))
    shorter = doubled if rank(doubled) < _LOWEST_DOUBLED_RANK else min(single, doubled, key=rank)
    return shorter if len(shorter) > 1 and is_common(shorter) else word
