"""Gathers a file's labels row by row, from one column or from a column for each."""

import math
from array import array
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from offenselab.console import log
from offenselab.data.own import label_cells, labels
from offenselab.data.targets import MAJORITY
from offenselab.tabular import FileOptions, Posts, Row, cell_text
from offenselab_lite.errors import UserError
from offenselab_lite.limits import MAX_LABELS

_ALWAYS_PLAUSIBLE_LABELS = 20  # Beyond this, most rows must share their label with another.


class Gathered(NamedTuple):
    names: tuple[str, ...]
    numbers: np.ndarray
    shares: np.ndarray | None
    kept: np.ndarray  # Which of the rows that were added have turned out to be labelled.


class LabelColumns:
    def __init__(self, path: Path, table: Posts) -> None:
        self._path, self._places = path, table.label_columns
        self._names = tuple(labels.spelling(table.columns[place]) for place in self._places)
        self._shares, self.title = array("f"), ",".join(self._names)
        if len(self._names) > MAX_LABELS:
            raise UserError(f"--label_columns may name {MAX_LABELS} columns at most.")

    def add(self, row: Row) -> bool:
        """Whether anything is known of the row."""
        shares = [
            self._share(row, *column) for column in zip(self._places, self._names, strict=True)
        ]
        if is_known := not all(map(math.isnan, shares)):
            self._shares.extend(shares)
        return is_known

    def finished(self) -> Gathered:
        if not self._shares:
            raise UserError(f"The columns {self.title} of {self._path} have no value in any row.")
        return _independent(self._names, np.asarray(self._shares).reshape(-1, len(self._names)))

    def _share(self, row: Row, place: int, name: str) -> float:
        try:
            return label_cells.share(row.cells[place])
        except ValueError:
            raise UserError(
                f"{self._path}, row {row.number:,}: {name} is "
                f"{cell_text(row.cells[place])[:40]!r}. "
                "A column of --label_columns holds 0 or 1, true or false, yes or no, a share from "
                "0 to 1, or nothing."
            ) from None


class LabelColumn:
    """Lists are sets of labels if any row has two. Otherwise they are classes."""

    def __init__(self, path: Path, table: Posts, options: FileOptions) -> None:
        assert table.label_column is not None
        self._path, self._table, self._place = path, table, table.label_column
        self._separator, self.title = options.label_separator, table.columns[self._place]
        self._spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._sets: dict[frozenset[str], int] = {}
        self._rows = array("I")
        self._class_names: list[str] = []
        if table.schema is not None:
            from offenselab.tabular.parquet import class_names

            self._class_names = class_names(table.schema, self.title)

    def add(self, row: Row) -> bool:
        names = label_cells.names_in(self._named(row.cells[self._place]), self._separator)
        if names is None:
            return False
        for name in names:
            self._spellings[labels.key(name)][name] += 1
        if len(self._spellings) > MAX_LABELS:
            self._refuse_shares()
            raise self._no_labels(f"over {MAX_LABELS} different values")
        self._rows.append(self._sets.setdefault(frozenset(map(labels.key, names)), len(self._sets)))
        return True

    def finished(self) -> Gathered:
        keys, rows = sorted(self._spellings), np.asarray(self._rows)
        if not keys:
            raise self._no_labels("no value in any row")
        self._refuse_shares()
        if len(keys) > max(_ALWAYS_PLAUSIBLE_LABELS, len(rows) / 2):
            raise self._no_labels(f"{len(keys)} different values in {len(rows)} rows")
        names = tuple(labels.usual_spelling(self._spellings[key]) for key in keys)
        has = np.array([[key in each for key in keys] for each in self._sets])
        sizes, harmless = has.sum(axis=1), labels.guess_harmless(names)
        if sizes.max() > 1:
            # Beside labels of harm, "ok" only says that a post has none.
            harms = [name != harmless for name in names]
            return _independent(
                tuple(np.array(names)[harms].tolist()), has[:, harms][rows].astype("f")
            )
        if joiner := label_cells.likely_joiner(names):
            log.warning(
                f"Some labels of {self._path.name} look like several, joined by {joiner!r}. "
                "If they "
                f"are, pass --label_separator='{joiner}'."
            )
        if sizes.min() == 0 and not harmless:
            log.warning(
                f"No post of {self._path.name} has two labels, so they are classes, and the rows "
                "with an empty list are left out. If those are the harmless posts, write ok there."
            )
        for name in filter(label_cells.may_be_missing, names):
            log.warning(
                f"{name!r} counts as a label of {self._path.name}. If it stands for a missing one, "
                "empty those cells."
            )
        kept = has.any(axis=1)[rows]
        return Gathered(names, has.argmax(axis=1).astype(np.uint8)[rows[kept]], None, kept)

    def _named(self, cell: Any) -> Any:
        if self._class_names and isinstance(cell, list):
            return list(map(self._named, cell))
        if self._class_names and isinstance(cell, int):
            return self._class_names[cell] if 0 <= cell < len(self._class_names) else None
        return cell

    def _refuse_shares(self) -> None:
        if label_cells.are_shares(self._spellings):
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


def _independent(names: tuple[str, ...], shares: np.ndarray) -> Gathered:
    """A post goes by its rarest label, so that every split gets some of each."""
    has = np.c_[shares >= MAJORITY, np.ones(len(shares), bool)]
    by_rarity = has.sum(axis=0).argsort(kind="stable")
    numbers = by_rarity[has[:, by_rarity].argmax(axis=1)].astype(np.uint8)
    return Gathered(names, numbers, shares, np.ones(len(shares), bool))
