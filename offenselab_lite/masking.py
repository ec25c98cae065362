"""Stars out the words behind a post's labels. It works for any predictor."""

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from offenselab_lite.phrases import UNSPACED

Span = tuple[int, int]
Lead = Callable[[Sequence[str]], np.ndarray]  # It gives above 0 for a text that still has a label.

# A word may hold any disguise, but no punctuation at its ends. Without spaces, a sign is a word.
_EDGE = rf"[^\s{UNSPACED}.,;:!?\"'()\[\]“”‘’«»…¿¡。，、！？；：（）「」،؟।]"
_WORD = re.compile(rf"[{UNSPACED}]|{_EDGE}(?:[^\s{UNSPACED},。，、！？]*{_EDGE})?")
SIGNS = re.compile(f"[{UNSPACED}]+")
_SENTENCE = re.compile(r"\S.*?(?:[.!?؟](?=\s)|[。！？।]|$)", re.MULTILINE)
# A word of this many signs must gain this many logits over a single sign. Most words have two.
_COST_BY_SIGNS = {1: 0, 2: 0, 3: 1.5, 4: 2.5}
_WORDS_AT_ONCE = 40  # The work grows with the square of a passage's length.
_MOST_PASSAGES = 20  # Any further passages with a label are starred out whole.


def starred(post: str, spans: Iterable[Span], star: str = "*") -> str:
    characters = list(post)
    for start, end in spans:
        characters[start:end] = (each if each.isspace() else star for each in post[start:end])
    return "".join(characters)


def words_behind(post: str, lead: Lead) -> list[Span]:
    """Returns the places of the words without which the post loses its labels."""
    passages = [_words(post, 0, len(post))]
    if len(passages[0]) > _WORDS_AT_ONCE:
        sentences = (_words(post, *found.span()) for found in _SENTENCE.finditer(post))
        passages = [
            words[first : first + _WORDS_AT_ONCE]
            for words in sentences
            for first in range(0, len(words), _WORDS_AT_ONCE)
        ]
    if not (passages := list(filter(None, passages))):
        return []
    leads = lead([post[words[0][0] : words[-1][1]] for words in passages])
    worst = [passages[place] for place in np.argsort(-leads)[: max(1, np.sum(leads > 0))]]
    spans = [span for words in worst[:_MOST_PASSAGES] for span in _needed(post, words, lead)]
    return spans + [span for words in worst[_MOST_PASSAGES:] for span in words]


def _words(post: str, start: int, end: int) -> list[Span]:
    return [found.span() for found in _WORD.finditer(post, start, end)]


def _needed(post: str, words: list[Span], lead: Lead) -> list[Span]:
    """Takes out the worst words until no label is left, and then puts back those that it can."""
    offset = words[0][0]
    passage = post[offset : words[-1][1]].replace("\0", " ")
    places: dict[str, list[Span]] = {}
    # A word's repeats are left out together, since one repeat would cover for another.
    for start, end in words:
        places.setdefault(post[start:end].casefold(), []).append((start - offset, end - offset))

    def without(keys: Iterable[str]) -> str:
        spans = (span for key in keys for span in places[key])
        return starred(passage, spans, "\0").replace("\0", "")

    # Two insults cover for each other, so a word is also judged alone.
    alone = lead(list(places))
    weights = alone - lead([without([key]) for key in places])
    taken: list[str] = []
    for _, key in sorted(zip(weights.tolist(), places, strict=True), reverse=True):
        taken.append(key)
        if lead([without(taken)])[0] <= 0:
            break
    for key in reversed(taken[1:]):
        if lead([without(others := [each for each in taken if each != key])])[0] <= 0:
            taken = others
    taken += [key for key, own in zip(places, alone, strict=True) if own > 0]
    spans = {whole_word(passage, span, lead) for key in taken for span in places[key]}
    return [(start + offset, end + offset) for start, end in spans]


def whole_word(text: str, span: Span, strength: Lead) -> Span:
    """Widens a sign of a script without spaces to its word: the run that is strongest alone."""
    start, end = span
    choices = [
        (first, first + size)
        for size in _COST_BY_SIGNS
        for first in range(max(end - size, 0), min(start, len(text) - size) + 1)
        if SIGNS.fullmatch(text, first, first + size)
    ]
    if len(choices) < 2:
        return span
    words = [text[first:last] for first, last in choices]
    return choices[np.argmax(strength(words) - [_COST_BY_SIGNS[len(word)] for word in words])]
