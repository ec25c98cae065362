"""Gathers a file's labels row by row, from one column or from a column for each label."""

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from offenselab.data.examples import MAJORITY
from offenselab.data.own import labels
from offenselab.data.own.label_doubts import Doubt, find_doubts
from offenselab.settings.files import FileOptions
from offenselab.tabular.cells import Row, RowList, cell_text
from offenselab.tabular.names import keyword
from offenselab.tabular.posts import Posts
from offenselab.tabular.votes import Votes
from offenselab_lite.errors import UserError
from offenselab_lite.limits import MAX_LABELS

_SHARES = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
_UNKNOWN = {"", "na", "n/a", "nan", "null", "<na>", "-1"}  # Jigsaw writes -1 for unknown.
_ALWAYS_PLAUSIBLE_LABELS = 20  # Beyond this, most rows must share their label with another.
_ONLY_TICKS = (
    "no cell of --label_columns says no, and all are empty in {}. An empty cell means unknown. "
    "Write 0 where a post lacks the label."
)
_ONLY_BLANKS = (
    "no post is marked as harmless, and the label is empty in {}. If those posts are harmless, "
    "write ok there. If nobody has judged them, pass --missing_labels=empty."
)


class Gathered(NamedTuple):
    names: tuple[str, ...]
    numbers: np.ndarray  # Each post has a place in `names`.
    # If a post can have several labels, this is `[posts, names]` with NaN for unknown. `numbers`
    # then holds a post's rarest label, or one past the last.
    shares: np.ndarray | None
    doubts: tuple[Doubt, ...]


class LabelColumns:
    def __init__(self, path: Path, table: Posts) -> None:
        self._path, self._columns = path, table.label_columns
        self._names = tuple(labels.spelling(column.field.name) for column in self._columns)
        self._shares, self.title = array("f"), ",".join(self._names)
        self._blank, self.ties = RowList(), RowList()
        self._last_tie = 0
        if len(self._names) > MAX_LABELS:
            raise UserError(f"--label_columns may name {MAX_LABELS} columns at most.")

    def add(self, row: Row) -> bool:
        """Takes the row's labels, and returns whether any of them is known."""
        shares = [self._share(row, column) for column in self._columns]
        if is_known := not all(map(math.isnan, shares)):
            self._shares.extend(shares)
        else:
            self._blank.add(row.number)
        return is_known

    def finished(self) -> Gathered:
        if not self._shares:
            raise UserError(f"The columns {self.title} of {self._path} have no value in any row.")
        shares = np.asarray(self._shares).reshape(-1, len(self._names))
        only_ticks = self._blank.count and not (shares < MAJORITY).any()
        doubts = (Doubt("", _ONLY_TICKS.format(self._blank)),) if only_ticks else ()
        return _independent(self._names, shares, doubts)

    def _share(self, row: Row, column: Votes) -> float:
        try:
            votes = [vote for vote in map(_parse_share, column.of(row)) if not math.isnan(vote)]
        except ValueError:
            raise UserError(
                f"{self._path}, row {row.number:,}: {column.field.name} is "
                f"{cell_text(column.field.value(row))[:40]!r}. "
                "A column of --label_columns holds 0 or 1, true or false, yes or no, a share from "
                "0 to 1, or nothing."
            ) from None
        if len(votes) < 2:
            return votes[0] if votes else math.nan
        if 2 * sum(votes) != len(votes):
            return float(2 * sum(votes) > len(votes))
        if row.number != self._last_tie:
            self.ties.add(row.number)
        self._last_tie = row.number
        return math.nan


class LabelColumn:
    """Gathers labels from one column.

    They are classes, unless a row has two, or a row has none and no class is the harmless one.
    """

    def __init__(self, path: Path, table: Posts, options: FileOptions) -> None:
        assert table.label is not None
        self._path, self._table, self._votes = path, table, table.label
        self._separator, self.title = options.label_separator, table.label.field.name
        self._spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._missing = set(map(labels.key, (options.missing_labels or "").split(","))) - {""}
        self._rows_of: defaultdict[str, RowList] = defaultdict(RowList)
        self._blank, self.ties = RowList(), RowList()
        # This numbers each distinct set of labels, together with those on which the votes were
        # tied.
        self._sets: dict[tuple[frozenset[str], frozenset[str]], int] = {}
        self._rows = array("I")
        self._class_names: list[str] = []
        if table.schema is not None:
            from offenselab.tabular.parquet import class_names

            self._class_names = class_names(table.schema, self.title)

    def add(self, row: Row) -> bool:
        """Takes the row's labels, and returns whether it has any."""
        cells = list(map(self._named, self._votes.of(row)))
        given = [cell for cell in cells if not self._stands_for_missing(cell)]
        votes = [names for cell in given if (names := _names_in(cell, self._separator)) is not None]
        if not votes:
            if given:
                self._blank.add(row.number)
            return False
        names, tied = _majority(votes)
        if tied:
            self.ties.add(row.number)
            if not names:
                return False
        for name in names + tied:
            self._spellings[labels.key(name)][name] += 1
            self._rows_of[labels.key(name)].add(row.number)
        if len(self._spellings) > MAX_LABELS:
            self._refuse_shares()
            raise self._no_labels(f"over {MAX_LABELS} different values")
        both = frozenset(map(labels.key, names)), frozenset(map(labels.key, tied))
        self._rows.append(self._sets.setdefault(both, len(self._sets)))
        return True

    def finished(self) -> Gathered:
        keys, rows = sorted(self._spellings), np.asarray(self._rows)
        if not keys:
            raise self._no_labels("no value in any row")
        self._refuse_shares()
        if len(keys) > max(_ALWAYS_PLAUSIBLE_LABELS, len(rows) / 2):
            raise self._no_labels(f"{len(keys)} different values in {len(rows)} rows")
        names = tuple(labels.usual_spelling(self._spellings[key]) for key in keys)
        has = np.array([[key in each for key in keys] for each, _ in self._sets])
        tied = np.array([[key in each for key in keys] for _, each in self._sets])
        sizes, harmless = (has | tied).sum(axis=1), labels.guess_harmless(names)
        doubts = tuple(find_doubts({name: self._rows_of[labels.key(name)] for name in names}))
        if sizes.max() == 1 and (sizes.min() == 1 or harmless):
            classes = np.where(sizes, has.argmax(axis=1), names.index(harmless or names[0]))
            return Gathered(names, classes.astype(np.uint8)[rows], None, doubts)
        if keys == ["0", "1"] and sizes.max() > 1:
            raise UserError(
                f"The column {self.title!r} of {self._path} holds lists of 0 and 1, which name no "
                "labels. Give each label a column, and pass those as --label_columns."
            )
        # Beside labels of harm, "ok" only says that a post has none.
        harms = [name != harmless for name in names]
        if has[:, harms].any(axis=1).all() and self._blank.count and "empty" not in self._missing:
            doubts += (Doubt("", _ONLY_BLANKS.format(self._blank)),)
        shares = np.where(tied, np.nan, has).astype("f")[:, harms][rows]
        return _independent(tuple(np.array(names)[harms].tolist()), shares, doubts)

    def _stands_for_missing(self, cell: Any) -> bool:
        if not self._missing:
            return False
        spellings = [cell_text(cell), *(_names_in(cell, self._separator) or ())]
        return not self._missing.isdisjoint(map(labels.key, spellings))

    def _named(self, cell: Any) -> Any:
        if self._class_names and isinstance(cell, list):
            return list(map(self._named, cell))
        if self._class_names and isinstance(cell, int):
            return self._class_names[cell] if 0 <= cell < len(self._class_names) else None
        return cell

    def _refuse_shares(self) -> None:
        if _are_shares(self._spellings):
            raise UserError(
                f"The column {self.title!r} of {self._path} holds shares of votes, so it does not "
                f"hold labels that are classes. --label_columns={self.title} trains on shares."
            )

    def _no_labels(self, finding: str) -> UserError:
        return UserError(
            f"The column {self.title!r} of {self._path} has {finding}, so it does not "
            "hold labels. Pass another --label_column, or turn scores into a few classes first. "
            f"The columns are: {labels.listed(self._table.columns)}."
        )


def _independent(names: tuple[str, ...], shares: np.ndarray, doubts: tuple[Doubt, ...]) -> Gathered:
    """Gathers independent labels. A post is split by its rarest, so that each split has some."""
    has = np.c_[shares >= MAJORITY, np.ones(len(shares), bool)]
    by_rarity = has.sum(axis=0).argsort(kind="stable")
    numbers = by_rarity[has[:, by_rarity].argmax(axis=1)].astype(np.uint8)
    return Gathered(names, numbers, shares, doubts)


def _majority(votes: list[list[str]]) -> tuple[list[str], list[str]]:
    """Returns the labels that win, and those that are tied. Each vote is a list of labels."""
    if len(votes) == 1:
        return votes[0], []
    names = {labels.key(name): name for vote in votes for name in vote}
    counts = Counter(names[key] for vote in votes for key in dict.fromkeys(map(labels.key, vote)))
    if all(len(vote) == 1 for vote in votes):
        leaders = [name for name in counts if counts[name] == max(counts.values())]
        return (leaders, []) if len(leaders) == 1 else ([], leaders)
    winners = [name for name in counts if 2 * counts[name] > len(votes)]
    if not winners and 2 * votes.count([]) <= len(votes):
        return [], list(counts)  # Most saw some label, so the post is not known to be harmless.
    return winners, [name for name in counts if 2 * counts[name] == len(votes)]


def _parse_share(cell: Any) -> float:
    """Returns NaN for unknown. Anything but yes, no or a share of votes is a ValueError."""
    word = keyword(cell_text(cell))
    if word in _UNKNOWN:
        return math.nan
    if word in _SHARES:
        return _SHARES[word]
    number = float(word.removesuffix("%").replace(",", ".")) / (100 if word[-1] == "%" else 1)
    if not 0 <= number <= 1:
        raise ValueError(word)
    return number


def _names_in(cell: Any, separator: str | None) -> list[str] | None:
    """Returns the labels in a cell, or None if it is empty. An empty list stays a list."""
    if isinstance(cell, list | tuple):
        parts = list(map(cell_text, cell))
    elif text := labels.spelling(cell_text(cell)):
        parts = text.split(separator) if separator else [text]
    else:
        return None
    return list(filter(None, map(labels.spelling, parts)))


def _are_shares(names: Iterable[str]) -> bool:
    """Tells whether the labels look like shares. Up to three, such as 0, 0.5 and 1, are classes."""
    numbers = [name for name in names if re.fullmatch(r"[01]|0[.,]\d+", name)]
    return len(numbers) > 3 and numbers == list(names)
