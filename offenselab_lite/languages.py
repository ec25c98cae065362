"""Which language posts are in. Languages are ISO 639-1 codes."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

from offenselab_lite import text
from offenselab_lite.text.lexicon import is_everyday

POSTS_LOOKED_AT = 200

_FEWEST_POSTS = 3
_FEWEST_WORDS = 4  # In Latin letters, anything shorter gets a guess.
_LONGEST = 500  # Characters that are read of a post.
_CLEAR_LEAD = 15
_WORD = re.compile(r"[^\W\d_]+")


def language_of(post: str) -> str | None:
    """None where the post is too short to tell, as "lol u suck" is."""
    post = post[:_LONGEST]
    words = _WORD.findall(post)
    if post.isascii() and is_everyday(words):
        return "en" if len(words) >= _FEWEST_WORDS else None
    [post] = text.clean([post], "reader")
    words = _WORD.findall(post)
    letters = "".join(words)
    is_latin = 2 * sum(letter < "\u0250" for letter in letters) >= len(letters)
    if len(words if is_latin else set(letters)) < _FEWEST_WORDS:
        return None
    if is_everyday(words):
        return "en"
    import py3langid

    # Log-likelihoods. The library takes English slang for some small language, but narrowly.
    scores = dict(py3langid.rank(post.lower()))
    likeliest = max(scores, key=scores.__getitem__)
    return (
        likeliest if likeliest == "en" or scores[likeliest] - scores["en"] > _CLEAR_LEAD else None
    )


def main_language(posts: Iterable[str]) -> str | None:
    """That of more than half of the first posts."""
    found = Counter(filter(None, map(language_of, islice(posts, POSTS_LOOKED_AT))))
    if found.total() < _FEWEST_POSTS:
        return None
    [(language, count)] = found.most_common(1)
    return language if 2 * count > found.total() else None


class LanguageWatch:
    """Warns once, about the first posts of a stream."""

    def __init__(self, learnt: str | None) -> None:
        self._learnt, self._posts = learnt, list[str]()

    def see(self, posts: Sequence[str]) -> None:
        self._posts += posts[: POSTS_LOOKED_AT - len(self._posts)]
        if len(self._posts) == POSTS_LOOKED_AT:
            self.conclude()

    def conclude(self) -> None:
        if len(self._posts) >= _FEWEST_POSTS:
            warn_if_foreign(self._posts, self._learnt)
        self._learnt = None


def warn_if_foreign(posts: Iterable[str], learnt: str | None) -> None:
    if learnt and (language := main_language(posts)) not in (None, learnt):
        logging.getLogger("offenselab").warning(
            f"Most of these posts seem to be in the language {language!r}, and the model learnt "
            f"from posts in {learnt!r}, so its answers may mean little. Train on posts like these, "
            "with --model=xlm_roberta_base or --model=svm."
        )
