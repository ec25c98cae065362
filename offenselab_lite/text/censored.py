"""Restores swear words and insults that their writer masked, such as `id*ot` and `sh!t`."""

import functools
import re

# The commoner words come first, since the first that fits a masked word wins.
LISTED_WORDS = """
    fuck shit bitch ass damn dick cunt cock pussy crap piss hell twat prick tits arse suck
    fucking fucked fucker fuckers fucks fuckin fuckface motherfucker motherfuckers motherfucking
    shitty shits shitting shithole shithead bullshit horseshit dipshit batshit
    bitches bitching bitchy asshole assholes asses dumbass dumbasses jackass badass arsehole
    damned dammit damnit goddamn goddamned dicks dickhead dickheads cunts cocks cocksucker pussies
    crappy pissed pissing twats pricks sucks sucker bastard bastards wanker wankers bollocks
    idiot idiots idiotic stupid moron morons dumb douche douchebag scum scumbag jerk
""".split()  # noqa: SIM905
_LONGEST = max(map(len, LISTED_WORDS))

_MASKS = "*!@#$%"  # Each stands for any one letter.
_LOOKALIKES = {"0": "o", "1": "i", "3": "e"}
_LEADING_LOOKALIKES = {"$": "s", "@": "a"}

# These find a word with a mask or a lookalike in it. Exclamation marks at its end are punctuation.
_HINT = re.compile(r"[*!@#$%013](?:(?<=[A-Za-z].)|(?<=[$@])(?!USER))")
_CANDIDATE = re.compile(
    r"(?<![\w*!@#$%])(?=[A-Za-z]*[*!@#$%013])(\**)((?:[\w$@][\w*!@#$%]*)?[\w*@#$%])"
)


def restore_censored(text: str) -> str:
    """Spells out each whole word that fits a listed one letter for letter."""
    return _CANDIDATE.sub(_restore, text) if _HINT.search(text) else text


def restore_evident(text: str) -> str:
    """Restores censored words, but not what may be a masked name (`C***`) or code (`a*s`)."""
    if not _HINT.search(text):
        return text
    return _CANDIDATE.sub(lambda found: _restore(found) if _is_evident(found) else found[0], text)


def _is_evident(match: re.Match[str]) -> bool:
    word = match[2].removesuffix(match[1])
    hidden = sum(map(word.count, "*#%"))
    if len(word) < 4:
        return not hidden and not word[:1].isupper()  # "A$$" is a price.
    shown = len(word) - hidden
    return shown > hidden + 1 or (shown >= hidden and not word.capitalize() == word != word.lower())


def _restore(match: re.Match[str]) -> str:
    opening, word = match.groups()
    # In *sigh* and *sh!t*, the outer stars are emphasis.
    inner = word.removesuffix(opening)
    restored = _unmask(inner.lower()) if len(inner) <= _LONGEST else None
    return opening + restored + word[len(inner) :] if restored else match[0]


@functools.lru_cache(1 << 12)
def _unmask(word: str) -> str | None:
    if not word or word.isalpha() or not (any(map(str.isalpha, word)) or word == "@$$"):
        return None
    # The mark after "as*" or "idiot*" hides no letter: it is a footnote or a correction.
    if (len(word) == 3 and word[:2].isalpha()) or word.rstrip(_MASKS) in LISTED_WORDS:
        return None
    first = _LEADING_LOOKALIKES.get(word[0], word[0])
    letters = [first, *(_LOOKALIKES.get(character, character) for character in word[1:])]
    for known in LISTED_WORDS:
        fits = (seen == meant or seen in _MASKS for seen, meant in zip(letters, known, strict=True))
        if len(known) == len(letters) and known[0] == first and all(fits):
            return known
    return None
