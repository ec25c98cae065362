"""Splits hashtags and run-together words as `wordsegment.segment` does, from the same counts.

`wordsegment` recurses over every pair of neighbouring substrings. This fills one table from the
right, and looks at pairs of known words only. It does the same arithmetic in the same order, so
even ties fall the same way.
"""

import collections
import functools
import itertools
import operator
import re
from math import inf, log10

from offenselab_lite.once import once
from offenselab_lite.text.lexicon import frequent_words, is_listed, rank, read_counts

# A step holds the log-probability of the remaining text, its first word's end, and the next step.
_Step = tuple[float, int, "_Step | None"]

_SHORT = 6  # A longer word is looked up only where a known word starts with the same letters.
_VOCABULARY = 40_000
_STRAY_LETTER_COST = 9.0  # Costs are negative log-probabilities, and the rarest word's is under 6.
# Other languages can be cut into English words too, at a higher cost.
_HIGHEST_COST_PER_LETTER = 1.2

_PART = re.compile(r"\d+|[^\d_#-]+")


def segment(letters: str) -> list[str]:
    """Returns the likeliest words in a string of a to z, in time proportional to its length."""
    model = _language_model()
    words = model.best_words(letters)
    if len(words) > 5:  # wordsegment reads its last five words again, without their context.
        words[-5:] = model.best_words("".join(words[-5:]))
    return words


class _LanguageModel:
    def __init__(self) -> None:
        from wordsegment import Segmenter

        self._unigrams = dict(zip(*read_counts(Segmenter.UNIGRAMS_FILENAME), strict=True))
        self._long_starts = {word[:_SHORT] for word in self._unigrams if len(word) > _SHORT}
        self._followers: dict[str, dict[str, str]] = collections.defaultdict(dict)
        for pair, count in zip(*read_counts(Segmenter.BIGRAMS_FILENAME), strict=True):
            word, _, follower = pair.partition(" ")
            self._followers[word][follower] = count
        self._total: float = Segmenter.TOTAL
        self._unknown_scores = [
            log10(10.0 / (self._total * 10**length)) for length in range(1, Segmenter.LIMIT + 1)
        ]

    def best_words(self, letters: str) -> list[str]:
        longest, unigrams, total = len(self._unknown_scores), self._unigrams, self._total
        best: list[_Step] = [(0.0, len(letters), None)] * (len(letters) + 1)
        # For each position that a word can reach, these keep its best score, its score for each
        # length of the next word, and the step after each known word that starts there.
        best_scores = collections.deque([0.0], longest)
        ahead = collections.deque([(list[float](), dict[str, _Step]())], longest)

        def best_step(start: int, scores: list[float], rests: dict[str, _Step]) -> _Step:
            top = max(scores)
            end = start + len(scores) - scores[::-1].index(top)  # A tie goes to the longer word.
            return top, end, rests.get(letters[start:end]) or best[end]

        for start in reversed(range(len(letters))):
            scores, rests = list(map(operator.add, self._unknown_scores, best_scores)), {}
            reach = longest if letters[start : start + _SHORT] in self._long_starts else _SHORT
            beginnings = itertools.accumulate(letters[start : start + reach])
            for word in filter(unigrams.__contains__, beginnings):
                length, probability = len(word), float(unigrams[word]) / total
                rest, (next_scores, next_rests) = best[start + length], ahead[length - 1]
                # A follower that makes a known pair with this word is scored by the pair.
                counts = self._followers.get(word)
                if counts and (paired := counts.keys() & next_rests.keys()):
                    next_scores = next_scores.copy()
                    for follower in paired:
                        score = log10(float(counts[follower]) / total / probability)
                        next_scores[len(follower) - 1] = score + next_rests[follower][0]
                    rest = best_step(start + length, next_scores, next_rests)
                scores[length - 1], rests[word] = log10(probability) + rest[0], rest
            best[start] = best_step(start, scores, rests)
            best_scores.appendleft(best[start][0])
            ahead.appendleft((scores, rests))
        return _words_along(best[0], letters)


@once
def _language_model() -> _LanguageModel:
    return _LanguageModel()


def _words_along(step: _Step, letters: str) -> list[str]:
    words, start = [], 0
    while (rest := step[2]) is not None:
        words.append(letters[start : step[1]])
        start, step = step[1], rest
    return words


def english_words(letters: str) -> list[str] | None:
    """Returns the words of a run that is surely several English words, or else None.

    It looks at no pairs of words, so it is some twenty times as fast as `segment`.
    """
    if not (letters.isascii() and letters.isalpha()) or is_listed(letters):
        return None
    letters, costs, size = letters.lower(), _costs(), len(letters)
    best, starts = [0.0] + [inf] * size, [0] * (size + 1)
    for start in range(size):
        end, cost = start + 1, costs.get(letters[start])
        while cost is not None and end <= size:
            if best[start] + cost < best[end]:
                best[end], starts[end] = best[start] + cost, start
            end += 1
            cost = costs.get(letters[start:end])
    if best[size] > _HIGHEST_COST_PER_LETTER * size:
        return None
    words = []
    while size:
        words.append(letters[starts[size] : size])
        size = starts[size]
    return words[::-1]


@once
def _costs() -> dict[str, float]:
    """Returns each word's cost by Zipf's law.

    A mere beginning of a word costs infinity, and tells the search to go on.
    """
    words = [word for word in frequent_words(_VOCABULARY) if _is_sure(word)]
    costs = {word[:end]: inf for word in words for end in range(1, len(word))}
    costs |= {word: log10(10 * (rank(word) + 2)) for word in words}
    return costs | dict.fromkeys("bcdefghjklmnopqrtvwxyz", _STRAY_LETTER_COST) | {"s": 4, "u": 4}


def _is_sure(word: str) -> bool:
    """Rejects rare short entries of the list: they are abbreviations, and fit any language."""
    return rank(word) < {1: 150, 2: 130, 3: 9000}.get(len(word), _VOCABULARY)


@functools.lru_cache(1 << 14)
def hashtag_words(tag: str) -> str:
    """Splits a hashtag into lower-case words. Callers bound its length, since it is cached.

    Digits, underscores and hyphens separate words. A part with letters beyond a to z stays whole,
    since the segmenter knows English only.
    """
    words: list[str] = []
    for part in _PART.findall(tag.lower().replace("'", "")):
        words += segment(part) if part.isascii() and part.isalpha() else [part]
    return " ".join(words)
