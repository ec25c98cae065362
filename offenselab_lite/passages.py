"""A long post is read by lines and by sentences, since a window blurs abuse with its neighbours."""

import dataclasses
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from offenselab_lite import windows
from offenselab_lite.predictor import Description, Wrapper

# What splits a line in two spares the sentence, as in wrapped text, and the other way round.
_LINE_END = re.compile(r"[\r\n]")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n[ \t\r]*\n")
_SENTENCES_MUST_BE_SURER = 2  # They are more, and have less context. Chosen on dev.
_FEWEST_WORDS = 4


@dataclasses.dataclass(frozen=True)
class ByPassages(Wrapper):
    """Each label's worst passage, with the allowance of `windows.worst` for the post's length.

    `inner` takes raw text, and makes that allowance itself within a passage that is long.
    """

    words: int  # About as many as `inner` reads at once.

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        posts = [list(self._passages(text)) for text in texts]
        scored = self.inner.predict_proba([passage for post in posts for passage, _ in post])
        rows, combined = iter(scored), np.empty((len(texts), len(self.labels.names)))
        for place, post in enumerate(posts):
            each = [windows.worst(next(rows)[None], self.labels, spans) for _, spans in post]
            combined[place] = windows.worst(np.array(each), self.labels, spans=1)
        return combined

    def _passages(self, text: str) -> Iterator[tuple[str, float]]:
        """Each with the number that its odds of harm are to be divided by."""
        if len(text.split()) <= self.words:
            yield text, 1
            return
        spans = self._spans(text)
        for end, factor in ((_LINE_END, 1), (_SENTENCE_END, _SENTENCES_MUST_BE_SURER)):
            for passage in dict.fromkeys(_split(text, end)):
                yield passage, factor * spans / self._spans(passage)

    def _spans(self, text: str) -> float:
        return max(windows.spans_in(text.split(), self.words), 1)

    def save(self, folder: Path) -> Description:
        return {"kind": "by_passages", "words": self.words, "inner": self.inner.save(folder)}


def _split(text: str, end: re.Pattern[str]) -> Iterator[str]:
    """A run of short pieces stays together, or a break after each word would hide it."""
    pieces = filter(None, map(str.strip, end.split(text)))
    for is_short, run in itertools.groupby(pieces, lambda p: len(p.split()) < _FEWEST_WORDS):
        passages = list(run)
        yield from [" ".join(passages)] if is_short else passages
