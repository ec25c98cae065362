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
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from offenselab.console import log, progress
from offenselab.data.own import labels
from offenselab.data.own.label_doubts import Doubt
from offenselab.data.own.label_readers import LabelColumn, LabelColumns
from offenselab.data.posts import repeat_key
from offenselab.settings.files import FileOptions
from offenselab.tabular import cell_text, open_posts
from offenselab_lite.errors import UserError
from offenselab_lite.files import sha256, version_of
from offenselab_lite.limits import MAX_POST_CHARACTERS
from offenselab_lite.plurals import counted


@dataclasses.dataclass(frozen=True)
class LabelledFile:
    """Holds one file's labels and posts. Each array has an entry for each labelled row."""

    path: Path
    checksum: str
    text_column: str
    label_column: str
    without_label: int
    names: tuple[str, ...]  # The labels are in the order of their keys.
    label_numbers: np.ndarray  # Each is a place in `names`.
    repeat_keys: np.ndarray  # Each is a hash of the post's `repeat_key`.
    _has_ids: bool  # It is True if every row has an id of its own.
    _spool: "_Spool"
    # If a post can have several labels, this is `[rows, names]` with NaN for unknown.
    # `label_numbers` then holds a post's rarest label, or one past the last.
    shares: np.ndarray | None = None
    doubts: tuple[Doubt, ...] = ()
    encoding: str | None = None  # xlsx and Parquet have None here.
    too_long: tuple[int, ...] = ()  # The posts in the rows of these numbers are over the limit.

    @property
    def has_text(self) -> np.ndarray:
        return self.repeat_keys != np.uint64(_digest(""))

    def posts(self, places: Iterable[int]) -> Iterator[tuple[str, str, int]]:
        """Yields each post's id, text and label number. Without ids, the row's number serves."""
        for place in places:
            row, id_, text = self._spool[place]
            yield id_ if self._has_ids else str(row), text, self.label_numbers[place]

    def row_numbers(self) -> list[int]:
        """Returns the number that each labelled row has in the file."""
        return [self._spool[place][0] for place in range(len(self.label_numbers))]

    def require_whole_posts(self) -> None:
        if self.too_long:
            raise UserError(
                f"{self.path}, row {self.too_long[0]:,}: the post is over {MAX_POST_CHARACTERS:,} "
                "characters. Cut it, or take the row out."
            )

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
    keys, id_keys, too_long = array("Q"), array("q"), list[int]()
    with (
        open_posts(path, options, labelled=True) as table,
        progress(f"Reading {path.name}", None, " rows") as bar,
    ):
        table.warn()
        found = (
            LabelColumns(path, table) if table.label_columns else LabelColumn(path, table, options)
        )
        for row in table.rows:
            bar.update()
            if not found.add(row):
                without_label += 1
                continue
            text = table.text(row)
            if len(text) > MAX_POST_CHARACTERS:
                too_long.append(row.number)
                text = text[:MAX_POST_CHARACTERS]
            id_ = "" if table.id_column is None else cell_text(row.cells[table.id_column]).strip()
            keys.append(_digest(repeat_key(text)))
            id_keys.append(hash(id_))
            spool.append([row.number, id_, text])

    if found.ties.count:
        log.warning(
            f"{path.name}: the votes are tied in {counted(found.ties.count, 'row')} "
            f"({found.ties}). A label without a majority is unknown."
        )
    names, numbers, shares, doubts = found.finished()
    ids = np.unique(np.asarray(id_keys))
    file = LabelledFile(
        path,
        sha256(path),
        table.text_name,
        found.title,
        without_label,
        names,
        numbers,
        np.asarray(keys),
        len(ids) == len(numbers) and hash("") not in ids,
        spool,
        shares,
        doubts,
        table.encoding,
        tuple(too_long),
    )
    if not file.has_text.any():
        raise UserError(
            f"The column {file.text_column!r} of {path} is empty in every labelled row. "
            f"Pass --text_column. The columns are: {labels.listed(table.columns)}."
        )
    return file


def _digest(text: str) -> int:
    """Returns a hash that, unlike Python's own, is the same in every process."""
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
