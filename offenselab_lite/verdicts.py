"""Turns scores, rules, thresholds and the policy into a post's verdict, for every caller."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from offenselab_lite.bases import base_of
from offenselab_lite.decisions import SELF_HARM, DecisionRule, rule_of
from offenselab_lite.labels import LabelScheme
from offenselab_lite.languages import language_of
from offenselab_lite.matched import highest_after_exit
from offenselab_lite.networks import sharing_passes
from offenselab_lite.pacing import paced
from offenselab_lite.predictor import Predictor
from offenselab_lite.rules import Reading, Rules

UNSUPPORTED_LANGUAGE = "unsupported_language"

_Answer = tuple[dict[str, float], tuple[str, ...]]  # This holds one post's scores and labels.


@dataclasses.dataclass(frozen=True)
class Verdict:
    """A verdict holds all that a model says of one post."""

    scores: dict[str, float]  # Each label has a probability.
    labels: tuple[str, ...]
    # A post is flagged if its outcome is not "keep", or without a policy if it has a harmful label.
    # This is None if no label is known to be harmless.
    flagged: bool | None
    outcome: str | None  # This is None without a policy.
    unsupported_language: str | None  # This is the post's language, if the model lacks it.
    flagged_for: tuple[str, ...]  # The post is flagged because of these labels.
    # This lists "model" and each rule that took part in the decision, as in "deny.insult: noob*".
    decided_by: tuple[str, ...]
    language: str | None  # This is None for a very short post, or if the model names none.
    # A model that was tuned from the ready model also gives the ready model's scores and labels.
    base_scores: dict[str, float] | None = None
    base_labels: tuple[str, ...] | None = None


class Judge:
    """Applies a site's rules, if it has any, to a predictor and to its base."""

    def __init__(
        self, predictor: Predictor, rules: Rules | None = None, languages: Sequence[str] = ()
    ) -> None:
        self.predictor, self.rules, self._languages = predictor, rules, languages
        self.rule = rules.over(rule_of(predictor)) if rules else rule_of(predictor)
        self.base = base_of(predictor)
        rule = rule_of(self.base.predictor) if self.base else DecisionRule()
        thresholds = {**rule.thresholds, **(rules.base_thresholds if rules else {})}
        self._base_rule = dataclasses.replace(rule, thresholds=thresholds)

    def allows_early_exit(self, limit: float | None) -> bool:
        """Returns whether no threshold is under the exit limit, below which scores are inexact."""
        parts = [(self.predictor, self.rule, limit)]
        if self.base:
            parts.append((self.base.predictor, self._base_rule, self.base.exit_limit))
        return all(
            rule.lowest_level(predictor.labels) >= highest_after_exit(predictor, exit_limit)
            for predictor, rule, exit_limit in parts
            if exit_limit
        )

    def read(self, posts: Sequence[str]) -> list[Reading]:
        rules = self.rules
        return [rules.apply(post) if rules else Reading(post, [], []) for post in paced(posts)]

    def scores(self, readings: list[Reading]) -> np.ndarray:
        """Returns `[posts, labels]`, in which a denied word has set its label to 1."""
        scheme = self.predictor.labels
        rows = self.predictor.predict_proba([reading.text for reading in readings])
        for row, reading in zip(rows, readings, strict=True):
            denied = _denied_labels(reading, row, scheme)
            if denied and scheme.multi_label:
                row[np.isin(scheme.names, denied)] = 1
            elif denied:  # Classes sum to 1, so the first denied word's class takes it all.
                row[:] = np.isin(scheme.names, denied[0])
        return rows

    def _base_answers(self, readings: list[Reading]) -> Sequence[_Answer | None]:
        if not self.base:
            return [None] * len(readings)
        scheme = self.base.predictor.labels
        rows = self.base.predictor.predict_proba([reading.text for reading in readings])
        for row, reading in zip(rows, readings, strict=True):
            for label in dict(reading.denied).keys() & scheme.names:
                row[scheme.names.index(label)] = 1
        return _answers(rows, self._base_rule, scheme)

    def verdicts(self, posts: Sequence[str]) -> list[Verdict]:
        readings, scheme, policy = self.read(posts), self.predictor.labels, self.rule.policy
        with sharing_passes():
            rows, bases = self.scores(readings), self._base_answers(readings)
        outcomes = policy.outcomes(rows, scheme) if policy else [None] * len(posts)
        answers, verdicts = _answers(rows, self.rule, scheme), []
        for _, reading, answer, outcome, base in zip(
            paced(posts), readings, answers, outcomes, bases, strict=True
        ):
            verdict = self._own_verdict(reading, *answer, outcome)
            verdict = _with_base(verdict, *base, reading) if base else verdict
            is_read = verdict.language is None or verdict.language in self._languages
            verdicts.append(verdict if is_read else self._as_unsupported(verdict))
        return verdicts

    def _own_verdict(
        self,
        reading: Reading,
        scores: dict[str, float],
        labels: tuple[str, ...],
        outcome: str | None,
    ) -> Verdict:
        scheme, policy = self.predictor.labels, self.rule.policy
        flagged_for = tuple(label for label in labels if label != scheme.harmless)
        causes = self._rules_that_acted(reading, scores, labels)
        if policy:
            causes.append(f"policy.{outcome}")
            counted = tuple(label for label in flagged_for if label in policy.labels)
            highest = max(policy.labels, key=scores.__getitem__)
            flagged_for = () if outcome == "keep" else counted or (highest,)
        elif not reading.denied:
            causes.append("model")
        flagged = bool(flagged_for) if scheme.knows_harm or policy else None
        language = language_of(reading.text, self._languages) if self._languages else None
        return Verdict(scores, labels, flagged, outcome, None, flagged_for, tuple(causes), language)

    def _rules_that_acted(
        self, reading: Reading, scores: Mapping[str, float], labels: tuple[str, ...]
    ) -> list[str]:
        causes = [f"deny.{label}: {found.phrase}" for label, found in reading.denied]
        causes += [f"allow: {found.phrase}" for found in reading.allowed]
        if self.rules and self.rules.thresholds:
            row = np.array([list(scores.values())])
            [(_, usual)] = _answers(row, rule_of(self.predictor), self.predictor.labels)
            changed = set(usual) ^ set(labels)
            causes += [f"thresholds.{label}" for label in self.rules.thresholds if label in changed]
        return list(dict.fromkeys(causes))

    def _as_unsupported(self, verdict: Verdict) -> Verdict:
        """Flags a post whose language the model lacks."""
        harms = (label for label in verdict.labels if label != self.predictor.labels.harmless)
        causes = (cause for cause in verdict.decided_by if cause != "policy.keep")
        return dataclasses.replace(
            verdict,
            labels=(*harms, UNSUPPORTED_LANGUAGE),
            flagged=True,
            outcome="review" if verdict.outcome == "keep" else verdict.outcome,
            unsupported_language=verdict.language,
            flagged_for=(*verdict.flagged_for, UNSUPPORTED_LANGUAGE),
            decided_by=(*causes, UNSUPPORTED_LANGUAGE),
        )


def _answers(rows: np.ndarray, rule: DecisionRule, scheme: LabelScheme) -> list[_Answer]:
    return [
        (dict(zip(scheme.names, row, strict=True)), scheme.marked(given))
        for row, given in zip(rows.tolist(), rule.decide(rows, scheme).tolist(), strict=True)
    ]


def _denied_labels(reading: Reading, row: np.ndarray, scheme: LabelScheme) -> list[str]:
    """Returns the labels to set to 1. One that only the base has becomes the likeliest harm."""
    denied = [label for label, _ in reading.denied]
    own = [label for label in denied if label in scheme.names]
    if own or set(denied) <= {SELF_HARM} or not scheme.knows_harm:
        return own
    return [max(scheme.harms, key=lambda label: row[scheme.names.index(label)])]


def _with_base(
    verdict: Verdict, scores: dict[str, float], labels: tuple[str, ...], reading: Reading
) -> Verdict:
    """Adds the base's answer. Of the base's labels, only self-harm flags a post.

    That is because a site's moderation log does not teach the tuned model to find self-harm.
    As in the ready model, self-harm gives review, and only other harm beside it can remove a post.
    """
    verdict = dataclasses.replace(verdict, base_scores=scores, base_labels=labels)
    has_more = len({*labels, *(label for label, _ in reading.denied)}) > 1
    if SELF_HARM not in labels or (verdict.flagged and has_more):
        return verdict
    causes = (cause for cause in verdict.decided_by if not cause.startswith("policy."))
    # Without a policy the site's own labels stand, as nothing is removed by them.
    others = () if verdict.outcome or not verdict.flagged else verdict.flagged_for
    return dataclasses.replace(
        verdict,
        flagged=True,
        outcome=verdict.outcome and "review",
        flagged_for=tuple(dict.fromkeys((*others, SELF_HARM))),
        decided_by=(*causes, SELF_HARM),
    )
