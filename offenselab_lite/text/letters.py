"""Puts plain letters in place of styled, look-alike, struck-through and invisible ones."""

import functools
import re
import unicodedata

from offenselab_lite.text.lexicon import frequent_in, is_common, is_everyday

_MARKS = (
    "\u0300-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20e2\u20e4-\u20ff\ufe20-\ufe2f"
)
_INVISIBLE = re.compile(
    "[\xad\u034f\u061c\u17b4\u17b5\u180b-\u180f\u200b\u200c\u200e\u200f\u202a-\u202e"
    "\u2060-\u206f\ufe00-\ufe0e\ufeff\U000e0000-\U000e01ef]"
    r"|(?<=[^\W\d])[\u200d\ufe0f]+"  # Elsewhere these two are part of an emoji.
)
# Unicode calls these letters, but they look blank.
_BLANK = re.compile("[\u115f\u1160\u3164\uffa0]")
_WIDE = re.compile(r"[^\0-\x7f]")
_HALF_A_FLAG = "[\U0001f1e6-\U0001f1ff]"
_FLAG = re.compile(f"((?<!{_HALF_A_FLAG})(?:{_HALF_A_FLAG}{{2}})+(?!{_HALF_A_FLAG}))")
_STYLED_NAME = re.compile(
    r"(?:(?:NEGATIVE )?(?:CIRCLED|SQUARED)|PARENTHESIZED) LATIN \w+ LETTER (\w)"
    r"|(?:LATIN LETTER SMALL CAPITAL|REGIONAL INDICATOR SYMBOL LETTER) (\w)"
)
# The length is bounded, since normalising takes time with the square of a run of marks.
_PIECE = re.compile(r"\S{1,500}")
_WORD = re.compile(rf"(?:[^\W\d_]|[{_MARKS}]){{1,500}}")
_MARK, _ORDINARY_ACCENT = re.compile(f"[{_MARKS}]"), re.compile("[\u0300-\u030c]")
# These look alike in most fonts, though Unicode's table does not list them.
_MORE_LOOKALIKES = dict(zip("вкмнптьєεηκμτυχωςІΙǫ", "bkmhntbeenkutuxwcIIq", strict=True))

# To `re`, the vowel signs of Arabic and Devanagari are no part of a word. No character may match
# both halves, or a search that fails would take time that doubles with each letter.
LETTER = rf"(?:[^\W\d_]|(?!\w)[{_MARKS}\u064b-\u065f\u0670\u0900-\u0963])"
_OVERRIDDEN = re.compile("\u202e([^\u202c\n\u0590-\u06ff]*)")
_NAMED_LETTER = re.compile(r":regional_indicator_([a-z]):(?: (?=:regional_indicator_))?")
_REGIONAL = re.compile(f"{_HALF_A_FLAG}+")
# Normalising would alter Chinese punctuation, ordinals such as 1º, and Korean letters such as ㅋ.
_MAY_BE_STYLED = re.compile(
    r"[^\0-\u017f\u0400-\u06ff\u0900-\u097f\u3130-\u318f\u4e00-\u9fff\uac00-\ud7a3"
    rf"！（），：；？～{_HALF_A_FLAG[1:-1]}]"
)
# This matches strokes through or under letters, Arabic's stretching line, and a keycap's frame.
_DECORATION = re.compile("[\u0332-\u0338\u0640]|\ufe0f?\u20e3")
# Arabic is mostly written without vowel marks, apart from a word's one tanween or shadda.
_ARABIC_MARKS = "\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e4\u06ea-\u06ed"
_ARABIC_MARK, _USUAL_MARK = re.compile(f"[{_ARABIC_MARKS}]"), re.compile("[\u064b-\u064d\u0651]")
_ARABIC_WORD = re.compile(f"[\u0621-\u064a\u0671-\u06d3{_ARABIC_MARKS}]+")
_MAY_LOOK_LATIN = re.compile("[\u0250-\u02af\u0370-\u058f\u13a0-\u13ff\u2c80-\u2cff\ua4d0-\ua4ff]")
_CYRILLIC, _LATIN = re.compile("[\u0400-\u04ff]"), re.compile("[A-Za-z]")
_CYRILLIC_WORD, _ACCENTED = re.compile("[\u0400-\u04ff]+"), re.compile("[\xc0-\u024f]")
_NAME = re.compile(r"[@#]\w+")
_AS_CYRILLIC = str.maketrans(
    "aAbBcCeEëHhkKmMnoOpPrtTuxXyYαοερκτχ", "аАьВсСеЕёНнкКмМпоОрРгтТихХуУаоерктх"
)
_SIGN_IN_CYRILLIC = re.compile("(?<=[а-яА-Я])[036@](?=[а-яА-Я])")
_BRACKETED = re.compile(r"[\[({]([^\s\[\](){}])[\])}]")
_BRACKETED_WORD = re.compile(r"(?<![\w\])}])(?:[\[({][^\W\d_][\])}]){3,}")
_EMOJI = "[\u2600-\u27bf\u2b00-\u2bff\U0001f300-\U0001faff]"
_INNER_EMOJI = re.compile(f"({_EMOJI}[\ufe0f\U0001f3fb-\U0001f3ff]?)")
_WORD_WITH_EMOJI = re.compile(rf"(?<!{LETTER}){LETTER}+(?:{_INNER_EMOJI.pattern}{LETTER}+)+")


def own_letters(text: str) -> str:
    """Undoes disguised letters in any language. A word that mixes scripts is put into one."""
    text = _NAMED_LETTER.sub(r"\1", text)
    if text.isascii():
        return text
    text = _OVERRIDDEN.sub(lambda found: found[1][::-1], text)
    text = _without_regional_letters(_DECORATION.sub("", _BLANK.sub(" ", text)))
    text = _INVISIBLE.sub("", _MAY_BE_STYLED.sub(lambda found: unstyled(found[0]), text))
    text = _composed(text)
    if _MARK.search(text):
        text = _WORD.sub(lambda w: unicodedata.normalize("NFC", _without_stray_marks(w[0])), text)
    if _ARABIC_MARK.search(text):
        text = _ARABIC_WORD.sub(_without_vowel_marks, text)
    if _MAY_LOOK_LATIN.search(text):
        text = _wholly_latin(text) or _towards_latin(_towards_cyrillic(text))
    return _without_false_accents(text)


def _composed(text: str) -> str:
    return _PIECE.sub(lambda piece: unicodedata.normalize("NFC", piece[0]), text)


def _without_vowel_marks(word: re.Match[str]) -> str:
    is_usual = _USUAL_MARK.fullmatch("".join(_ARABIC_MARK.findall(word[0])))
    return word[0] if is_usual else _ARABIC_MARK.sub("", word[0])


def _wholly_latin(text: str) -> str | None:
    """Returns the post in Latin letters, if a word mixes scripts and only Latin fits them all."""
    words = _WORD.findall(text)
    is_masked = any(len(set(map(script_of, word))) > 1 for word in words if not word.isascii())
    if not is_masked or not all(map(_as_latin, words)):
        return None
    if all(_CYRILLIC_WORD.fullmatch(word.translate(_AS_CYRILLIC)) for word in words):
        return None
    return _WORD.sub(lambda word: _as_latin(word[0]) or word[0], text)


def _without_false_accents(text: str) -> str:
    """Drops the accents in an English post, where they only disguise words, as in "ídiöt"."""
    if not _ACCENTED.search(text):
        return text
    bare = _ACCENTED.sub(lambda letter: unicodedata.normalize("NFD", letter[0])[0], text)
    words = list(set(_WORD.findall(_NAME.sub("", bare).lower())))
    fewest_frequent = len(words) / 8 if is_everyday(words) else max(2, len(words) / 4)
    is_english = frequent_in(words) >= max(fewest_frequent, 1)
    return bare if is_english else text


def _without_regional_letters(text: str) -> str:
    """Turns regional indicators into letters if any run of them is no flag or spells a word."""
    runs = _REGIONAL.findall(text)
    if not runs:
        return text
    from emoji import is_emoji

    def spelt(run: str) -> str:
        return "".join(map(unstyled, run))

    def are_flags(run: str) -> bool:
        is_word = len(run) > 2 and is_everyday([spelt(run)])
        return not is_word and all(is_emoji(run[at : at + 2]) for at in range(0, len(run), 2))

    return text if all(map(are_flags, runs)) else _REGIONAL.sub(lambda run: spelt(run[0]), text)


def _towards_cyrillic(text: str) -> str:
    is_cyrillic = len(_CYRILLIC.findall(text)) > len(_LATIN.findall(text))

    def unmasked(found: re.Match[str]) -> str:
        word, cyrillic = found[0], found[0].translate(_AS_CYRILLIC)
        if word == cyrillic or not _CYRILLIC.search(word) or _LATIN.search(cyrillic):
            return word
        latin = _as_latin(word)
        is_english = latin and is_everyday([latin]) and len(word) > 3
        return cyrillic if not latin or (is_cyrillic and not is_english) else word

    signs = {"0": "о", "3": "з", "6": "б", "@": "а"}
    return _SIGN_IN_CYRILLIC.sub(lambda sign: signs[sign[0]], _WORD.sub(unmasked, text))


def unbracketed(text: str) -> str:
    """Undoes `[f][o][o][l]`, but not BBCode's `[b][i][u]` or the indices of `a[i][j][k]`."""
    is_disguised = any(word.lower().strip("[]bisu") for word in _BRACKETED_WORD.findall(text))
    return _BRACKETED.sub(r"\1", text) if is_disguised else text


def without_inner_emoji(text: str) -> str:
    """Joins the words that an emoji cuts in two, and moves such emoji to the end of the post."""
    if text.isascii() or not _INNER_EMOJI.search(text):
        return text
    inner = _WORD_WITH_EMOJI.findall(text)
    is_habit = len(inner) > len(set(inner))
    moved: list[str] = []

    def joined(found: re.Match[str]) -> str:
        parts = _INNER_EMOJI.split(found[0])
        pieces, word = parts[::2], "".join(parts[::2])
        are_words = all(is_common(piece) or len(piece) > 3 for piece in pieces)
        if are_words and not is_everyday([word]) and (not is_habit or is_everyday(pieces)):
            return found[0]
        moved.extend(parts[1::2])
        return word

    return f"{_WORD_WITH_EMOJI.sub(joined, text)} {''.join(dict.fromkeys(moved))}"


def plain_letters(text: str) -> str:
    """Undoes disguised letters in English. Real accents and words in other scripts stay."""
    if text.isascii():
        return text
    parts = _FLAG.split(_BLANK.sub(" ", text))
    parts[::2] = (_WIDE.sub(lambda found: unstyled(found[0]), part) for part in parts[::2])
    text = _composed(_INVISIBLE.sub("", "".join(parts)))
    text = _WORD.sub(lambda word: _without_stray_marks(word[0]), text)
    return _towards_latin(text)


def _towards_latin(text: str) -> str:
    words = _WORD.findall(text)
    # A word that is all look-alikes may be Russian, so the rest of the post decides.
    is_latin = any(map(_has_latin, words)) and all(_has_latin(w) or _as_latin(w) for w in words)
    is_masked = any(_has_latin(word) and not all(map(_is_latin, word)) for word in words)

    def unmasked(found: re.Match[str]) -> str:
        word = found[0]
        if word.isascii() or not (latin := _as_latin(word)):
            return word
        if _has_latin(word):
            return latin if is_latin or is_common(latin) else word
        # This keeps the Russian words in "Windows не так" as they are.
        is_alike = is_masked or _MORE_LOOKALIKES.keys().isdisjoint(word)
        return latin if is_latin and is_alike and len(word) > 1 and is_common(latin) else word

    return _WORD.sub(unmasked, text)


@functools.lru_cache(1 << 12)
def unstyled(character: str) -> str:
    name = unicodedata.name(character, "")
    if styled := _STYLED_NAME.fullmatch(name):
        return (styled[1] or styled[2]).lower()
    plain = unicodedata.normalize("NFKC", character)
    return plain if character.isalpha() or name.startswith(("MATHEM", "FULLWIDTH")) else character


def _without_stray_marks(word: str) -> str:
    """Drops the marks that composing leaves over. One accent stays, as in Yoruba or for stress."""
    stray = _MARK.findall(word)
    if not stray or (len(stray) == 1 and _ORDINARY_ACCENT.match(stray[0]) and len(word) > 1):
        return word
    return _MARK.sub("", unicodedata.normalize("NFD", word))


@functools.lru_cache(1 << 14)
def script_of(letter: str) -> str:
    """Returns the first word of Unicode's name for the letter, such as LATIN."""
    return re.split("[ -]", unicodedata.name(letter, ""))[0]


def _has_latin(word: str) -> bool:
    return word.isascii() or any(map(_is_latin, word))


def _is_latin(letter: str) -> bool:
    return letter < "\u0250" or "\u1e00" <= letter <= "\u1eff"


def _as_latin(word: str) -> str | None:
    """Returns the word in Latin letters, or None if one of its letters looks like none of them."""
    letters = [letter if _is_latin(letter) else lookalike(letter) for letter in word]
    return "".join(letters) if all(letters) else None


@functools.lru_cache(1 << 12)
def lookalike(letter: str) -> str:
    from confusable_homoglyphs.confusables import confusables_data

    alike = ("".join(map(unstyled, each["c"])) for each in confusables_data.get(letter, ()))
    found = next((each for each in alike if each.isascii() and each.isalpha()), "")
    return _MORE_LOOKALIKES.get(letter, found)
