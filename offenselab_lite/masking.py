"""Stars out the words behind a post's labels. It works for any predictor."""

import bisect
import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from offenselab_lite import windows
from offenselab_lite.phrases import UNSPACED

Span = tuple[int, int]
Lead = Callable[[Sequence[str]], np.ndarray]  # A text's lead is above 0 while it has a label.

# A word may hold any disguise, but no punctuation at its ends. In a script without spaces, each
# character, which is called a sign here, counts as a word.
_EDGE = rf"[^\s{UNSPACED}.,;:!?\"'()\[\]“”‘’«»…¿¡。，、！？；：（）「」،؟।]"
_WORD = re.compile(rf"[{UNSPACED}]|{_EDGE}(?:[^\s{UNSPACED},。，、！？]*{_EDGE})?")
SIGNS = re.compile(f"[{UNSPACED}]+")
_SENTENCE = re.compile(r"\S.*?(?:[.!?؟](?=\s)|[。！？।]|$)", re.MULTILINE)
# A word of this many signs must gain this many logits over a single sign. Most words have two.
_COST_BY_SIGNS = {1: 0, 2: 0, 3: 1.5, 4: 2.5}
_MOST_SIGNS = max(_COST_BY_SIGNS)
_GROUP = re.compile(f"[{UNSPACED}]{{1,{_MOST_SIGNS}}}")
# This many words are sought among a passage's signs. Any past the fewest must get a label alone.
_FEWEST_WORDS, _MOST_WORDS = 2, 6
_WORDS_AT_ONCE = 40  # The work grows with the square of a passage's length.
_MOST_PASSAGES = 20  # Any further passages with a label are starred out whole.
# Each round scores the whole post again. To bound that work, the later rounds take more passages.
_FEWEST_PASSAGES_BY_ROUND = (1, 1, 2, 4, 16, 64, 256, 4096)


def starred(post: str, spans: Iterable[Span], star: str = "*") -> str:
    characters = list(post)
    for start, end in spans:
        characters[start:end] = (each if each.isspace() else star for each in post[start:end])
    return "".join(characters)


def words_behind(post: str, lead: Lead) -> list[Span]:
    """Returns the places of the words without which the post loses its labels.

    Passages that have no label alone can have one together, so what is left is judged again.
    """
    spans = _in_worst_passages(post, lead, 1)

    def is_clean(more: list[Span]) -> bool:
        return lead([_without(post, spans + more)])[0] <= 0

    def enough_of(more: list[Span]) -> list[Span]:
        return more[: bisect.bisect_left(range(len(more)), True, key=lambda n: is_clean(more[:n]))]

    if not spans or is_clean([]):
        return spans
    for fewest in _FEWEST_PASSAGES_BY_ROUND:
        found = _in_worst_passages(starred(post, spans, " "), lead, fewest)
        if not found or is_clean(found):
            return spans + enough_of(found)
        spans += found
    return spans


def _without(post: str, spans: Iterable[Span]) -> str:
    return starred(post.replace("\0", " "), spans, "\0").replace("\0", "")


def _in_worst_passages(post: str, lead: Lead, fewest: int) -> list[Span]:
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
    worst = [passages[place] for place in np.argsort(-leads)[: max(fewest, np.sum(leads > 0))]]
    spans = [span for words in worst[:_MOST_PASSAGES] for span in _needed(post, words, lead)]
    return spans + [span for words in worst[_MOST_PASSAGES:] for span in words]


def _words(post: str, start: int, end: int) -> list[Span]:
    return [found.span() for found in _WORD.finditer(post, start, end)]


def _needed(post: str, words: list[Span], lead: Lead) -> list[Span]:
    """Returns each word that gets a label alone, and the fewest others that clear the passage."""
    offset = words[0][0]
    passage = post[offset : words[-1][1]]
    spaced = [(at - offset, end - offset) for at, end in words if not SIGNS.match(post, at)]
    unspaced = unspaced_words(passage, lead)
    # The other signs stay in groups, since the passage may be scored again without each.
    groups = [found.span() for found in _GROUP.finditer(starred(passage, unspaced))]
    places: dict[str, list[Span]] = {}
    # A word's repeats are left out together, since any of them would keep the label.
    for start, end in spaced + unspaced + groups:
        places.setdefault(passage[start:end].casefold(), []).append((start, end))

    def without(keys: Iterable[str]) -> str:
        return _without(passage, (span for key in keys for span in places[key]))

    def is_clean(keys: Iterable[str]) -> bool:
        return lead([without(keys)])[0] <= 0

    # Leaving out one of two insults changes little, so each word is also scored alone.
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


def unspaced_words(text: str, strength: Lead, filled_to: int = 0) -> list[Span]:
    """Returns the places of the strongest words in the scripts without spaces.

    They are found by scoring a few signs alone, which is cheap. If there are fewer than
    `filled_to`, the strongest groups of the other signs follow.
    """
    runs = (windows.cut(list(run), _MOST_SIGNS, "windows") for run in SIGNS.findall(text))
    groups = list(dict.fromkeys("".join(group) for run in runs for group in run))
    spans: list[Span] = []
    ranked = sorted(zip(strength(groups).tolist(), groups, strict=True)) if groups else []
    for found in range(_MOST_WORDS):
        if not (ranked := [(own, group) for own, group in ranked if group in text]):
            break
        own, word = ranked[-1]
        if found < _FEWEST_WORDS or own > 0:
            word = _word_in(word, own, strength)
        elif found >= filled_to:
            break
        spans += [each.span() for each in re.finditer(word, text)]
        text = text.replace(word, " " * len(word))
    return spans


def _word_in(group: str, of_group: float, strength: Lead) -> str:
    """Finds the strongest pair of signs. The word is in it, unless the group is far stronger."""

    def strongest(signs: str, sizes: Sequence[int]) -> tuple[str, float]:
        parts = [signs[at:][:size] for size in sizes for at in range(len(signs) - size + 1)]
        scores = strength(parts) - [_COST_BY_SIGNS[len(part)] for part in parts]
        return parts[scores.argmax()], scores.max()

    pair, of_pair = strongest(group, [min(2, len(group))])
    if of_group - _COST_BY_SIGNS[3] > of_pair:
        return strongest(group, [2, 3, 4])[0]
    return strongest(pair, [1, 2])[0]
