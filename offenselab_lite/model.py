"""A trained model, as programs use it."""

import dataclasses
import functools
import hashlib
import itertools
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from offenselab_lite import explanations, masking
from offenselab_lite.bases import base_of
from offenselab_lite.decisions import SELF_HARM, Policy, rule_of
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme
from offenselab_lite.languages import language_of
from offenselab_lite.limits import MAX_POST_CHARACTERS
from offenselab_lite.manifests import languages_of
from offenselab_lite.matched import highest_after_exit
from offenselab_lite.networks import sharing_passes, without_early_exit
from offenselab_lite.pacing import paced
from offenselab_lite.predictor import Predictor
from offenselab_lite.rules import Reading, Rules

UNSUPPORTED_LANGUAGE = "unsupported_language"
_DENIED_WEIGHT = 100.0  # A score of 1 has infinite log-odds, which JSON cannot hold.

_BaseAnswer = tuple[dict[str, float] | None, tuple[str, ...] | None]  # Its scores and labels.


@dataclasses.dataclass(frozen=True)
class Verdict:
    """All that a model says of one post."""

    scores: dict[str, float]  # The probability of each label.
    labels: tuple[str, ...]
    # Under a policy, whether the outcome is not "keep". Otherwise whether any label is harm, or
    # None if no label is known to be harmless.
    flagged: bool | None
    outcome: str | None  # Of the policy, if there is one.
    unsupported_language: str | None  # The post's language, if the model lacks it.
    flagged_for: tuple[str, ...]  # The labels behind `flagged`.
    decided_by: tuple[
        str, ...
    ]  # "model", and each rule that had a say, as in "deny.insult: noob*".
    language: str | None  # None if the post is too short to tell, or the model names no languages.
    # A model that was tuned from the ready model still gives that one's scores and labels.
    base_scores: dict[str, float] | None = None
    base_labels: tuple[str, ...] | None = None


class Model:
    """What `load` returns. It takes raw text, and cleans it as it did in training.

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
        self._base = base = base_of(predictor)
        self._rules: Rules | None = None
        if rules is not None:
            self._rules = Rules.read(rules, self.scheme, self.base_labels)
        elif "rules" in self._about:
            self._rules = Rules(self._about["rules"], self.scheme, self.base_labels)
        self._rule = self._rules.over(rule_of(predictor)) if self._rules else rule_of(predictor)
        # An exit head only tells that a score is under the limit, and not how far under.
        exits = self._about.get("early_exit")
        limit = highest_after_exit(predictor, exits["limit"]) if exits else 0
        acts_below = self._rule.lowest_level(self.scheme) < limit
        if base:
            rule, own = rule_of(base.predictor), self._rules.base_thresholds if self._rules else {}
            self._base_rule = dataclasses.replace(rule, thresholds={**rule.thresholds, **own})
            limit = highest_after_exit(base.predictor, base.exit_limit) if base.exit_limit else 0
            acts_below |= self._base_rule.lowest_level(base.predictor.labels) < limit
        if acts_below or not early_exit:
            self._predictor = without_early_exit(predictor)
            self._base = base_of(self._predictor)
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
        """The ISO 639-1 codes of the languages that it reads. Empty if they are not known."""
        return languages_of(self._about)

    @property
    def scheme(self) -> LabelScheme:
        """`labels`, `harmless_label` and `multi_label` in one."""
        return self._predictor.labels

    @property
    def labels(self) -> tuple[str, ...]:
        """The names of its labels, in the order of the columns of `predict_proba`."""
        return self._predictor.labels.names

    @property
    def base_labels(self) -> tuple[str, ...]:
        """The labels that it kept when it was tuned from the ready model. `judge` scores them."""
        return self._base.predictor.labels.names if self._base else ()

    @property
    def harmless_label(self) -> str | None:
        """The label of posts that need no attention. In a multi-label model, they get none."""
        return self._predictor.labels.harmless

    @property
    def multi_label(self) -> bool:
        """Whether a post may have several labels, or none."""
        return self._predictor.labels.multi_label

    def predict_proba(self, texts: Iterable[str]) -> np.ndarray:
        """An array `[texts, labels]` of probabilities. A denied word sets its label's to 1.

        Args:
            texts: The raw posts.

        Example:
            >>> model.predict_proba(["lovely day"]).shape
            (1, 9)
        """
        return self._scores(self._read(texts))

    def _read(self, texts: Iterable[str]) -> list[Reading]:
        posts, rules = _as_list(texts), self._rules
        return [rules.apply(post) if rules else Reading(post, [], []) for post in paced(posts)]

    def _scores(self, readings: list[Reading]) -> np.ndarray:
        rows = self._predictor.predict_proba([reading.text for reading in readings])
        for row, reading in zip(rows, readings, strict=True):
            denied = self._denied_labels(reading, row)
            if denied and self.multi_label:
                row[[self.labels.index(label) for label in denied]] = 1
            elif denied:  # Classes share one whole, which the first denied word takes.
                row[:] = [label == denied[0] for label in self.labels]
        return rows

    def _denied_labels(self, reading: Reading, row: np.ndarray) -> list[str]:
        """A word that is denied under one of the base's labels counts for the likeliest harm."""
        denied = [label for label, _ in reading.denied]
        own = [label for label in denied if label in self.labels]
        if own or set(denied) <= {SELF_HARM} or not (self.multi_label or self.harmless_label):
            return own
        return [max(self.scheme.harms, key=lambda label: row[self.labels.index(label)])]

    def _base_answers(self, readings: list[Reading]) -> list[_BaseAnswer]:
        if not self._base:
            return [(None, None)] * len(readings)
        predictor, names = self._base.predictor, self.base_labels
        rows = predictor.predict_proba([reading.text for reading in readings])
        for row, reading in zip(rows, readings, strict=True):
            row[[names.index(label) for label, _ in reading.denied if label in names]] = 1
        decisions = self._base_rule.decide(rows, predictor.labels)
        return [
            (dict(zip(names, row, strict=True)), tuple(itertools.compress(names, given)))
            for row, given in zip(rows.tolist(), decisions, strict=True)
        ]

    def judge(self, texts: Iterable[str]) -> list[Verdict]:
        """Each text's `scores`, `labels`, `flagged`, `outcome`, and what it was `decided_by`.

        A post in a language that the model lacks is never harmless: it gets the label
        "unsupported_language" after any label of harm, and from a policy at least "review".
        Under a policy, a post is `flagged` exactly if its outcome is not "keep". Without one,
        `flagged` is None for a model of classes that has no `harmless_label`. A model that was
        tuned from the ready model also gives that one's `base_scores` and `base_labels`.

        Args:
            texts: The raw posts.

        Example:
            >>> [verdict] = model.judge(["今日はいい天気ですね"])
            >>> verdict.flagged, verdict.unsupported_language
            (True, 'ja')
        """
        readings = self._read(posts := _as_list(texts))
        with sharing_passes():
            rows = self._scores(readings) if self._rules else self.predict_proba(posts)
            bases = self._base_answers(readings)
        outcomes = self.outcomes(rows) if self.policy else [None] * len(posts)
        in_turn = (reading for reading, _ in zip(readings, paced(posts), strict=True))
        return list(map(self._verdict, in_turn, rows.tolist(), self.decide(rows), outcomes, bases))

    def _verdict(
        self,
        reading: Reading,
        row: list[float],
        given: str | tuple[str, ...],
        outcome: str | None,
        base: _BaseAnswer,
    ) -> Verdict:
        labels = (given,) if isinstance(given, str) else given
        harms = tuple(label for label in labels if label != self.harmless_label)
        scores = dict(zip(self.labels, row, strict=True))
        causes, flagged_for = self._rules_that_acted(reading, row, labels), harms
        if policy := self.policy:
            if in_distress := _is_in_distress(base[1] or (), reading, outcome):
                outcome = "review"
            causes.append(f"policy.{outcome}")
            counted = tuple(label for label in harms if label in policy.labels)
            highest = max(policy.labels, key=scores.__getitem__)
            flagged_for = () if outcome == "keep" else counted or (highest,)
            flagged_for = (SELF_HARM,) if in_distress else flagged_for
        elif not reading.denied:
            causes.append("model")
        language = language_of(reading.text, self.languages) if self.languages else None
        if unsupported := None if language in self.languages else language:
            labels = (*harms, UNSUPPORTED_LANGUAGE)
            flagged_for += (UNSUPPORTED_LANGUAGE,)
            causes = [*(cause for cause in causes if cause != "policy.keep"), UNSUPPORTED_LANGUAGE]
            outcome = "review" if outcome == "keep" else outcome
        can_tell = self.multi_label or self.harmless_label or unsupported or policy
        flagged = bool(flagged_for) if can_tell else None
        return Verdict(
            scores,
            labels,
            flagged,
            outcome,
            unsupported,
            flagged_for,
            tuple(causes),
            language,
            *base,
        )

    def _rules_that_acted(
        self, reading: Reading, row: list[float], labels: tuple[str, ...]
    ) -> list[str]:
        causes = [f"deny.{label}: {found.phrase}" for label, found in reading.denied]
        causes += [f"allow: {found.phrase}" for found in reading.allowed]
        if self._rules and self._rules.thresholds:
            [usual] = rule_of(self._predictor).decide(np.array([row]), self.scheme)
            for label in self._rules.thresholds:
                if usual[self.labels.index(label)] != (label in labels):
                    causes.append(f"thresholds.{label}")
        return list(dict.fromkeys(causes))

    def predict(self, texts: Iterable[str]) -> list[str] | list[tuple[str, ...]]:
        """Each text's label; for a multi-label model, the tuple of the labels that apply.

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
        """The labels for these rows of `predict_proba`. It sees no text, so it marks no language.

        It follows the offsets and thresholds chosen on dev, so it need not be the likeliest label.

        Args:
            probabilities: An array `[texts, labels]`.

        Example:
            >>> model.decide(model.predict_proba(["lovely day"]))
            [()]
        """
        scheme, rows = self._predictor.labels, self._checked(probabilities)
        decisions = self._rule.decide(rows, scheme)
        chosen = [tuple(self.labels[label] for label in np.flatnonzero(row)) for row in decisions]
        return chosen if scheme.multi_label else [only for (only,) in chosen]

    @property
    def policy(self) -> Policy | None:
        """What the rules or `offenselab threshold` set, if anything."""
        return self._rule.policy

    def moderate(self, texts: Iterable[str]) -> list[str]:
        """For each text, "keep", "review" or "remove". The model must have a policy.

        Args:
            texts: The raw posts.

        Example:
            >>> with_policy.moderate(["Shut up, you brainless idiot"])
            ['remove']
        """
        self._require_policy()
        return [str(verdict.outcome) for verdict in self.judge(texts)]

    def outcomes(self, probabilities: np.ndarray) -> list[str]:
        """The policy's outcomes for these rows of `predict_proba`, whatever their language.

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
                "This model has no policy. `offenselab threshold` sets one, as do rules."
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
        """For each text, up to `top` words that speak for its label, each with its weight.

        A word's weight is how far the label's log-odds fall when the word is left out. Denied
        words come first, with a weight of 100.

        Args:
            texts: The raw posts.
            top: The most words to give for a post. The strongest come first.

        Example:
            >>> [word for word, weight in model.explain(["you absolute clown"], top=1)[0]]
            ['clown']
        """
        readings = self._read(texts)
        if top < 1:
            raise ValueError(f"top is {top}, and must be 1 or more.")
        return [self._explained(reading, top) for reading in readings]

    def _explained(self, reading: Reading, top: int) -> list[tuple[str, float]]:
        denied = {reading.text[start:end]: _DENIED_WEIGHT for _, (start, end, _) in reading.denied}
        words = explanations.explain(self._predictor, self._rule, reading.text, top)
        return [*denied.items(), *(pair for pair in words if pair[0] not in denied)][:top]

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
        return [
            explanations.locate(text, words, [(found.start, found.end) for _, found in denied])
            for (text, _, denied), words in zip(
                self._read(posts), self.explain(posts, top), strict=True
            )
        ]

    def mask(self, texts: Iterable[str]) -> list[str]:
        """The texts, with the words behind their labels starred out. All else stays as it was.

        Those are the denied words, and the words without which the model gives no label.

        Args:
            texts: The raw posts.

        Example:
            >>> model.mask(["lovely day"])
            ['lovely day']
        """
        posts = _as_list(texts)
        if not (self.multi_label or self.harmless_label):
            raise UserError("To mask posts, train the model with a --harmless_label.")
        return list(map(self._masked, posts, self._read(posts)))

    def _masked(self, post: str, reading: Reading) -> str:
        def lead(texts: Sequence[str]) -> np.ndarray:
            rows = self._predictor.predict_proba(texts)
            return self._rule.lead(rows, self.scheme, self.scheme.harms)

        spans = [(found.start, found.end) for _, found in reading.denied]
        if lead([rest := masking.starred(reading.text, spans, " ")])[0] > 0:
            spans += masking.words_behind(rest, lead)
        return masking.starred(post, spans)


def _is_in_distress(base_labels: Sequence[str], reading: Reading, outcome: str | None) -> bool:
    """Tells whether self-harm sends a post to review. A log of removals cannot teach that."""
    found = {*base_labels, *(label for label, _ in reading.denied)}
    return SELF_HARM in base_labels and (len(found) == 1 or outcome == "keep")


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
