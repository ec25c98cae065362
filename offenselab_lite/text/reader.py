"""Recovers the text that a reader sees, and then cleans it as `tuned` does."""

import re

from offenselab_lite.text import tuned
from offenselab_lite.text.censored import restore_censored
from offenselab_lite.text.characters import mend_mojibake, resolve_entities
from offenselab_lite.text.letters import plain_letters
from offenselab_lite.text.markup import without_emphasis, without_markup
from offenselab_lite.text.spelling import plain_spelling

_BROKEN_HEART = re.compile(r"<[/\\]3+(?!\d)")
_UNITS = "sec|second|min|minute|hour|day|week|month|year|mile"
_LESS_THAN = re.compile(rf"<(?=3+(?:[0-24-9%]|[.,]\d)|33 ?[a-z]{{3,}}s\b|3 ?(?:{_UNITS})s\b)")
_HEART = re.compile("<3+")
_SURE_HEART = re.compile(rf"(?!{_LESS_THAN.pattern}|<3+(?:[$£€]|k[gm]?\b))<3+")
_CURRENCY = re.compile("([¢¥฿\u20a0-\u20c0])")


def rewrite(text: str) -> str:
    text = _plain_hearts(without_markup(mend_mojibake(resolve_entities(text))))
    text = tuned.LINK.sub(" http ", text.lstrip("!"))
    text = without_emphasis(restore_censored(plain_letters(text)))
    return tuned.tidy(plain_spelling(text), _keeping_prices)


def _plain_hearts(text: str) -> str:
    """Leaves `<3` only where it is a heart."""
    return _HEART.sub("<3", _LESS_THAN.sub(" ", _BROKEN_HEART.sub(" broken heart ", text)))


def named_hearts(text: str) -> str:
    """Names each heart. Unlike `_plain_hearts`, it keeps the sign in "<300"."""
    return _SURE_HEART.sub(" heart ", _BROKEN_HEART.sub(" broken heart ", text))


def _keeping_prices(run: str) -> str:
    parts = _CURRENCY.split(run)
    parts[::2] = map(tuned.simplify_wide, parts[::2])
    return "".join(parts)
