"""A long post is read by lines and by sentences, since a window blurs abuse with its neighbours."""

import dataclasses
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from offenselab_lite import windows
from offenselab_lite.pacing import paced
from offenselab_lite.predictor import Cleaned, Description, Wrapper
from offenselab_lite.text import PROFILES, clean
from offenselab_lite.text.characters import mend_surrogates, resolve_entities
from offenselab_lite.text.markup import ASIDE, without_markup
from offenselab_lite.text.multilingual import one_line

# Lines and sentences are both read, since abuse that one cuts in two may be whole in the other.
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n[ \t\r]*\n")
_SENTENCE_ALLOWANCE = 2  # Sentences outnumber lines and have less context. Dev chose this.
_FEWEST_WORDS = 4

_ANY_SENTENCE_END = re.compile(r"(?<=[.!?؟])\s|(?<=[。！？।॥])(?![。！？」”])|\n\n|\x1e")
# Chinese and Japanese have no spaces, and about two signs to a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}\s*|[^\s\u3040-\u30ff\u3400-\u9fff]+\s*")
_LONGEST_SENTENCE, _STRETCH = 40, 16  # A sentence of over 40 words is also read in stretches of 16.
_STRETCH_ALLOWANCE = 4  # A stretch may cut off a "not". The value was chosen on dev.
# Whatever filler is added, a passage that scores 0.9 stays likelier harmful than not.
_MOST_ALLOWANCE = 8

Passage = tuple[str, float]  # A passage's odds of harm are divided by its number, its allowance.


@dataclasses.dataclass(frozen=True)
class ByPassages(Wrapper):
    """Scores each label by its worst passage, and allows for length as `windows.worst` does.

    `inner` makes that allowance itself within a passage that is long.
    """

    inner: Cleaned
    words: int  # `inner` reads about this many words at once.

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        if rewrite_lines := PROFILES[self.inner.profile].rewrite_lines:
            cleaned = (rewrite_lines(mend_surrogates(post)) for post in paced(texts))
            posts = [list(self._cleaned_passages(post)) for post in cleaned]
        else:
            posts = [list(self._raw_passages(post)) for post in paced(texts)]
        score = self.inner.score_cleaned if rewrite_lines else self.inner.predict_proba
        scored = score([passage for post in posts for passage, _ in post])
        combined, start = np.empty((len(texts), len(self.labels.names))), 0
        for place, post in enumerate(paced(posts)):
            rows, start = scored[start : start + len(post)], start + len(post)
            combined[place] = windows.worst(rows, self.labels, [spans for _, spans in post])
        return combined

    def _cleaned_passages(self, post: str) -> Iterator[Passage]:
        """A short post is read whole, and a long one by sentences. Text in markup is read alone."""
        shown, *asides = post.split(ASIDE)
        allowances = dict.fromkeys(_stretches(shown), _STRETCH_ALLOWANCE)
        allowances |= dict.fromkeys(filter(_is_message, asides), _SENTENCE_ALLOWANCE)
        is_short = len(_WORD.findall(post)) <= self.words
        allowances |= dict.fromkeys([post] if is_short else _sentences_and_their_lines(post), 1)
        spans = self._cleaned_spans(post)
        for part, allowance in allowances.items():
            for_length = allowance * spans / self._cleaned_spans(part)
            yield one_line(part), min(for_length, _MOST_ALLOWANCE)

    def _cleaned_spans(self, passage: str) -> float:
        if len(passage) <= self.words:
            return 1
        words = list(map(str.rstrip, _WORD.findall(passage)))
        return max(windows.spans_in(words, self.words), 1)

    def _raw_passages(self, post: str) -> Iterator[Passage]:
        """Yields uncleaned passages, for the profiles that lose line breaks when they clean."""
        if len(post.split()) <= self.words or len(self._words(post)) <= self.words:
            yield post, 1
            return
        spans = self._spans(post)
        shown = without_markup(resolve_entities(post), between_blocks="\n\n").strip() or post
        for passage, is_sentence in lines_and_sentences(shown, self._words):
            yield (
                passage,
                spans / self._spans(passage) * (_SENTENCE_ALLOWANCE if is_sentence else 1),
            )

    def _spans(self, passage: str) -> float:
        return max(windows.spans_in(self._words(passage), self.words), 1)

    def _words(self, passage: str) -> list[str]:
        """Returns the words that the model gets, so that invisible padding earns no allowance."""
        return clean([passage], self.inner.profile)[0].split()

    def save(self, folder: Path) -> Description:
        return {"kind": "by_passages", "words": self.words, "inner": self.inner.save(folder)}


def lines_and_sentences(
    text: str, words_in: Callable[[str], list[str]] = str.split
) -> Iterator[tuple[str, bool]]:
    """Yields each distinct line and sentence, and whether it is a sentence but no whole line."""
    lines = dict.fromkeys(_joining_short(text.splitlines(), words_in), False)
    sentences = _joining_short(_SENTENCE_END.split(text), words_in)
    yield from (dict.fromkeys(sentences, True) | lines).items()


def _sentences_and_their_lines(post: str) -> Iterator[str]:
    """Yields each sentence and its lines. Adding paragraphs did worse on dev, at twice the cost."""
    for sentence in _joining_short(_ANY_SENTENCE_END.split(post), _WORD.findall):
        yield sentence
        yield from _joining_short(sentence.splitlines(), _WORD.findall)


def _is_message(aside: str) -> bool:
    """Tells a message from a name, a setting or an address, which would mislead if read alone."""
    return len(_WORD.findall(aside)) > 2 and not aside.startswith("http")


def _stretches(text: str) -> Iterator[str]:
    """Yields overlapping parts of each sentence that runs on, as filler without full stops does."""
    for sentence in _ANY_SENTENCE_END.split(text):
        if len(words := _WORD.findall(sentence)) > _LONGEST_SENTENCE:
            yield from map("".join, windows.cut(words, _STRETCH, "worst"))


def _joining_short(pieces: list[str], words_in: Callable[[str], list[str]]) -> Iterator[str]:
    """Joins each run of short pieces, or a line break after each word would hide an insult."""
    kept = filter(None, map(str.strip, pieces))
    for is_short, run in itertools.groupby(kept, lambda p: len(words_in(p)) < _FEWEST_WORDS):
        passages = list(run)
        yield from [" ".join(passages)] if is_short else passages
