"""Detects the languages of posts. Languages are ISO 639-1 codes."""

import functools
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from offenselab_lite.once import once
from offenselab_lite.pacing import paced
from offenselab_lite.text.characters import mend_mojibake, resolve_entities
from offenselab_lite.text.letters import LETTER, own_letters, script_of
from offenselab_lite.text.lexicon import frequent_in, is_everyday

# The languages are listed by script, which is the first word of Unicode's name for a letter. The
# detector knows more languages, but takes slang for those that are rare online, such as Latin and
# Walloon, and Indonesian for Malay.
_LANGUAGES = {
    script: codes.split()
    for script, codes in {
        "LATIN": "en es pt fr de it nl pl tr id vi sv da no fi cs sk hu ro hr sl sq lt lv et is tl"
        " sw ca az af cy eu ga ku",
        "CYRILLIC": "ru uk bg sr mk be kk ky mn",
        "ARABIC": "ar fa ur ps ug",
        "DEVANAGARI": "hi mr ne",
        "CJK": "zh", "KANA": "ja", "HANGUL": "ko", "GREEK": "el", "HEBREW": "he", "THAI": "th",
        "BENGALI": "bn", "TAMIL": "ta", "TELUGU": "te", "KANNADA": "kn", "MALAYALAM": "ml",
        "GUJARATI": "gu", "GURMUKHI": "pa", "ORIYA": "or", "SINHALA": "si", "MYANMAR": "my",
        "KHMER": "km", "LAO": "lo", "GEORGIAN": "ka", "ARMENIAN": "hy", "ETHIOPIC": "am",
        "TIBETAN": "bo", "THAANA": "dv",
    }.items()
}  # fmt: skip
_SCRIPTS = {code: script for script, codes in _LANGUAGES.items() for code in codes}
_SYLLABIC = ("CJK", "KANA", "HANGUL")
# Hindi is often typed in Latin letters, which the detector does not know. These words reveal it.
_ROMAN_HINDI = frozenset(
    """hai hain nahi nahin nhi kya kyu kyun aur bhi mein tum tumhe aap yaar bhai tera teri mera meri
    mujhe tujhe karo kar raha rahe rahi hoga tha toh yeh woh kuch bahut accha acha koi abhi apna
    apne kaise sab hum liye gaya wala wale chahiye kiya hota hote hoti karna karte
    kisi""".split()  # noqa: SIM905
)

_POSTS_SAMPLED = 2000
_FEWEST_POSTS = 3
_SMALLEST_SHARE = 0.02
_FEWEST_LATIN_WORDS = 3
_SENTENCE = 12  # This many letters or Latin words count, however long the rest of the text is.
_LONGEST_NAME = 4  # Up to this many capitalised words in a row are taken for a name.
_LONGEST = 500  # The detector reads at most this many characters.
# For each script, this gives the lead in log-likelihood that a language needs over the expected
# ones, and what each byte adds to that. The detector often takes Russian or Arabic for a relative.
_LEADS = {"LATIN": (14, 0.06), "CYRILLIC": (30, 0.3), "ARABIC": (30, 0.3), "DEVANAGARI": (12, 0)}
# None of these languages has the spellings in `_TELLING`, so a text with them needs no lead.
_TOLD_APART = frozenset("en es pt fr de it nl pl tr id ru ar hi".split())  # noqa: SIM905
_TELLING = re.compile(
    "[åøæðþőűđčřšžěůňľșțăėįųəơư\u1ea1-\u1ef9]"
    "|[ђ-џґәғқңөұүһҳҷӣӯ]|ъ[б-джзк-нп-тх-ш]|^(?:ти|що|це|ще|се|вже|щоб|дуже)$"
    "|[پژٹڈڑںےہښړۇ]|^(?!ال)(?=[^ةأإيك]*$).*[کی]|^(?:است|را|از)$"
    "|ळ|आहे|छन्|छु$|्छ$"
)

# Links, handles, hashtags, markup and words with digits are in no language.
_NO_WORD = re.compile(r"https?://[!-~]+|www\.[!-~]+|@\w+|#\w+|</?[a-z][ -;=?-~]{0,200}>", re.ASCII)
_WORD_WITH_DIGITS = re.compile(r"\b[A-Za-z]*\d\w*(?:-?[а-я]+)?", re.ASCII)
_DIGIT = re.compile("[0-9]")
_WORD = re.compile(rf"(?:{LETTER}|[\u0981-\u0df3\u0e31-\u0ecd\u102b-\u103e\u17b6-\u17d3])+")
_ASCII_WORD = re.compile("[A-Za-z]+")
# This matches typographic punctuation and emoji, but for those that show a letter or a number.
_SIGN = re.compile("[\u2010-\u2027\u2600-\u2775\u2794-\u27bf\U0001f300-\U0001faff]\ufe0f?")
_SENTENCE_END = re.compile(r"[.!?؟]\s|[\n。！？।]")
_REPEATED = re.compile(r"(..?)\1{2,}")
# Chinese borrows の as an ornament, and emoticons borrow single kana.
_CHINESE = re.compile(r"[\u4e00-\u9fff]{2}")
_JAPANESE = re.compile(
    r"[\u4e00-\u9fff](?!の)[ぁ-ゖ]|(?!ノシ)[ぁ-ゖァ-ヺ]{2}|[ぁ-ゖァ-ヺ]ー[ぁ-ゖァ-ヺ]"
)


class _Evidence(NamedTuple):
    """Says how much evidence a text must give before its language is named."""

    letters: int  # A script other than Latin needs at least this many letters.
    lead: float  # This multiplies the script's lead.


class _Latin(NamedTuple):
    """Holds a text's words in Latin letters. Those of its English sentences are only counted."""

    english: int
    others: list[str]


# A sentence needs more evidence, since each is another chance of a mistake, or a mere signature.
_FOR_A_POST, _FOR_A_SENTENCE = _Evidence(letters=3, lead=1), _Evidence(letters=7, lead=1.5)


def language_of(post: str, expected: Collection[str] = ("en",)) -> str | None:
    """Returns a language that is clearly in the post and not expected, or else the likeliest.

    Returns None where the post is too short to tell, as "lol u suck" is.
    """
    found = list(filter(None, _languages_in(post, expected)))
    return next((code for code in found if code not in expected), found[0] if found else None)


def languages_learnt(posts: Iterable[str], total: int) -> list[str]:
    """Returns the languages that have enough of these training posts, the most used first.

    `total` counts the posts, which are streamed because they may not fit in memory.
    """
    sample = itertools.islice(posts, 0, None, total // _POSTS_SAMPLED + 1)
    found = Counter(filter(None, map(language_of, sample)))
    fewest = max(_FEWEST_POSTS, _SMALLEST_SHARE * found.total())
    return [language for language, count in found.most_common() if count >= fewest]


def _languages_in(post: str, expected: Collection[str]) -> Iterator[str | None]:
    """Yields the whole post's languages, and then each sentence's, which may differ."""
    post = mend_mojibake(resolve_entities(post))
    if not post.isascii():  # Without its emoji and curly quotes, most English takes the quick way.
        post = _SIGN.sub("\x7f", post)  # This ends a link or a word, but not a sentence.
    post = _NO_WORD.sub(" ", own_letters(post))
    if _DIGIT.search(post):
        post = _WORD_WITH_DIGITS.sub(" ", post)
    sentences = list(filter(None, map(str.strip, _SENTENCE_END.split(post))))
    latin = {sentence: _latin_in(sentence) for sentence in sentences}
    parts = [latin[sentence] for sentence in sentences]
    whole = _Latin(sum(part.english for part in parts), [w for part in parts for w in part.others])
    yield from _by_script(post, whole, expected, _FOR_A_POST)
    for sentence in paced(latin) if len(latin) > 1 else ():
        yield from _by_script(sentence, latin[sentence], expected, _FOR_A_SENTENCE)


def _by_script(
    text: str, latin: _Latin, expected: Collection[str], needed: _Evidence
) -> Iterator[str | None]:
    """Yields a language for each script that the text has enough of, the most used first."""
    if text.isascii():
        yield _latin_language(latin, expected, needed)
        return
    words = _words_by_script(text)
    sizes = Counter({script: _size(script, each) for script, each in words.items()})
    for script, size in sizes.most_common():
        is_main = 2 * size >= sizes.total()
        if script == "LATIN":
            if is_main or len(words[script]) >= _SENTENCE:
                yield _latin_language(latin, expected, needed)
        elif script in _LANGUAGES:
            is_long = sum(map(len, set(words[script]))) >= _SENTENCE
            if is_long or (is_main and size >= needed.letters):
                yield _likeliest(words[script], script, expected, needed)


def _words_by_script(post: str) -> dict[str, list[str]]:
    """Groups the post's words by script.

    It skips single letters, which occur in emoticons, and Greek pairs, which occur in formulas.
    """
    words = defaultdict(list)
    for word in _WORD.findall(post.lower()):
        script = script_of(word[len(word) // 2])
        if script in ("CJK", "HIRAGANA", "KATAKANA"):
            script = "KANA" if _JAPANESE.search(word) else "CJK" * bool(_CHINESE.search(word))
        is_one_script = script in _SYLLABIC or script_of(word[0]) == script == script_of(word[-1])
        if is_one_script and len(set(word)) > (2 if script == "GREEK" else 1):
            words[script].append(word)
    if 4 * sum(map(len, words["KANA"])) > sum(map(len, words["CJK"])):
        words["KANA"] += words.pop("CJK")
    return words


def _size(script: str, words: list[str]) -> int:
    """Counts the words' letters. A sign for a syllable or a word counts as two."""
    return sum(map(len, set(words))) * (2 if script in _SYLLABIC else 1)


def _latin_in(sentence: str) -> _Latin:
    """Sets an English sentence aside, so that it hides no other language and costs little."""
    if sentence.isascii():
        words = _ASCII_WORD.findall(sentence)
    else:
        words = [word for word in _WORD.findall(sentence) if script_of(word[0]) == "LATIN"]
    if _is_english(words):
        return _Latin(len(words), [])
    commas = sentence.count(",")
    is_list_of_names = commas > 1 and len(words) <= 2 * (commas + 1)
    return _Latin(0, [] if is_list_of_names else list(map(str.lower, _without_names(words))))


def _latin_language(latin: _Latin, expected: Collection[str], needed: _Evidence) -> str | None:
    english, others = latin.english, list(dict.fromkeys(latin.others))
    if not others or sum(len(word) > 1 for word in others) < _FEWEST_LATIN_WORDS:
        return "en" if english > _FEWEST_LATIN_WORDS else None
    language = _likeliest(others, "LATIN", {"en", *expected}, needed)
    # Hindi is typed without accents. Beside them, "hai" is Vietnamese and "mera" is Swedish.
    hindi = len(_ROMAN_HINDI.intersection(others)) if all(map(str.isascii, others)) else 0
    if hindi >= max(len(others) / 12, 1 if "hi" in expected and language not in expected else 3):
        return "hi"
    # Without a clear lead the answer is English, which is only a guess where none was expected.
    return None if language == "en" and "en" not in expected and english < len(others) else language


def _without_names(words: list[str]) -> Iterator[str]:
    for is_capitalised, group in itertools.groupby(words, str.istitle):
        run = list(group)
        if not (is_capitalised and 1 < len(run) <= _LONGEST_NAME):
            yield from run


def _is_english(words: list[str]) -> bool:
    """Recognises English by its most frequent words, which show even among names and dishes."""
    return frequent_in(words) >= max(2, len(words) / 3) or is_everyday(words)


def _likeliest(words: list[str], script: str, expected: Collection[str], needed: _Evidence) -> str:
    candidates = _LANGUAGES[script]
    if len(candidates) == 1:
        return candidates[0]
    text = _REPEATED.sub(r"\1\1", " ".join(dict.fromkeys(words))[:_LONGEST])
    scores = _log_likelihoods(f" {text} ")
    favoured = [c for c in expected if c in scores and _SCRIPTS.get(c, "LATIN") == script]
    usual, best = (max(c, key=scores.__getitem__) for c in (favoured or candidates[:1], candidates))
    if best == usual:
        return best
    least, per_byte = _LEADS[script]
    is_told = 10 * sum(map(bool, map(_TELLING.search, words))) >= len(words)
    lead = 0 if is_told and usual in _TOLD_APART else least + per_byte * len(text.encode())
    return best if scores[best] - scores[usual] > needed.lead * lead else usual


@functools.lru_cache(8)  # A post and its one unclear sentence ask the same.
def _log_likelihoods(text: str) -> dict[str, float]:
    """Gives the scores of `py3langid.rank` ten times as fast, by skipping absent features."""
    detector = _detector()
    counts = detector.instance2fv(text)
    present = (counts > 0).nonzero()[0]
    scores = counts[present] @ detector.nb_ptc[present] + detector.nb_pc
    return dict(zip(detector.nb_classes, scores.tolist(), strict=True))


@once
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_pickled_model(MODEL_FILE)
