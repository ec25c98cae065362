"""Lists the preprocessing profiles, and cleans text by one of them.

A saved model names its profile, so a profile's output must not change: add a row instead.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from offenselab_lite.errors import choose
from offenselab_lite.pacing import paced
from offenselab_lite.text import multilingual, reader, theses, tuned
from offenselab_lite.text.characters import mend_surrogates


@dataclass(frozen=True)
class Profile:
    description: str
    rewrite: Callable[[str], str]
    libraries: tuple[str, ...] = ("emoji", "nltk", "wordsegment")
    # A post that is empty after cleaning is harmless, whatever the model would say.
    empty_is_harmless: bool = False
    # These are the two steps of `rewrite`. The first keeps line breaks, so that a long post can be
    # cut into passages before the second.
    rewrite_lines: Callable[[str], str] | None = None
    join_lines: Callable[[str], str] = str


PROFILES: Mapping[str, Profile] = {
    "none": Profile("The text as it is.", str),
    "bulukin": Profile(
        "Bulukin (2021), section 6.3: tweet tokens, emoji named, hashtags split, links as http.",
        theses.bulukin,
    ),
    "original_code": Profile(
        "As bulukin, with the three slips of his published code.", theses.original_code
    ),
    "tweet_tokenizer": Profile(
        "Bulukin (2021), chapter 5: NLTK's tweet tokens, joined by spaces.", theses.tweet_tokenizer
    ),
    "singh": Profile(
        "Singh (2020), section 3.2: no @USER; emoji, hashtags and censored words spelled out.",
        theses.singh,
    ),
    "tuned": Profile(
        "Plain text in few tokens, with mentions and links alike in every dataset.", tuned.rewrite
    ),
    "reader": Profile(
        "As tuned, on the text that a reader sees: without markup, and with disguises undone.",
        reader.rewrite,
        libraries=("confusable-homoglyphs", "emoji", "wordsegment"),
        empty_is_harmless=True,
    ),
    "multilingual": Profile(
        "As reader, for any language and in lower case. It keeps the words in markup and links.",
        multilingual.rewrite,
        libraries=("confusable-homoglyphs", "emoji", "wordsegment"),
        empty_is_harmless=True,
        rewrite_lines=multilingual.rewrite_lines,
        join_lines=multilingual.join_lines,
    ),
}


def clean(texts: Iterable[str], profile: str) -> list[str]:
    """Rewrites each text by the named profile. Any `str` is accepted, from any thread.

    Args:
        texts: The raw posts.
        profile: A value of `--preprocessing`.

    Example:
        >>> offenselab_lite.text.clean(["you <b>1d10t</b>"], "reader")
        ['you idiot']
    """
    rewrite = choose("preprocessing profile", profile, PROFILES).rewrite
    return [rewrite(mend_surrogates(text)) for text in paced(texts)]


def library_versions(profile: str = "tuned") -> dict[str, str]:
    """Returns the installed versions of the libraries that shape the profile's output."""
    from importlib import metadata

    return {name: metadata.version(name) for name in PROFILES[profile].libraries}
