"""Defines `Model`, through which programs use a trained model."""

import functools
import hashlib
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from offenselab_lite import explanations, masking
from offenselab_lite.bases import base_of
from offenselab_lite.decisions import Policy
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme
from offenselab_lite.limits import MAX_POST_CHARACTERS
from offenselab_lite.manifests import languages_of
from offenselab_lite.matched import matched_labels
from offenselab_lite.networks import sharing_passes, without_early_exit
from offenselab_lite.predictor import Predictor
from offenselab_lite.rules import Reading, Rules
from offenselab_lite.verdicts import Judge, Verdict

_DENIED_WEIGHT = 100.0  # A score of 1 has infinite log-odds, which JSON cannot hold.


class Model:
    """`load` returns this model. It takes raw text, and cleans it as it did in training.

    Threads may share a model, and it can be pickled. `texts` is any iterable of strings. A bare
    string, a whole table or a missing value raises TypeError, and a text over the limit ValueError.

    Example:
        >>> model = offenselab_lite.load("moderation")
        >>> model.decide(model.predict_proba(["you absolute clown"]))
        [('toxic', 'insult')]
    """

    def __init__(
        self,
        predictor: Predictor,
        about: Mapping[str, Any] | None = None,
        rules: str | os.PathLike[str] | None = None,
        early_exit: bool = True,
    ) -> None:
        """`about` is the model's manifest. The file `rules` replaces any rules that it holds."""
        self._predictor, self._about = predictor, about or {}
        self._rules: Rules | None = None
        if rules is not None:
            self._rules = Rules.read(rules, self.scheme, self.base_labels)
        elif "rules" in self._about:
            self._rules = Rules(self._about["rules"], self.scheme, self.base_labels)
        self._judge = Judge(predictor, self._rules, self.languages)
        exits = self._about.get("early_exit")
        if not (early_exit and self._judge.allows_early_exit(exits and exits["limit"])):
            self._predictor = without_early_exit(predictor)
            self._judge = Judge(self._predictor, self._rules, self.languages)
            self._about = {**self._about, "early_exit": None} if exits else self._about

    @property
    def rules(self) -> str | None:
        """The text of the rules that it follows, if there are any."""
        return self._rules.source if self._rules else None

    @functools.cached_property
    def checksum(self) -> str:
        """A SHA-256 that changes with the model, its rules, and whether posts exit early."""
        described = json.dumps([self._about, self.rules], sort_keys=True)
        return hashlib.sha256(described.encode()).hexdigest()

    @property
    def name(self) -> str:
        """Its task and its kind, as in "davidson-svm"."""
        return "-".join(filter(None, map(self._about.get, ("task", "model")))) or "model"

    @property
    def language(self) -> str | None:
        """The ISO 639-1 code of most of its training posts, if that is known."""
        return self._about.get("language") or next(iter(self.languages), None)

    @property
    def languages(self) -> tuple[str, ...]:
        """The ISO 639-1 codes of the languages that it reads, or none if they are not known."""
        return languages_of(self._about)

    @property
    def scheme(self) -> LabelScheme:
        """One object that holds `labels`, `harmless_label` and `multi_label`."""
        return self._predictor.labels

    @property
    def labels(self) -> tuple[str, ...]:
        """The names of its labels, in the order of the columns of `predict_proba`."""
        return self._predictor.labels.names

    @property
    def base_labels(self) -> tuple[str, ...]:
        """The labels that it kept when it was tuned from the ready model. `judge` scores them."""
        base = base_of(self._predictor)
        return base.predictor.labels.names if base else ()

    @property
    def matched_base_labels(self) -> tuple[str, ...]:
        """The `base_labels` whose scores, unlike the model's own, are on an old service's scale."""
        base, own = base_of(self._predictor), matched_labels(self._predictor)
        of_base = matched_labels(base.predictor) if base else ()
        return tuple(label for label in of_base if label not in own)

    @property
    def harmless_label(self) -> str | None:
        """The label of posts that need no attention. In a multi-label model, they get none."""
        return self._predictor.labels.harmless

    @property
    def multi_label(self) -> bool:
        """Whether a post may have several labels, or none."""
        return self._predictor.labels.multi_label

    def predict_proba(self, texts: Iterable[str]) -> np.ndarray:
        """Returns probabilities of shape `[texts, labels]`. A denied word sets its label's to 1.

        Args:
            texts: The raw posts.

        Example:
            >>> model.predict_proba(["lovely day"]).shape
            (1, 9)
        """
        return self._judge.scores(self._read(texts))

    def _read(self, texts: Iterable[str]) -> list[Reading]:
        return self._judge.read(_as_list(texts))

    def judge(self, texts: Iterable[str]) -> list[Verdict]:
        """Returns each text's `scores`, `labels`, `flagged`, `outcome` and `decided_by`.

        A post in a language that the model lacks is never harmless: it gets the label
        "unsupported_language" after any label of harm, and from a policy at least "review".
        Under a policy, a post is `flagged` exactly if its outcome is not "keep". Without one,
        `flagged` is None for a model of classes that has no `harmless_label`. A model that was
        tuned from the ready model also gives that one's `base_scores` and `base_labels`, and
        flags a post that has self_harm among those.

        Args:
            texts: The raw posts.

        Example:
            >>> [verdict] = model.judge(["今日はいい天気ですね"])
            >>> verdict.flagged, verdict.unsupported_language
            (True, 'ja')
        """
        return self._judge.verdicts(_as_list(texts))

    def predict(self, texts: Iterable[str]) -> list[str] | list[tuple[str, ...]]:
        """Returns each text's label, or for a multi-label model the tuple of labels that apply.

        In a language that the model lacks, "unsupported_language" takes the place of harmless.

        Args:
            texts: The raw posts.

        Example:
            >>> model.predict(["you absolute clown", "lovely day"])
            [('toxic', 'insult'), ()]
        """
        given = [verdict.labels for verdict in self.judge(texts)]
        return given if self.multi_label else [labels[0] for labels in given]

    def decide(self, probabilities: np.ndarray) -> list[str] | list[tuple[str, ...]]:
        """Returns the labels for rows of `predict_proba`. Without texts, it marks no language.

        It follows the tuned offsets and thresholds, so it need not give the likeliest label.

        Args:
            probabilities: An array `[texts, labels]`.

        Example:
            >>> model.decide(model.predict_proba(["lovely day"]))
            [()]
        """
        decisions = self._judge.rule.decide(self._checked(probabilities), self.scheme)
        given = list(map(self.scheme.marked, decisions.tolist()))
        return given if self.multi_label else [labels[0] for labels in given]

    @property
    def policy(self) -> Policy | None:
        """The policy that the rules or `offenselab threshold` set, or None."""
        return self._judge.rule.policy

    def moderate(self, texts: Iterable[str]) -> list[str]:
        """Returns "keep", "review" or "remove" for each text. The model must have a policy.

        Args:
            texts: The raw posts.

        Example:
            >>> with_policy.moderate(["Shut up, you brainless idiot"])
            ['remove']
        """
        self._require_policy()
        return [str(verdict.outcome) for verdict in self.judge(texts)]

    def outcomes(self, probabilities: np.ndarray) -> list[str]:
        """Returns the policy's outcomes for rows of `predict_proba`, whatever their language.

        Args:
            probabilities: An array `[texts, labels]`.

        Example:
            >>> with_policy.outcomes(with_policy.predict_proba(["Shut up, you brainless idiot"]))
            ['remove']
        """
        return self._require_policy().outcomes(self._checked(probabilities), self.scheme)

    def _require_policy(self) -> Policy:
        if not self.policy:
            raise UserError(
                "This model has no policy. Set one with `offenselab threshold` or in its rules."
            )
        return self.policy

    def _checked(self, probabilities: np.ndarray) -> np.ndarray:
        rows = np.asarray(probabilities, dtype=float)
        if rows.shape[1:] != (len(self.labels),):
            raise ValueError(f"Pass an array [texts, {len(self.labels)}], not {list(rows.shape)}.")
        if np.isnan(rows).any():
            raise ValueError("A probability is NaN. Pass rows that predict_proba gave.")
        return rows

    def explain(self, texts: Iterable[str], top: int = 5) -> list[list[tuple[str, float]]]:
        """Returns up to `top` words that support each text's label, each with its weight.

        A word's weight is how far the label's log-odds fall when the word is left out. Denied
        words come first, with a weight of 100.

        Args:
            texts: The raw posts.
            top: The most words to give for a post. The strongest come first.

        Example:
            >>> [word for word, weight in model.explain(["you absolute clown"], top=1)[0]]
            ['clown']
        """
        return self._explain(self._read(texts), top)

    def _explain(self, readings: list[Reading], top: int) -> list[list[tuple[str, float]]]:
        if top < 1:
            raise ValueError(f"top is {top}, and must be 1 or more.")
        with sharing_passes():
            rows = self._predictor.predict_proba([reading.text for reading in readings])
            return [self._explained(*each, top) for each in zip(readings, rows, strict=True)]

    @sharing_passes(briefly=True)
    def _explained(self, reading: Reading, row: np.ndarray, top: int) -> list[tuple[str, float]]:
        denied = {reading.text[start:end]: _DENIED_WEIGHT for start, end in reading.denied_places}
        words = explanations.explain(self._predictor, self._judge.rule, reading.text, row, top)
        return [*denied.items(), *(pair for pair in words if pair[0] not in denied)][:top]

    def highlight(self, texts: Iterable[str], top: int = 5) -> list[list[explanations.Highlight]]:
        """Returns each place where a word of `explain` stands, as `(start, end, word, weight)`.

        Args:
            texts: The raw posts. `start` and `end` count their characters.
            top: The most different words to give for a post.

        Example:
            >>> [found[:3] for found in model.highlight(["you absolute clown"], top=1)[0]]
            [(13, 18, 'clown')]
        """
        readings = self._read(texts)
        return [
            explanations.locate(reading.text, words, reading.denied_places)
            for reading, words in zip(readings, self._explain(readings, top), strict=True)
        ]

    def mask(self, texts: Iterable[str]) -> list[str]:
        """Returns the texts with the words behind their labels starred out, and all else kept.

        Those are the denied words, and the words without which the model gives no label.

        Args:
            texts: The raw posts.

        Example:
            >>> model.mask(["lovely day"])
            ['lovely day']
        """
        posts = _as_list(texts)
        if not self.scheme.knows_harm:
            raise UserError("To mask posts, train the model with a --harmless_label.")
        readings = self._read(posts)
        denied = [each.denied_places for each in readings]
        rests = [masking.starred(each.text, each.denied_places, " ") for each in readings]
        with sharing_passes():
            return list(map(self._masked, posts, denied, rests, self._lead(rests)))

    @sharing_passes(briefly=True)
    def _masked(self, post: str, denied: list[masking.Span], rest: str, lead: float) -> str:
        """`rest` is the post without its allowed and denied words. `lead` is `_lead` of `rest`."""
        behind = masking.words_behind(rest, self._lead) if lead > 0 else []
        return masking.starred(post, denied + behind)

    def _lead(self, texts: Sequence[str]) -> np.ndarray:
        rows = self._predictor.predict_proba(texts)
        return self._judge.rule.lead(rows, self.scheme, self.scheme.harms)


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
