"""Stars out the words behind a post's labels. It works for any predictor."""

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from offenselab_lite import windows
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
_MOST_SIGNS = max(_COST_BY_SIGNS)
_GROUP = re.compile(f"[{UNSPACED}]{{1,{_MOST_SIGNS}}}")
# So many words are sought among a passage's signs. Beyond the fewest, each must have a label alone.
_FEWEST_WORDS, _MOST_WORDS = 2, 6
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
    """Takes out each word that has a label alone, and then as few others as will leave none."""
    offset = words[0][0]
    passage = post[offset : words[-1][1]].replace("\0", " ")
    spaced = [(at - offset, end - offset) for at, end in words if not SIGNS.match(post, at)]
    places: dict[str, list[Span]] = {}
    # A word's repeats are left out together, since one repeat would cover for another.
    for start, end in spaced + unspaced_words(passage, lead):
        places.setdefault(passage[start:end].casefold(), []).append((start, end))

    def without(keys: Iterable[str]) -> str:
        spans = (span for key in keys for span in places[key])
        return starred(passage, spans, "\0").replace("\0", "")

    def is_clean(keys: Iterable[str]) -> bool:
        return lead([without(keys)])[0] <= 0

    # Two insults cover for each other, so a word is also judged alone.
    alone = dict(zip(places, lead(list(places)).tolist(), strict=True))
    rude = [key for key in places if alone[key] > 0]
    taken: list[str] = []
    if not (rude and is_clean(rude)) and (others := [key for key in places if key not in rude]):
        left = lead([without([*rude, key]) for key in others])
        weights = np.array([alone[key] for key in others]) - left
        for _, key in sorted(zip(weights.tolist(), others, strict=True), reverse=True):
            taken.append(key)
            if is_clean(rude + taken):
                break
    for key in reversed(taken[1:-1]):  # A later word may have made an earlier one needless.
        if is_clean(rude + (fewer := [each for each in taken if each != key])):
            taken = fewer
    return [(start + offset, end + offset) for key in rude + taken for start, end in places[key]]


def unspaced_words(text: str, strength: Lead) -> list[Span]:
    """Cuts the scripts without spaces into words, and returns their places.

    The strongest words are found by scoring a few signs alone, which is cheap. The other signs stay
    in groups, since the caller scores the whole text again for each word.
    """
    runs = (windows.cut(list(run), _MOST_SIGNS, "windows") for run in SIGNS.findall(text))
    groups = list(dict.fromkeys("".join(group) for run in runs for group in run))
    spans: list[Span] = []
    ranked = sorted(zip(strength(groups).tolist(), groups, strict=True)) if groups else []
    for found in range(_MOST_WORDS):
        ranked = [(own, group) for own, group in ranked if group in text]
        if not ranked or (found >= _FEWEST_WORDS and ranked[-1][0] <= 0):
            break
        word = _strongest_part(ranked[-1][1], strength)
        spans += [each.span() for each in re.finditer(word, text)]
        text = text.replace(word, " " * len(word))
    return spans + [each.span() for each in _GROUP.finditer(text)]


def _strongest_part(signs: str, strength: Lead) -> str:
    parts = [signs[at:][:size] for size in _COST_BY_SIGNS for at in range(len(signs) - size + 1)]
    return parts[np.argmax(strength(parts) - [_COST_BY_SIGNS[len(part)] for part in parts])]
