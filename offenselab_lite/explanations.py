"""The words that drove a prediction, found by leaving each out. It works for any predictor."""

import re
from typing import NamedTuple

import numpy as np

from offenselab_lite import windows
from offenselab_lite.decisions import DecisionRule, without_rule
from offenselab_lite.pairs import Cascade
from offenselab_lite.passages import lines_and_sentences
from offenselab_lite.predictor import Predictor, log_odds, to_logits

# The work grows with the square of a passage's length.
_WORDS_AT_MOST, _CHARACTERS_AT_MOST = 60, 600
_LONGEST_WORD = 100  # A longer one counts as so long, or one link would leave each word alone.
_LEAST_WEIGHT = 0.01
_MARKS = ".,;:!?\"'()[]“”‘’…"


class Highlight(NamedTuple):
    start: int  # In characters of the post as it was given.
    end: int
    word: str
    weight: float


def locate(
    text: str, words: list[tuple[str, float]], denied: list[tuple[int, int]]
) -> list[Highlight]:
    """Finds the words. Those at the places in `denied` need no spaces around them."""
    weights, found, taken = {_key(word): weight for word, weight in words}, [], set[int]()
    for start, end in denied:
        if (key := _key(text[start:end])) in weights and taken.isdisjoint(range(start, end)):
            found.append(Highlight(start, end, text[start:end], weights[key]))
            taken.update(range(start, end))
    for chunk in re.finditer(r"\S+", text):
        if (key := _key(chunk[0])) in weights and taken.isdisjoint(range(*chunk.span())):
            word = chunk[0].strip(_MARKS) or chunk[0]
            start = chunk.start() + chunk[0].index(word)
            found.append(Highlight(start, start + len(word), word, weights[key]))
    return sorted(found)


def explain(
    predictor: Predictor, rule: DecisionRule, text: str, top: int
) -> list[tuple[str, float]]:
    """Each word with how far the predicted label's log-odds fall without it, largest first."""
    probabilities = predictor.predict_proba([text])
    decided = rule.decide(probabilities, predictor.labels)
    if not decided.any():
        return []
    label = np.where(decided, probabilities, -1).argmax()
    judge = _answerer(without_rule(predictor), text)

    def evidence(passages: list[list[str]]) -> np.ndarray:
        shares = judge.predict_proba([" ".join(words) for words in passages])
        if judge.labels.multi_label:
            return log_odds(shares[:, label])
        # Against the sum of the others: near 1, a probability has no digits left to fall by.
        logits = to_logits(shares, judge.labels)
        return logits[:, label] - np.logaddexp.reduce(np.delete(logits, label, axis=1), axis=1)

    is_long = len(text.split()) > _WORDS_AT_MOST
    parts = [part for part, _ in lines_and_sentences(text)] if is_long else [text]
    passages = [passage for part in parts for passage in _passages(part.split())]
    strengths = evidence(passages)
    words = passages[strengths.argmax()]
    # A word's repeats go together, or each would cover for the others.
    spellings = {_key(word): word.strip(_MARKS) or word for word in reversed(words)}
    if not spellings:
        return []
    falls = strengths.max() - evidence([[w for w in words if _key(w) != key] for key in spellings])
    ranked = sorted(zip(spellings.values(), falls.tolist(), strict=True), key=lambda pair: -pair[1])
    return [(word, fall) for word, fall in ranked[:top] if fall >= _LEAST_WEIGHT]


def _passages(words: list[str]) -> list[list[str]]:
    """Overlapping runs of the words. Where the words are long, a run has fewer."""
    size = _WORDS_AT_MOST
    while True:
        passages = windows.cut(words, size, "windows")
        lengths = (sum(min(len(word), _LONGEST_WORD) for word in each) for each in passages)
        if max(lengths) <= _CHARACTERS_AT_MOST:
            return passages
        size //= 2


def _answerer(predictor: Predictor, text: str) -> Predictor:
    """In a cascade, a missing word could switch models, and be blamed for their difference."""
    if not isinstance(predictor, Cascade):
        return predictor
    is_sure = predictor.is_sure(predictor.fast.predict_proba([text])).item()
    return predictor.fast if is_sure else predictor.inner


def _key(word: str) -> str:
    return (word.strip(_MARKS) or word).casefold()
