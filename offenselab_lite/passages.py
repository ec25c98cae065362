"""A long post is read by lines and by sentences, since a window blurs abuse with its neighbours."""

import dataclasses
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from offenselab_lite import windows
from offenselab_lite.predictor import Cleaned, Description, Wrapper
from offenselab_lite.text import clean
from offenselab_lite.text.characters import resolve_entities
from offenselab_lite.text.markup import without_markup

# Lines and sentences are both read, since abuse that one cuts in two may be whole in the other.
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n[ \t\r]*\n")
_SENTENCE_ALLOWANCE = 2  # Sentences are more than lines, and have less context. Chosen on dev.
_FEWEST_WORDS = 4


@dataclasses.dataclass(frozen=True)
class ByPassages(Wrapper):
    """Each label's worst passage, with the allowance of `windows.worst` for the post's length.

    `inner` makes that allowance itself within a passage that is long.
    """

    inner: Cleaned
    words: int  # About as many as `inner` reads at once.

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        posts = [list(self._passages(post)) for post in texts]
        scored = self.inner.predict_proba([passage for post in posts for passage, _ in post])
        rows, combined = iter(scored), np.empty((len(texts), len(self.labels.names)))
        for place, post in enumerate(posts):
            each = [windows.worst(next(rows)[None], self.labels, spans) for _, spans in post]
            combined[place] = windows.worst(np.array(each), self.labels, spans=1)
        return combined

    def _passages(self, post: str) -> Iterator[tuple[str, float]]:
        """Each with the number that its odds of harm are to be divided by."""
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
        """Those that the model gets, so that invisible padding earns no allowance."""
        return clean([passage], self.inner.profile)[0].split()

    def save(self, folder: Path) -> Description:
        return {"kind": "by_passages", "words": self.words, "inner": self.inner.save(folder)}


def lines_and_sentences(
    text: str, words_in: Callable[[str], list[str]] = str.split
) -> Iterator[tuple[str, bool]]:
    """Each different one, with whether it is a sentence that is not a whole line."""
    lines = dict.fromkeys(_joining_short(text.splitlines(), words_in), False)
    sentences = _joining_short(_SENTENCE_END.split(text), words_in)
    yield from (dict.fromkeys(sentences, True) | lines).items()


def _joining_short(pieces: list[str], words_in: Callable[[str], list[str]]) -> Iterator[str]:
    """A run of short pieces stays together, or a break after each word would hide it."""
    kept = filter(None, map(str.strip, pieces))
    for is_short, run in itertools.groupby(kept, lambda p: len(words_in(p)) < _FEWEST_WORDS):
        passages = list(run)
        yield from [" ".join(passages)] if is_short else passages
