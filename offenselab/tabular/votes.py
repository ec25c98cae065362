"""Reads labels as labelling tools write them: inside objects, and as annotators' votes."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from offenselab.tabular.cells import Row, Table, cell_text, is_missing
from offenselab.tabular.fields import Field, Keys, decoded, dig
from offenselab.tabular.names import keyword

_VOTER = re.compile(
    r"_?(user|annotator|rater|worker|labell?er|reviewer|coder|voter|judge|moderator|author)"
    r"[_ ]?(id|name|email)?s?|((completed|created|annotated|labell?ed)_?)?by|who",
    re.IGNORECASE,
)
_ANSWER_KEYS = ("value", "values", "result", "choices", "accept", "labels", "label", "vote")
_LISTS_OF_VOTES = {"annotations", "completions", "responses", "votes"}
_STATUS_KEYS = ("status", "answer")
_CANCELLED_KEYS = ("was_cancelled", "cancelled", "canceled", "skipped")
_NOT_CAST = {"discarded", "draft", "skipped", "skip", "cancelled", "canceled", "ignore"}


class Votes:
    """Reads a field of labels. A cell that names no annotators is one vote."""

    def __init__(self, field: Field, table: Table, fields: Sequence[Field]) -> None:
        self.field = field
        beside = [other for other in fields if _is_beside(other, field)]
        voters = (other for other in beside if _VOTER.fullmatch(_last(other)))
        self._has_voters = any(_is_parallel(other, field, table) for other in voters)
        statuses = (other for other in beside if _last(other) == "status")
        self._statuses = next((s for s in statuses if _is_parallel(s, field, table)), None)
        values = [decoded(value) for value in field.sampled(table)]
        is_named = not _LISTS_OF_VOTES.isdisjoint(field.name.split("."))
        # Among votes, an empty list means that nobody has judged the post, and not "no label".
        self._holds_votes = (is_named and bool(values) and not any(values)) or any(
            _answer(value) is not None
            for row in table.sample
            for _, value in _signed(field.cell(row), field.keys)
        )
        # Some tools put a label to the annotator, and keep the answer in a field of its own.
        self._reply = next((other for other in beside if _holds_replies(other, table)), None)
        self._is_one_question = all(isinstance(each, str) and each == values[0] for each in values)

    @property
    def are_signed(self) -> bool:
        """Tells whether the records say who gave each entry."""
        describes_votes = _last(self.field) == "status" or _VOTER.fullmatch(_last(self.field))
        return self._holds_votes or (self._has_voters and not describes_votes)

    def of(self, row: Row) -> list[Any]:
        """Returns each annotator's label, or list of labels. Skips and drafts are left out."""
        reply = self._reply and self._reply.value(row)
        if reply in ("reject", "ignore"):
            return [[]] if reply == "reject" and self._is_one_question else []
        if signed := list(_signed(self.field.cell(row), self.field.keys)):
            return _by_voter(signed)
        value = decoded(self.field.value(row))
        if not (self._has_voters or self._holds_votes):
            return [_answer(value)]
        votes = _listed(value)
        statuses = _listed(decoded(self._statuses.value(row))) if self._statuses else []
        skipped = {at for at, status in enumerate(statuses) if _is_not_cast(status)}
        return [_answer(vote) for at, vote in enumerate(votes) if at not in skipped]


def _signed(value: Any, keys: Keys) -> Iterator[tuple[dict[str, Any], Any]]:
    """Yields each object on the path that names its annotator, with what the path leads to."""
    value = decoded(value)
    if isinstance(value, list):
        yield from ((entry, dig(entry, keys)) for entry in value if _is_signed(entry))
    elif isinstance(value, dict) and keys:
        yield from _signed(value.get(keys[0]), keys[1:])


def _by_voter(signed: list[tuple[dict[str, Any], Any]]) -> list[Any]:
    """Returns a vote for each annotator, whose entries together may name several labels."""
    votes: dict[Any, list[Any]] = {}
    for place, (entry, value) in enumerate(signed):
        if not _is_withdrawn(entry) and not is_missing(answer := _answer(value)):
            voter = next(cell_text(entry[key]) for key in entry if _VOTER.fullmatch(str(key)))
            votes.setdefault(voter if voter not in ("", "None") else place, []).append(answer)
    return [each[0] if len(each) == 1 else _answer(each) for each in votes.values()]


def _answer(value: Any) -> Any:
    """Takes a label, or a flat list of them, out of the objects around it. None is no answer."""
    if isinstance(value, list):
        answers = [_answer(item) for item in value]
        if value and all(answer is None for answer in answers):
            return None
        return [label for answer in answers for label in _listed(answer)]
    if not isinstance(value, dict):
        return value
    if _is_withdrawn(value):
        return None
    if key := next((key for key in (*_ANSWER_KEYS, "name") if key in value), None):
        return _answer(value[key])
    if len(value) > 1 and all(each in (0, 1) for each in value.values()):
        return [label for label, is_given in value.items() if is_given]
    questions = [each for each in value.values() if isinstance(each, dict)]
    return _answer(questions[0]) if len(questions) == len(value) == 1 else None


def _is_signed(entry: Any) -> bool:
    return isinstance(entry, dict) and any(_VOTER.fullmatch(str(key)) for key in entry)


def _is_withdrawn(entry: dict[str, Any]) -> bool:
    is_cancelled = any(keyword(cell_text(entry.get(k))) in ("true", "1") for k in _CANCELLED_KEYS)
    return is_cancelled or any(_is_not_cast(entry.get(key)) for key in _STATUS_KEYS)


def _is_not_cast(status: Any) -> bool:
    return keyword(cell_text(status)) in _NOT_CAST


def _holds_replies(field: Field, table: Table) -> bool:
    replies = set(map(cell_text, field.sampled(table))) if field.name == "answer" else set()
    return bool(replies) and replies <= {"accept", "reject", "ignore"}


def _is_beside(other: Field, field: Field) -> bool:
    parent = other.name.rpartition(".")[0]
    return other != field and parent in (field.name, field.name.rpartition(".")[0])


def _is_parallel(other: Field, field: Field, table: Table) -> bool:
    """Tells whether the two hold lists that are equally long in each of the first rows."""
    if not other.keys and other.name.startswith(f"{field.name}."):
        return True  # The name shows it, even if nobody has judged the first rows.
    pairs = [(decoded(other.value(row)), decoded(field.value(row))) for row in table.sample]
    lists = [(one, two) for one, two in pairs if isinstance(two, list) and (one or two)]
    return bool(lists) and all(isinstance(one, list) and len(one) == len(two) for one, two in lists)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if is_missing(value) else [value]


def _last(field: Field) -> str:
    return field.name.rpartition(".")[2]
