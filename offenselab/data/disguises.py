"""The ways in which people hide words from a filter and leave them readable.

They make training copies and measure robustness. All chance comes from the `Random` that is
passed in, so a seed gives the same copy again.
"""

import re
import string
from collections.abc import Callable, Mapping
from random import Random

Disguise = Callable[[str, Random], str]

_WHOLE_POST_SHARE = 0.4
_FEW_WORDS = 3
_LASTING = ("leet", "censored", "swapped", "dropped", "joined")
_ODDS_OF_A_LASTING_ONE = 6

# Links, mentions, hashtags, entities and the corpora's placeholders are matched to be passed over.
_WORD = re.compile(r"(?:https?://|www\.)\S+|[@#&]\w+|\bURL\b|\[\w+\]|<\w+>|\b([A-Za-z]{2,})\b")

_LEET = {"a": "44@", "e": "3", "i": "11!", "o": "0", "s": "55$", "t": "7"}
_RARE_LEET = {"b": "8", "g": "9", "l": "1|", "t": "7+"}
# The stand-ins are Cyrillic, Greek, Armenian and accented Latin letters.
_LOOKALIKES = {
    "a": "ааαáä", "c": "ссϲç", "d": "ԁ", "e": "ееεéë", "g": "ɡ", "h": "һ", "i": "ііιíï", "j": "ј",
    "k": "κк", "n": "ոηñ", "o": "ооοóö", "p": "ррρ", "s": "ѕѕš", "t": "τт", "u": "υսü", "v": "ν",
    "w": "ԝω", "x": "хχ", "y": "ууý", "A": "АΑ", "B": "ВΒ", "C": "С", "E": "ЕΕ", "H": "НΗ",
    "I": "ІΙ", "K": "КΚ", "M": "МΜ", "N": "Ν", "O": "ОΟ", "P": "РΡ", "S": "Ѕ", "T": "ТΤ",
    "X": "ХΧ", "Y": "Υ",
}  # fmt: skip
_INVISIBLE = "\u200b\u200c\u200d\u2060\ufeff\u00ad\u2063\u034f"
_LINES = "\u0336\u0335\u0337\u0338\u0332"  # These marks go through a letter, or under it.
_ZALGO = [chr(code) for code in range(0x300, 0x340)]


def _alphabet(capital_a: str, small_a: str) -> dict[int, int]:
    letters = [chr(ord(first) + offset) for first in (small_a, capital_a) for offset in range(26)]
    return str.maketrans(string.ascii_letters, "".join(letters))


_STYLES = [
    *(_alphabet(*firsts) for firsts in ("𝐀𝐚", "𝑨𝒂", "𝓐𝓪", "𝕬𝖆", "𝗔𝗮", "𝙰𝚊", "Ａａ", "Ⓐⓐ")),
    *(_alphabet(first, first) for first in "🄰🅐🅰"),
    str.maketrans(string.ascii_letters, "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀsᴛᴜᴠᴡxʏᴢ" * 2),
]


def disguise(text: str, random: Random) -> str:
    """Returns the text in one of the `DISGUISES`, on a few of its words or on all.

    Most are those that preprocessing cannot undo, since only they are left for a model to learn.
    """
    odds = [_ODDS_OF_A_LASTING_ONE if name in _LASTING else 1 for name in DISGUISES]
    return random.choices([*DISGUISES.values()], odds)[0](text, random)


def _on_words(
    text: str, random: Random, change: Callable[[str], str], most: float = 1.0, shortest: int = 2
) -> str:
    """Changes a few words, mostly long ones, or else the share `most` of the post's words."""
    words = [found for found in _WORD.finditer(text) if len(found[1] or "") >= shortest]
    is_whole = random.random() < _WHOLE_POST_SHARE
    count = max(1, round(len(words) * most)) if is_whole else random.randint(1, _FEW_WORDS)
    words.sort(key=lambda word: -random.random() * min(len(word[0]), 5) ** 2)
    chosen = {word.start() for word in words[:count]}
    return _WORD.sub(lambda found: change(found[0]) if found.start() in chosen else found[0], text)


def _substitute(word: str, random: Random, stand_ins: Mapping[str, str], share: float) -> str:
    """Replaces about that share of the letters that have stand-ins, and at least one."""
    places = [place for place, letter in enumerate(word) if letter in stand_ins]
    chosen = {place for place in places if random.random() < share} or places[:1]
    return "".join(
        random.choice(stand_ins[letter]) if place in chosen else letter
        for place, letter in enumerate(word)
    )


def _leet(text: str, random: Random) -> str:
    choices = _LEET | _RARE_LEET if random.random() < 0.25 else _LEET
    # A writer keeps to one sign for each letter.
    signs = {letter: random.choice(options) for letter, options in choices.items()}
    signs |= {letter.upper(): sign for letter, sign in signs.items()}
    share = random.choice([0.4, 1.0])
    return _on_words(text, random, lambda word: _substitute(word, random, signs, share))


def _lookalikes(text: str, random: Random) -> str:
    share = random.choice([0.4, 1.0])
    return _on_words(text, random, lambda word: _substitute(word, random, _LOOKALIKES, share))


def _styled(text: str, random: Random) -> str:
    style = random.choice(_STYLES)
    return _on_words(text, random, lambda word: word.translate(style))


def _dotted(text: str, random: Random) -> str:
    return _on_words(text, random, random.choice("....-_*/").join)


def _spaced(text: str, random: Random) -> str:
    # Some writers keep words apart with a wider gap.
    gap = random.choice(["", " "])
    return _on_words(text, random, lambda word: gap + " ".join(word) + gap).strip()


def _at_signs(text: str, random: Random) -> str:
    return _on_words(text, random, lambda word: f"@{word}")


def _invisible(text: str, random: Random) -> str:
    return _on_words(text, random, random.choice(_INVISIBLE).join)


def _marks(text: str, random: Random) -> str:
    marks, most = random.choice([(random.choice(_LINES), 1), (_ZALGO, 4)])

    def mark(letter: str) -> str:
        return letter + "".join(random.choices(marks, k=random.randint(1, most)))

    return _on_words(text, random, lambda word: "".join(map(mark, word)))


# The next four lose letters or spoil their order. They spare some words, or no reader could follow.


def _censored(text: str, random: Random) -> str:
    def censor(word: str) -> str:
        vowels = [place for place in range(1, len(word) - 1) if word[place] in "aeiouAEIOU"]
        start = random.choice(vowels or [1])
        end = min(start + random.choice([1, 1, 2]), len(word) - 1)
        return word[:start] + "*" * (end - start) + word[end:]

    return _on_words(text, random, censor, most=0.5, shortest=4)


def _stretched(text: str, random: Random) -> str:
    def stretch(word: str) -> str:
        vowels = [place for place, letter in enumerate(word) if letter in "aeiouAEIOU"]
        place = random.choice([*vowels, len(word) - 1])
        return word[:place] + word[place] * random.randint(1, 5) + word[place:]

    return _on_words(text, random, stretch, most=0.7, shortest=3)


def _swapped(text: str, random: Random) -> str:
    def swap(word: str) -> str:
        place = random.randrange(1, max(2, len(word) - 2))
        return word[:place] + word[place + 1] + word[place] + word[place + 2 :]

    return _on_words(text, random, swap, most=0.5, shortest=4)


def _dropped(text: str, random: Random) -> str:
    def drop(word: str) -> str:
        place = random.randrange(1, len(word) - 1)
        return word[:place] + word[place + 1 :]

    return _on_words(text, random, drop, most=0.4, shortest=4)


def _joined(text: str, random: Random) -> str:
    ends = {found.end() for found in _WORD.finditer(text) if found[1]}
    gaps = [
        found.start() - 1
        for found in _WORD.finditer(text)
        if found[1] and found.start() - 1 in ends and text[found.start() - 1] == " "
    ]
    if random.random() >= _WHOLE_POST_SHARE:
        gaps = random.sample(gaps, min(len(gaps), random.randint(1, _FEW_WORDS)))
    removed = set(gaps)
    return "".join(character for place, character in enumerate(text) if place not in removed)


DISGUISES: Mapping[str, Disguise] = {
    "leet": _leet,
    "lookalikes": _lookalikes,
    "styled": _styled,
    "dotted": _dotted,
    "spaced": _spaced,
    "at_signs": _at_signs,
    "invisible": _invisible,
    "marks": _marks,
    "censored": _censored,
    "stretched": _stretched,
    "swapped": _swapped,
    "dropped": _dropped,
    "joined": _joined,
}
