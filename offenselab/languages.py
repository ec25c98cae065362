"""Which language a set of posts is mostly in."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

from offenselab.console import log
from offenselab_lite import text

POSTS_LOOKED_AT = 200
_FEWEST_POSTS = 3
_FEWEST_WORDS = 4  # Shorter posts get guesses.
_LONGEST = 500  # Characters that are read of a post.


def main_language(posts: Iterable[str]) -> str | None:
    """Its ISO 639-1 code, if more than half of the first posts are in one."""
    cleaned = text.clean((post[:_LONGEST] for post in islice(posts, POSTS_LOOKED_AT)), "tuned")
    # Chinese and Japanese have no spaces to count words by.
    telling = [
        p for p in cleaned if len(p.split()) >= _FEWEST_WORDS or len(p.encode()) > 2 * len(p)
    ]
    if len(telling) < _FEWEST_POSTS:
        return None
    import py3langid

    [(language, count)] = Counter(py3langid.classify(post)[0] for post in telling).most_common(1)
    return language if 2 * count > len(telling) else None


def warn_if_foreign(posts: Iterable[str], learnt: str | None) -> None:
    if learnt and (language := main_language(posts)) not in (None, learnt):
        log.warning(
            f"Most of these posts seem to be in the language {language!r}, and the model learnt "
            f"from posts in {learnt!r}, so its answers may mean little. Train on posts like these, "
            "with --model=xlm_roberta_base or --model=svm."
        )
