"""One of the user's files, read once.

Its posts go to a nameless temporary file, and about 25 bytes a post stay in memory. So a later pass
is quick whatever the format, can take any order, and is safe from an edit in the middle of a run.
"""

import dataclasses
import functools
import hashlib
import json
import os
import tempfile
import weakref
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from offenselab.console import progress
from offenselab.data.own import labels
from offenselab.data.posts import repeat_key as repeat_key
from offenselab.tabular import FileOptions, Posts, cell_text, open_posts
from offenselab.tabular.source import version_of
from offenselab_lite.errors import UserError
from offenselab_lite.files import sha256

_MOST_LABELS = 100
_ALWAYS_PLAUSIBLE_LABELS = 20  # Beyond this, most rows must share their label with another.


@dataclasses.dataclass(frozen=True)
class LabelledFile:
    """Arrays have an entry for each row that has a label."""

    path: Path
    checksum: str
    text_column: str
    label_column: str
    without_label: int
    names: tuple[str, ...]  # The labels, in the order of their keys.
    label_numbers: np.ndarray  # Places in `names`.
    repeat_keys: np.ndarray  # Hashed.
    _has_ids: bool  # Whether every row has an id of its own.
    _spool: "_Spool"

    @property
    def has_text(self) -> np.ndarray:
        return self.repeat_keys != np.uint64(_digest(""))

    def posts(self, places: Iterable[int]) -> Iterator[tuple[str, str, int]]:
        """Id, text and label number. Failing ids, a post goes by its row's number."""
        for place in places:
            row, id_, text = self._spool[place]
            yield id_ if self._has_ids else str(row), text, self.label_numbers[place]

    def first_row(self, label: str) -> int:
        return self._spool[int((self.label_numbers == self.names.index(label)).argmax())][0]


def read_labelled_file(path: Path, options: FileOptions) -> LabelledFile:
    if not path.is_file():
        problem = "is not an ordinary file" if path.exists() else "does not exist"
        raise UserError(f"{path} {problem}. Pass the path of a file of labelled posts.")
    return _read(path, options, version_of(path))


@functools.lru_cache(maxsize=6)
def _read(path: Path, options: FileOptions, _version: object) -> LabelledFile:
    spool, without_label = _Spool(), 0
    keys, id_keys, numbers = array("Q"), array("q"), array("B")
    found: dict[str, int] = {}
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    with (
        open_posts(path, options, labelled=True) as table,
        progress(f"Reading {path.name}", None, " rows") as bar,
    ):
        assert table.label_column is not None
        for row in table.rows:
            bar.update()
            if not (label := labels.spelling(cell_text(row.cells[table.label_column]))):
                without_label += 1
                continue
            label_key = labels.key(label)
            spellings[label_key][label] += 1
            numbers.append(found.setdefault(label_key, len(found)))
            if len(found) > _MOST_LABELS:
                raise _no_labels_error(path, table, f"over {_MOST_LABELS} different values")
            text = cell_text(row.cells[table.text_column])
            id_ = "" if table.id_column is None else cell_text(row.cells[table.id_column]).strip()
            keys.append(_digest(repeat_key(text)))
            id_keys.append(hash(id_))
            spool.append([row.number, id_, text])
    if not found:
        raise _no_labels_error(path, table, "no value in any row")
    if len(found) > max(_ALWAYS_PLAUSIBLE_LABELS, len(numbers) / 2):
        raise _no_labels_error(path, table, f"{len(found)} different values in {len(numbers)} rows")

    order = sorted(found)
    renumbered = np.array([order.index(each) for each in found], np.uint8)
    ids = np.unique(id_keys)
    file = LabelledFile(
        path,
        sha256(path),
        table.columns[table.text_column],
        table.columns[table.label_column],
        without_label,
        tuple(labels.usual_spelling(spellings[each]) for each in order),
        renumbered[np.asarray(numbers)],
        np.asarray(keys),
        len(ids) == len(keys) and hash("") not in ids,
        spool,
    )
    if not file.has_text.any():
        raise UserError(
            f"The column {file.text_column!r} of {path} is empty in every labelled row. "
            f"Pass --text_column. The columns are: {labels.listed(table.columns)}."
        )
    return file


def _no_labels_error(path: Path, table: Posts, finding: str) -> UserError:
    assert table.label_column is not None
    return UserError(
        f"The column {table.columns[table.label_column]!r} of {path} has {finding}, so it does not "
        "hold labels. Pass another --label_column, or turn scores into a few classes first. "
        f"The columns are: {labels.listed(table.columns)}."
    )


def _digest(text: str) -> int:
    """Unlike `hash`, the same in every process."""
    digest = hashlib.blake2b(text.encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little")


class _Spool:
    """A list of rows on disk, which any number of threads can read."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the spool)
        weakref.finalize(self, self._file.close)
        self._ends = array("Q", [0])

    def append(self, row: list[Any]) -> None:
        self._ends.append(self._ends[-1] + self._file.write(json.dumps(row).encode()))

    def __getitem__(self, place: int) -> list[Any]:
        self._file.flush()
        start, end = self._ends[place], self._ends[place + 1]
        return json.loads(os.pread(self._file.fileno(), end - start, start).decode())
