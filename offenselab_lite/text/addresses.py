"""Rewrites links, e-mail addresses, handles and hashtags as the words that a reader sees."""

import re
from urllib.parse import unquote

from offenselab_lite.text.censored import LISTED_WORDS
from offenselab_lite.text.letters import LETTER
from offenselab_lite.text.lexicon import is_common, is_everyday, is_listed, may_be_english, rank
from offenselab_lite.text.segmenter import english_words
from offenselab_lite.text.spelling import leet_reading

# These endings make a bare name a domain. Any other two letters do so only before a path or after
# a hyphen, since "fine.it works" lacks a space and "setup.py" is a file.
_ENDINGS = (
    "com|net|org|edu|gov|info|biz|example|xyz|top|site|online|shop|store|club|app|dev|link|click"
    "|vip|icu|pro|live|tech|website|space|io|ly|gg|tv|cc|co|tk|ru|cn|uk|br|fr|nl|pl|tr|kr|jp|eu"
)
_LABEL = r"[A-Za-z0-9][A-Za-z0-9-]{0,62}"
_REST = r"[!#-&(-;=?-~\xc0-\u024f\u0400-\u04ff]*"
_ADDRESS = re.compile(
    rf"(?i:https?://|(?<![a-z0-9])www\.(?=\w)|mailto:){_REST}"
    r"|(?<![A-Za-z0-9\xc0-\u024f@.+_-])(?:[A-Za-z0-9._+-]{1,64}@)?"
    rf"(?:(?:{_LABEL}\.){{1,8}}(?:{_ENDINGS}|COM|NET|ORG|EXAMPLE)(?:\.[a-z]{{2}})?"
    rf"|(?:(?<=@)|(?=[A-Za-z0-9]{{2,62}}-\w))(?:{_LABEL}\.){{1,8}}[a-z]{{2}}"
    rf"|(?:{_LABEL}\.){{1,8}}[a-z]{{2}}(?=/\w))"
    rf"(?![A-Za-z0-9\xc0-\u024f])(?:/{_REST})?"
)
_ADDRESS_HINT = re.compile(r"\.\w\w|://|mailto:")
_PARTS = re.compile(r"(?:https?://|mailto:)?(?:www\d?\.)?([\w.@+-]*)(?::\d+)?(.*)", re.IGNORECASE)
_TOP_LEVEL = re.compile(
    rf"\.(?:(?:com?|org|net|gov|edu|ac)\.[a-z]{{2}}|{_ENDINGS}|[a-z]{{2}})$", re.IGNORECASE
)
_PLUMBING = re.compile(
    r"\.(?:s?html?|php|aspx?|jpe?g|png|gif|webp)\b|(?<=[?&])(?:utm_[a-z]{1,8}|\w{1,2})="
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
)
_TOKEN = re.compile(rf"(?:{LETTER}|\d)+")
_DIGITS = re.compile(r"(\d+)")
_HUMP = re.compile(r"(?<=[a-zß-ÿа-я])(?=[A-ZÀ-ÞА-Я])|(?<=[A-ZА-Я])(?=[A-ZА-Я][a-zа-я])")
_LONGEST_NUMBER = 4  # In a path, a longer number is an id.
# A chat link holds a telephone number as its whole path, or says that it is one.
_PHONE_NUMBER = re.compile(r"(?:^/|\+|phone=)(\d{10,15})(?![\w./-]\w)")

_HANDLE = re.compile(r"@USER|(?<![A-Za-z0-9\xc0-\u04ff@])@([A-Za-z0-9_\xc0-\u024f\u0400-\u04ff]+)")
_MENTIONS = re.compile(r"(?:\bRT )?(?:(?<!\S)\.)?@USER:?(?:[ ,]*@USER:?)*")
_HASHTAG = re.compile(rf"(?<![\w&])#((?:{LETTER}|[\d_])+)|#(?=[A-Z][a-z])(\w+)")
_ARTICLE = re.compile(r"\b(?:an?|the|these|those|are|you're) $", re.IGNORECASE)
_NEVER_A_NAME = 300  # Words up to this rank, such as "you" and "are", are never taken for names.
_POINTED_WORDS = {"you", "yourself", "yourselves", *LISTED_WORDS}


def spell_addresses(text: str) -> str:
    """Rewrites each address as `http` and its words, since both help a model to find spam."""
    if "URL" in text:  # Some corpora write this in place of a link.
        text = re.sub(r"\bURL\b", "http", text)
    return _ADDRESS.sub(_spell_address, text) if _ADDRESS_HINT.search(text) else text


def without_unseen_addresses(text: str) -> str:
    """Drops the addresses that only a browser uses, such as a picture's, but keeps a message."""

    def message(found: re.Match[str]) -> str:
        _, *words = _spell_address(found).split()
        return " ".join(words) if _is_pointed(words) else ""

    return _ADDRESS.sub(message, text)


def _is_pointed(words: list[str]) -> bool:
    """Returns whether these are several words that speak to the reader or swear."""
    return len(words) > 1 and not _POINTED_WORDS.isdisjoint(map(str.lower, words))


def _spell_address(found: re.Match[str]) -> str:
    address = found[0].rstrip(".,;:!?)]*")
    host, path = _PARTS.findall(address)[0]
    words = [_words_in(token, found.string) for token in _TOKEN.findall(_TOP_LEVEL.sub("", host))]
    tokens = _TOKEN.findall(_PLUMBING.sub(" ", unquote(path)))
    phones = _PHONE_NUMBER.findall(unquote(path))
    words += [
        _words_in(each, found.string) for each in tokens if each in phones or not _is_random(each)
    ]
    return f" {' '.join(['http', *words])}{found[0][len(address) :]} "


def _is_random(token: str) -> bool:
    if token.isdigit():
        return len(token) > _LONGEST_NUMBER
    if not token.isascii() or leet_reading(token):
        return False
    pieces = _HUMP.sub(" ", _DIGITS.sub(" ", token)).split()
    if token.isalpha() and len(pieces) == 1:
        return not (is_listed(token) or re.search("[aeiouy]", token))
    in_words = sum(len(p) for p in pieces if len(p) > 2 and (is_common(p) or english_words(p)))
    return in_words < 0.6 * len(token)


def _words_in(name: str, post: str) -> str:
    """Splits a name at underscores, digits and capitals, and in an English post between words."""
    if reading := leet_reading(name):
        return reading
    if is_everyday([name]):
        return name
    pieces = _HUMP.sub(" ", _DIGITS.sub(r" \1 ", name)).replace("_", " ").split()
    if may_be_english(post):
        pieces = [word for piece in pieces for word in english_words(piece) or [piece]]
    return " ".join(pieces)


def spell_handles(text: str) -> str:
    """Rewrites a mention as `user`, followed by the handle's words if they may be a message."""
    if "@" not in text:
        return text
    names = [leet_reading(name) or name for name in _HANDLE.findall(text) if name]
    words = [name for name in names if is_common(name) or not name.isascii()]
    # An @ before the words of a sentence is a disguise, and mentions nobody.
    is_sentence = sum(word.islower() or rank(word) < _NEVER_A_NAME for word in words) > 1

    def spell(found: re.Match[str]) -> str:
        name = found[1] or ""
        spelt = [word for word in _words_in(name, text).split() if not word.isdigit()]
        is_noun = name.islower() and _ARTICLE.search(text, max(found.start() - 9, 0), found.start())
        if len(spelt) == 1 and (is_sentence or (is_noun and is_common(spelt[0]))):
            return spelt[0]
        # Two words that only the English list finds in a name are mostly there by chance.
        is_message = len(spelt) > (2 if name.isalpha() and not _HUMP.search(name) else 1)
        if not is_message:
            spelt = english_words(name.strip("_0123456789")) or []
        return f"@USER {' '.join(spelt)}" if is_message or _is_pointed(spelt) else "@USER"

    return _MENTIONS.sub(" user ", _HANDLE.sub(spell, text))


def spell_hashtags(text: str) -> str:
    def spell(found: re.Match[str]) -> str:
        tag, gap = (found[1], "") if found[1] else (found[2], " ")
        return found[0] if tag.isdigit() else gap + _words_in(tag, text)  # "#1" is a rank.

    return _HASHTAG.sub(spell, text) if "#" in text else text
