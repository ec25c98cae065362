"""A trained model, as programs use it."""

from collections.abc import Iterable, Mapping

import numpy as np

from offenselab_lite import explanations
from offenselab_lite.decisions import rule_of
from offenselab_lite.predictor import Predictor

MAX_POST_CHARACTERS = 100_000  # In a file to score, and for an explanation.


class Model:
    """Takes raw text, and applies the preprocessing that it was trained with.

    One model may be called from several threads at once.
    """

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor

    @property
    def labels(self) -> tuple[str, ...]:
        return self._predictor.labels.names

    @property
    def harmless_label(self) -> str | None:
        """The label of posts that need no attention. In a multi-label model, they get none."""
        return self._predictor.labels.harmless

    @property
    def multi_label(self) -> bool:
        return self._predictor.labels.multi_label

    def predict_proba(self, texts: Iterable[str]) -> np.ndarray:
        """`[texts, labels]`, with the columns in the order of `labels`."""
        return self._predictor.predict_proba(_as_list(texts))

    def predict(self, texts: Iterable[str]) -> list[str] | list[tuple[str, ...]]:
        """Each text's label; for a multi-label model, the tuple of the labels that apply."""
        return self.decide(self.predict_proba(texts))

    def decide(self, probabilities: np.ndarray) -> list[str] | list[tuple[str, ...]]:
        """What `predict` answers for these rows of `predict_proba`, without scoring them again.

        It follows the offsets and thresholds chosen on dev, so it need not be the likeliest label.
        """
        scheme, rows = self._predictor.labels, np.asarray(probabilities, dtype=float)
        if rows.shape[1:] != (len(self.labels),):
            raise ValueError(f"Pass an array [texts, {len(self.labels)}], not {list(rows.shape)}.")
        decisions = rule_of(self._predictor).decide(rows, scheme)
        chosen = [tuple(self.labels[label] for label in np.flatnonzero(row)) for row in decisions]
        return chosen if scheme.multi_label else [only for (only,) in chosen]

    def explain(self, texts: Iterable[str], top: int = 5) -> list[list[tuple[str, float]]]:
        """For each text, up to `top` words that speak for its label, the strongest first.

        A word's weight is how far the label's log-odds fall when the word is left out.
        """
        posts = _as_list(texts)
        if top < 1:
            raise ValueError(f"top is {top}, and must be 1 or more.")
        for place, post in enumerate(posts):
            if len(post) > MAX_POST_CHARACTERS:
                raise ValueError(f"Text {place} is over {MAX_POST_CHARACTERS:,} characters.")
        return [explanations.explain(self._predictor, post, top) for post in posts]


def _as_list(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str):
        raise TypeError("Pass a list of texts, not one string: model.predict([text]).")
    if isinstance(texts, Mapping) or hasattr(texts, "columns"):  # Its keys would be scored.
        raise TypeError('Pass one column, not the whole table: model.predict(table["text"]).')
    posts = list(texts)
    for place, post in enumerate(posts):
        if not isinstance(post, str):
            raise TypeError(
                f'Text {place} is {post!r:.60}, not a string. For gaps in a Series, use fillna("").'
            )
    return posts
