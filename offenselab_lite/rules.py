"""Reads and applies a site's allowed phrases, denied words, thresholds and policy."""

import collections
import dataclasses
import math
import os
import unicodedata
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import tomli

from offenselab_lite.decisions import DecisionRule, Policy
from offenselab_lite.errors import UserError, choose
from offenselab_lite.files import expanded
from offenselab_lite.labels import LabelScheme
from offenselab_lite.phrases import Found, Phrases, is_searchable

_BELOW_ONE = 1 - 1e-12  # A level of 1 becomes this, so that a denied word still exceeds it.


class Reading(NamedTuple):
    """Holds what the rules find in one post."""

    text: str  # The post's allowed phrases are blanked out here.
    allowed: list[Found]
    denied: list[tuple[str, Found]]  # Each match comes with its label.

    @property
    def denied_places(self) -> list[tuple[int, int]]:
        return [(found.start, found.end) for _, found in self.denied]


class Rules:
    """Parses the TOML in `source`, and checks it against the labels of a model and its base."""

    def __init__(self, source: str, scheme: LabelScheme, base_labels: Sequence[str] = ()) -> None:
        self.source, self._scheme = source, scheme
        self._base_labels = others = [name for name in base_labels if name not in scheme.names]
        try:
            tables = tomli.loads(source)
        except (tomli.TOMLDecodeError, RecursionError) as error:
            raise UserError(f"This is not TOML: {error}.") from error
        _table("the file", tables, ("allow", "deny", "thresholds", "policy"))
        self._allowed = set(_phrases("allow", tables.get("allow", [])))
        self._denied: dict[str, list[str]] = collections.defaultdict(list)
        denied = _table("[deny]", tables.get("deny", {}), [*scheme.harms, *others])
        for label, words in denied.items():
            for word in _phrases(f"deny.{label}", words):
                if word in self._allowed:
                    raise UserError(f"{word!r} is in allow and in deny.{label}. Keep one.")
                self._denied[word].append(label)
        self._phrases = Phrases([*self._allowed, *self._denied])
        levels = _levels("thresholds", tables.get("thresholds", {}), [*scheme.names, *others])
        self.thresholds = {name: level for name, level in levels.items() if name in scheme.names}
        self.base_thresholds = {name: level for name, level in levels.items() if name in others}
        if len(self.thresholds) > 1 and not scheme.multi_label:
            raise UserError("[thresholds] can name one label, as this model gives a post only one.")
        self._policy = self._read_policy(tables.get("policy", {}))

    @classmethod
    def read(
        cls, path: str | os.PathLike[str], scheme: LabelScheme, base_labels: Sequence[str] = ()
    ) -> "Rules":
        try:
            return cls(expanded(path).read_text("utf-8-sig"), scheme, base_labels)
        except OSError as error:
            raise UserError(f"Cannot read the rules in {path}: {error.strerror}.") from error
        except UnicodeDecodeError as error:
            raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
        except UserError as error:
            raise UserError(f"{path}: {error}") from error

    def __reduce__(self) -> tuple[type["Rules"], tuple[Any, ...]]:
        """Pickles the rules as their source, since the search's automaton cannot be pickled."""
        return Rules, (self.source, self._scheme, self._base_labels)

    def _read_policy(self, table: Any) -> Policy | None:
        if not (levels := _levels("policy", table, ("review", "remove"))):
            return None
        if not self._scheme.knows_harm:
            raise UserError("[policy] needs a model that was trained with a --harmless_label.")
        remove = levels.get("remove", math.inf)
        if (review := levels.get("review", remove)) > remove:
            raise UserError("policy.review is above policy.remove. Lower it.")
        return Policy(self._scheme.harms, review, remove)

    def over(self, rule: DecisionRule) -> DecisionRule:
        """Returns the model's own rule, with what these rules replace in it."""
        thresholds, scheme = dict(rule.thresholds), self._scheme
        if policy := self._policy:  # Labels start where review does, so that the two agree.
            thresholds = dict.fromkeys(scheme.names, policy.review_above)
            if not scheme.multi_label:
                thresholds = {str(scheme.harmless): 1 - policy.review_above}
        if self.thresholds:
            thresholds = (thresholds if scheme.multi_label else {}) | self.thresholds
        return dataclasses.replace(rule, thresholds=thresholds, policy=policy or rule.policy)

    def apply(self, post: str) -> Reading:
        if not (found := self._phrases.find(post)):
            return Reading(post, [], [])
        allowed, characters = [each for each in found if each.phrase in self._allowed], list(post)
        for start, end, _ in allowed:
            characters[start:end] = " " * (end - start)
        text = "".join(characters)
        denied = [
            (label, each)
            for each in found
            for label in self._denied.get(each.phrase, ())
            if not text[each.start : each.end].isspace()
        ]
        return Reading(text, allowed, denied)


def _table(name: str, table: Any, keys: Collection[str]) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise UserError(f"{name} must be a table, with a line for each of its keys.")
    for key in table:
        if key == "allow" and key not in keys:
            raise UserError(f"allow stands under {name}. Move it to the top of the file.")
        choose(f"key in {name}:", key, dict.fromkeys(keys))
    return table


def _phrases(key: str, phrases: Any) -> list[str]:
    if not isinstance(phrases, list) or not all(isinstance(each, str) for each in phrases):
        raise UserError(f'{key} must be a list of texts, as in ["one", "and another"].')
    for phrase in phrases:
        if not is_searchable(phrase):
            raise UserError(f"{key} has {phrase!r}, which holds no word. Remove it.")
        if "*" in phrase.strip().removesuffix("*"):
            raise UserError(f"{key} has {phrase!r}, but a * can only end a prefix. Spell it out.")
    return [unicodedata.normalize("NFC", phrase.strip()) for phrase in phrases]


def _levels(name: str, table: Any, keys: Collection[str]) -> dict[str, float]:
    for key, level in _table(f"[{name}]", table, keys).items():
        if type(level) not in (int, float) or not 0 <= level <= 1:
            raise UserError(f"{name}.{key} is {level!r}, and must be a number from 0 to 1.")
    return {key: min(level, _BELOW_ONE) for key, level in table.items()}
