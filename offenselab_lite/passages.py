"""Scores a long post by lines and by sentences, since harmless text in a window dilutes abuse.

Each passage is another chance of a false alarm, so its odds of harm are divided by a number, which
is called its allowance.
"""

import dataclasses
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from offenselab_lite import windows
from offenselab_lite.onnx_engine import allowing
from offenselab_lite.pacing import paced
from offenselab_lite.predictor import Cleaned, Description, Wrapper
from offenselab_lite.second_opinion import SecondOpinion
from offenselab_lite.text import PROFILES, clean
from offenselab_lite.text.characters import mend_surrogates, resolve_entities
from offenselab_lite.text.markup import ASIDE, without_markup
from offenselab_lite.windows import Passage

_WordSplitter = Callable[[str], list[str]]

# Lines and sentences are both read, since abuse may span a line break or a full stop.
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n[ \t\r]*\n")
# Sentences outnumber lines and have less context. The value was chosen on the dev set.
_SENTENCE_ALLOWANCE = 2
_FEWEST_WORDS = 4

_ANY_SENTENCE_END = re.compile(r"(?<=[.!?؟])\s|(?<=[。！？।॥])(?![。！？」”])|\n\n|\x1e")
# A short quotation stays in its sentence, which may object to it.
_QUOTATION_OR_END = re.compile(rf'"[^"\n\x1e]{{1,160}}"|(?P<end>{_ANY_SENTENCE_END.pattern})')
# Chinese and Japanese have no spaces, and about two characters to a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}\s*|[^\s\u3040-\u30ff\u3400-\u9fff]+\s*")
_MOST_WORDS_ONLY_WHOLE = 24  # In a longer post, calm sentences can hide a threat.
_ALLOWANCE_BESIDE_THE_WHOLE = 4  # The whole post has more context. This was tuned on the dev set.
_LONGEST_LINE, _STRETCH = 40, 16  # A line of over 40 words is also read in stretches of 16.
_STRETCH_ALLOWANCE = 4  # A stretch may cut off a "not". This was tuned on the dev set.
# Whatever filler is added, a passage that scores 0.9 stays likelier harmful than not.
_MOST_ALLOWANCE = 8
_MOST_EXIT_ALLOWANCE = 4  # This bounds the number of calls to the network.


@dataclasses.dataclass(frozen=True)
class ByPassages(Wrapper):
    """Scores each label by its worst passage, and allows for length as `windows.worst` does.

    `inner` makes that allowance itself within a passage that is long.
    """

    inner: Cleaned
    words: int  # `inner` reads about this many words at once.
    english: SecondOpinion | None = None

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        scored, posts = self.read(texts)
        if self.english:
            scored = self.english.revised(scored, posts)
        combined = np.empty((len(texts), len(self.labels.names)))
        rows = windows.by_post(scored, posts)
        for place, post in enumerate(paced(posts)):
            combined[place] = windows.worst(rows[place], self.labels, [spans for _, spans in post])
        return combined

    def read(self, texts: Sequence[str]) -> tuple[np.ndarray, list[list[Passage]]]:
        """Returns a row of `inner`'s scores for each passage, and the passages of each post."""
        if rewrite_lines := PROFILES[self.inner.profile].rewrite_lines:
            cleaned = (rewrite_lines(mend_surrogates(post)) for post in paced(texts))
            posts = [self._cleaned_passages(post) for post in cleaned]
        else:
            posts = [list(self._raw_passages(post)) for post in paced(texts)]
        score = self.inner.score_cleaned if rewrite_lines else self.inner.predict_proba
        return self._scored(score, [passage for post in posts for passage in post]), posts

    def _scored(
        self, score: Callable[[list[str]], np.ndarray], passages: list[Passage]
    ) -> np.ndarray:
        """Tells the network each passage's allowance, so that a harmless one can exit sooner.

        Allowances are rounded down to whole numbers, and each number takes one call.
        """
        steps = np.clip([int(allowance) for _, allowance in passages], 1, _MOST_EXIT_ALLOWANCE)
        scored = np.empty((len(passages), len(self.labels.names)))
        for step in set(steps.tolist()):
            places = np.flatnonzero(steps == step)
            with allowing(step):
                scored[places] = score([passages[at][0] for at in places])
        return scored

    def _cleaned_passages(self, post: str) -> list[Passage]:
        """Reads a post whole if it fits, and by sentences unless it is short.

        The text that is shown and each text from inside markup are also read alone.
        """
        words, (shown, *asides) = len(_WORD.findall(post)), post.split(ASIDE)
        fits = words <= self.words
        parts: list[Passage] = [(post, 1), (shown.strip() or post, 1)] if fits else []
        parts += [(aside, _SENTENCE_ALLOWANCE) for aside in asides if _is_message(aside)]
        if words > min(self.words, _MOST_WORDS_ONLY_WHOLE):
            for part in _sentences_and_their_lines(shown if fits else post):
                parts += [(stretch, _STRETCH_ALLOWANCE) for stretch in _stretches(part)]
                # A very long part is skipped. Its windows would double the work for little gain.
                if self._cleaned_spans(part) <= 2 * _MOST_ALLOWANCE:
                    parts.append((part, _ALLOWANCE_BESIDE_THE_WHOLE if fits else 1))
        # A passage that comes up twice is read once, with the least of its allowances.
        spans, least = self._cleaned_spans(post), dict[str, float]()
        join_lines = PROFILES[self.inner.profile].join_lines
        for part, allowance in parts:
            for_length, passage = allowance * spans / self._cleaned_spans(part), join_lines(part)
            least[passage] = min(for_length, least.get(passage, _MOST_ALLOWANCE))
        return list(least.items())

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
            allowance = _SENTENCE_ALLOWANCE if is_sentence else 1
            yield passage, spans / self._spans(passage) * allowance

    def _spans(self, passage: str) -> float:
        return max(windows.spans_in(self._words(passage), self.words), 1)

    def _words(self, passage: str) -> list[str]:
        """Returns the words that the model gets, so that invisible padding earns no allowance."""
        return clean([passage], self.inner.profile)[0].split()

    def save(self, folder: Path) -> Description:
        saved = {"kind": "by_passages", "words": self.words, "inner": self.inner.save(folder)}
        return saved | ({"english": self.english.save(folder)} if self.english else {})


def lines_and_sentences(text: str, words_in: _WordSplitter) -> Iterator[tuple[str, bool]]:
    """Yields each distinct line and sentence, and whether it is a sentence but no whole line."""
    lines = dict.fromkeys(_joining_short(text.splitlines(), words_in), False)
    sentences = _joining_short(_SENTENCE_END.split(text), words_in)
    yield from (dict.fromkeys(sentences, True) | lines).items()


def _sentences_and_their_lines(post: str) -> Iterator[str]:
    """Yields each sentence and its lines. Paragraphs too would be twice as slow, and do worse."""
    for sentence in _joining_short(_sentences(post), _WORD.findall):
        yield sentence
        if "\n" in sentence:
            yield from _joining_short(sentence.splitlines(), _WORD.findall)


def _sentences(post: str) -> list[str]:
    ends = [found.end() for found in _QUOTATION_OR_END.finditer(post) if found["end"] is not None]
    return [post[start:end] for start, end in itertools.pairwise([0, *ends, len(post)])]


def _is_message(aside: str) -> bool:
    """Returns False for a name, a setting or an address, which would mislead if scored alone."""
    return len(_WORD.findall(aside)) > 2 and not aside.startswith("http")


def _stretches(line: str) -> Iterator[str]:
    """Yields overlapping parts of a line that runs on, as filler without full stops does."""
    if "\n" not in line and len(words := _WORD.findall(line)) > _LONGEST_LINE:
        yield from map("".join, windows.cut(words, _STRETCH, "worst"))


def _joining_short(pieces: list[str], words_in: _WordSplitter) -> Iterator[str]:
    """Joins each run of short pieces, or a line break after each word would hide an insult."""
    kept = filter(None, map(str.strip, pieces))
    for is_short, run in itertools.groupby(kept, lambda p: len(words_in(p)) < _FEWEST_WORDS):
        passages = list(run)
        yield from [" ".join(passages)] if is_short else passages
