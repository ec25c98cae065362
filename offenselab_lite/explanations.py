"""Finds the words that drove any predictor's decision, by leaving out each in turn."""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from offenselab_lite import windows
from offenselab_lite.decisions import DecisionRule, without_rule
from offenselab_lite.masking import SIGNS, Span, unspaced_words
from offenselab_lite.pairs import Cascade
from offenselab_lite.passages import lines_and_sentences
from offenselab_lite.phrases import UNSPACED
from offenselab_lite.predictor import Predictor, log_odds, to_logits

# A passage is limited, since the work grows with the square of its length. Its bytes predict its
# number of tokens in any script, which its words do not.
_WORDS_AT_MOST, _BYTES_AT_MOST = 60, 500
# A word counts as at most this many bytes, so that one long link cannot shrink all the passages.
_LONGEST_WORD = 100
_LEAST_WEIGHT = 0.01
# In scripts without spaces only about this many words are weighed, as each costs a model call.
_UNSPACED_TO_WEIGH = 5
_MARKS = ".,;:!?\"'()[]“”‘’…。，、！？；：（）「」"

# A piece is a word, or one character of a script without spaces, with the spaces that follow it.
_PIECE = re.compile(rf"[{UNSPACED}][{re.escape(_MARKS)}]*\s*|[^\s{UNSPACED}]+\s*")
_UNSPACED_SENTENCE_END = re.compile("(?<=[。！？])(?![。！？」”])")


class Highlight(NamedTuple):
    start: int  # The offsets count characters of the post as it was given.
    end: int
    word: str
    weight: float


def locate(
    text: str, words: list[tuple[str, float]], denied: list[tuple[int, int]]
) -> list[Highlight]:
    """Finds the words in the text. At the places in `denied`, they need no spaces around them."""
    weights, found, taken = {_key(word): weight for word, weight in words}, [], set[int]()
    for start, end in denied:
        if (key := _key(text[start:end])) in weights and taken.isdisjoint(range(start, end)):
            found.append(Highlight(start, end, text[start:end], weights[key]))
            taken.update(range(start, end))
    unspaced = sorted(filter(SIGNS.match, weights), key=len, reverse=True)
    for chunk in re.finditer("|".join([*map(re.escape, unspaced), rf"[^\s{UNSPACED}]+"]), text):
        if (key := _key(chunk[0])) in weights and taken.isdisjoint(range(*chunk.span())):
            word = _bare(chunk[0])
            start = chunk.start() + chunk[0].index(word)
            found.append(Highlight(start, start + len(word), word, weights[key]))
    return sorted(found)


def explain(
    predictor: Predictor, rule: DecisionRule, text: str, scores: np.ndarray, top: int
) -> list[tuple[str, float]]:
    """Returns the top words, each with how far the predicted label's log-odds fall without it.

    `scores` is the predictor's row for the text.
    """
    probabilities = scores[np.newaxis]
    decided = rule.decide(probabilities, predictor.labels)
    if not decided.any():
        return []
    label = np.where(decided, probabilities, -1).argmax()
    judge = _answerer(without_rule(predictor), text)

    def evidence(passages: Sequence[Sequence[str]]) -> np.ndarray:
        shares = judge.predict_proba([" ".join("".join(each).split()) for each in passages])
        if judge.labels.multi_label:
            return log_odds(shares[:, label])
        # The label is set against the sum of the others, because a probability near 1 has too few
        # digits left to show a fall.
        logits = to_logits(shares, judge.labels)
        return logits[:, label] - np.logaddexp.reduce(np.delete(logits, label, axis=1), axis=1)

    def falls_without(pieces: list[str], found: set[str]) -> dict[str, float]:
        """Leaves out all of a word's repeats at once, since any of them would keep the score."""
        keys = list(map(_key, pieces))
        different = [k for k in dict.fromkeys(reversed(keys)) if k in found or not SIGNS.match(k)]
        rests = [
            [p[len(p.rstrip()) :] if own == key else p for p, own in zip(pieces, keys, strict=True)]
            for key in different
        ]
        return dict(zip(different, (strengths.max() - evidence(rests)).tolist(), strict=True))

    passages = [passage for part in _parts(text) for passage in _passages(_PIECE.findall(part))]
    strengths = evidence(passages)
    if not (pieces := passages[strengths.argmax()]):
        return []
    passage = "".join(pieces)
    unspaced = unspaced_words(passage, evidence, _UNSPACED_TO_WEIGH)
    words = _with_whole_words(pieces, unspaced)
    falls = falls_without(words, {passage[start:end] for start, end in unspaced})
    spellings = {_key(word): _bare(word) for word in reversed(words)}
    ranked = sorted(falls.items(), key=lambda pair: -pair[1])
    return [(spellings[key], fall) for key, fall in ranked[:top] if fall >= _LEAST_WEIGHT]


def _with_whole_words(pieces: list[str], words: list[Span]) -> list[str]:
    """Joins the single characters of a script without spaces into the given words."""
    text, cuts = "".join(pieces), set(itertools.accumulate(map(len, pieces), initial=0))
    for start, end in words:
        cuts -= set(range(start + 1, end))
    return [text[start:end] for start, end in itertools.pairwise(sorted(cuts))]


def _parts(text: str) -> list[str]:
    """Returns a short text whole, and a long one's lines and sentences."""
    if len(_PIECE.findall(text)) <= _WORDS_AT_MOST:
        return [text]
    lines = _UNSPACED_SENTENCE_END.sub("\n\n", text)
    return [part for part, _ in lines_and_sentences(lines, _PIECE.findall)]


def _passages(words: list[str]) -> list[list[str]]:
    """Cuts the words into overlapping passages. Where words are long, a passage has fewer."""
    size = _WORDS_AT_MOST
    while True:
        passages = windows.cut(words, size, "windows")
        if all(sum(map(_size, each)) <= _BYTES_AT_MOST for each in passages):
            return passages
        size //= 2


def _size(word: str) -> int:
    return min(len(word.rstrip().encode(errors="replace")), _LONGEST_WORD)


def _answerer(predictor: Predictor, text: str) -> Predictor:
    """Returns the model of a cascade that answers this text, or else the predictor itself.

    Otherwise leaving out a word could switch models, and their difference would become its weight.
    """
    if not isinstance(predictor, Cascade):
        return predictor
    is_sure = predictor.is_sure([text], predictor.fast.predict_proba([text])).item()
    return predictor.fast if is_sure else predictor.inner


def _bare(word: str) -> str:
    return word.rstrip().strip(_MARKS) or word.rstrip()


def _key(word: str) -> str:
    return _bare(word).casefold()
