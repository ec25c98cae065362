"""A trained model, as programs use it."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from offenselab_lite import explanations
from offenselab_lite.decisions import rule_of
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme
from offenselab_lite.limits import MAX_POST_CHARACTERS as MAX_POST_CHARACTERS
from offenselab_lite.policy import Policy
from offenselab_lite.predictor import Predictor


class Model:
    """What `load` returns. It takes raw text, and cleans it as it did in training.

    Threads may share a model, and it can be pickled. `texts` is any iterable of strings. A bare
    string, a whole table or a missing value raises TypeError, and a text over the limit ValueError.

    Example:
        >>> model = offenselab_lite.load("moderation")
        >>> model.decide(model.predict_proba(["you absolute clown"]))
        [('toxic', 'insult')]
    """

    def __init__(self, predictor: Predictor, about: Mapping[str, Any] | None = None) -> None:
        """`about` is the model's manifest."""
        self._predictor, self._about = predictor, about or {}

    @property
    def name(self) -> str:
        """Its task and its kind, as in "davidson-svm"."""
        return "-".join(filter(None, map(self._about.get, ("task", "model")))) or "model"

    @property
    def language(self) -> str | None:
        """The ISO 639-1 code of most of its training posts, if that is known."""
        # The first release recorded none. Its public tasks are all in English.
        is_public = "custom" not in self._about.get("trained_on", "custom")
        return self._about.get("language", "en" if is_public else None)

    @property
    def scheme(self) -> LabelScheme:
        """`labels`, `harmless_label` and `multi_label` in one."""
        return self._predictor.labels

    @property
    def labels(self) -> tuple[str, ...]:
        """The names of its labels, in the order of the columns of `predict_proba`."""
        return self._predictor.labels.names

    @property
    def harmless_label(self) -> str | None:
        """The label of posts that need no attention. In a multi-label model, they get none."""
        return self._predictor.labels.harmless

    @property
    def multi_label(self) -> bool:
        """Whether a post may have several labels, or none."""
        return self._predictor.labels.multi_label

    def predict_proba(self, texts: Iterable[str]) -> np.ndarray:
        """An array `[texts, labels]` of probabilities.

        Args:
            texts: The raw posts.

        Example:
            >>> model.predict_proba(["lovely day"]).shape
            (1, 7)
        """
        return self._predictor.predict_proba(_as_list(texts))

    def predict(self, texts: Iterable[str]) -> list[str] | list[tuple[str, ...]]:
        """Each text's label; for a multi-label model, the tuple of the labels that apply.

        Args:
            texts: The raw posts.

        Example:
            >>> model.predict(["you absolute clown", "lovely day"])
            [('toxic', 'insult'), ()]
        """
        return self.decide(self.predict_proba(texts))

    def decide(self, probabilities: np.ndarray) -> list[str] | list[tuple[str, ...]]:
        """What `predict` answers for these rows of `predict_proba`, without scoring them again.

        It follows the offsets and thresholds chosen on dev, so it need not be the likeliest label.

        Args:
            probabilities: An array `[texts, labels]`.

        Example:
            >>> model.decide(model.predict_proba(["lovely day"]))
            [()]
        """
        scheme, rows = self._predictor.labels, self._checked(probabilities)
        decisions = rule_of(self._predictor).decide(rows, scheme)
        chosen = [tuple(self.labels[label] for label in np.flatnonzero(row)) for row in decisions]
        return chosen if scheme.multi_label else [only for (only,) in chosen]

    @property
    def policy(self) -> Policy | None:
        """What `offenselab threshold` set, if anything."""
        return rule_of(self._predictor).policy

    def moderate(self, texts: Iterable[str]) -> list[str]:
        """For each text, "keep", "review" or "remove". The model must have a policy.

        Args:
            texts: The raw posts.

        Example:
            >>> with_policy.moderate(["Shut up, you brainless idiot"])
            ['remove']
        """
        return self.outcomes(self.predict_proba(texts))

    def outcomes(self, probabilities: np.ndarray) -> list[str]:
        """What `moderate` answers for these rows of `predict_proba`.

        Args:
            probabilities: An array `[texts, labels]`.

        Example:
            >>> with_policy.outcomes(with_policy.predict_proba(["Shut up, you brainless idiot"]))
            ['remove']
        """
        if not self.policy:
            raise UserError("This model has no policy. `offenselab threshold` sets one.")
        return self.policy.outcomes(self._checked(probabilities), self._predictor.labels)

    def _checked(self, probabilities: np.ndarray) -> np.ndarray:
        rows = np.asarray(probabilities, dtype=float)
        if rows.shape[1:] != (len(self.labels),):
            raise ValueError(f"Pass an array [texts, {len(self.labels)}], not {list(rows.shape)}.")
        if np.isnan(rows).any():
            raise ValueError("A probability is NaN. Pass rows that predict_proba gave.")
        return rows

    def explain(self, texts: Iterable[str], top: int = 5) -> list[list[tuple[str, float]]]:
        """For each text, up to `top` words that speak for its label, each with its weight.

        A word's weight is how far the label's log-odds fall when the word is left out.

        Args:
            texts: The raw posts.
            top: The most words to give for a post. The strongest come first.

        Example:
            >>> [word for word, weight in model.explain(["you absolute clown"], top=1)[0]]
            ['clown']
        """
        posts = _as_list(texts)
        if top < 1:
            raise ValueError(f"top is {top}, and must be 1 or more.")
        return [explanations.explain(self._predictor, post, top) for post in posts]

    def highlight(self, texts: Iterable[str], top: int = 5) -> list[list[explanations.Highlight]]:
        """Each place where a word of `explain` stands, as `(start, end, word, weight)`.

        Args:
            texts: The raw posts. `start` and `end` count their characters.
            top: The most different words to give for a post.

        Example:
            >>> [found[:3] for found in model.highlight(["you absolute clown"], top=1)[0]]
            [(13, 18, 'clown')]
        """
        posts = _as_list(texts)
        return list(map(explanations.locate, posts, self.explain(posts, top)))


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
        if len(post) > MAX_POST_CHARACTERS:
            raise ValueError(f"Text {place} is over {MAX_POST_CHARACTERS:,} characters.")
    return posts
