"""One of the user's files, read once.

Its posts go to a nameless temporary file, and about 25 bytes a post stay in memory. So a later pass
is quick whatever the format, can take any order, and is safe from an edit in the middle of a run.
"""

import functools
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from core_tf.spool import Spool
from offenselab.console import log, progress
from offenselab.data.examples import Example
from offenselab.data.own import labels
from offenselab.data.own.label_readers import LabelColumn, LabelColumns
from offenselab.data.posts import digest, repeat_key
from offenselab.settings.files import FileOptions
from offenselab.tabular.cells import cell_text
from offenselab.tabular.posts import Posts, open_posts
from offenselab_lite.errors import UserError
from offenselab_lite.files import sha256, version_of
from offenselab_lite.limits import MAX_POST_CHARACTERS
from offenselab_lite.plurals import counted


class LabelledFile:
    """Holds one file's labels and posts. Each array has an entry for each labelled row."""

    def __init__(self, path: Path, options: FileOptions) -> None:
        self.path, self.without_label = path, 0
        self.too_long: list[int] = []  # The posts in the rows of these numbers are over the limit.
        self._spool = Spool()
        with open_posts(path, options, labelled=True) as table:
            table.warn()
            found = (
                LabelColumns(path, table)
                if table.label_columns
                else LabelColumn(path, table, options)
            )
            self._take_rows(table, found)
        if found.ties.count:
            log.warning(
                f"{path.name}: the votes are tied in {counted(found.ties.count, 'row')} "
                f"({found.ties}). A label without a majority is unknown."
            )
        self.names, self.label_numbers, self.shares, self.doubts = found.finished()
        self.text_column, self.label_column = table.text_name, found.title
        self.checksum, self.encoding = sha256(path), table.encoding
        if not self.has_text.any():
            raise UserError(
                f"The column {self.text_column!r} of {path} is empty in every labelled row. "
                f"Pass --text_column. The columns are: {labels.listed(table.columns)}."
            )

    def _take_rows(self, table: Posts, found: LabelColumn | LabelColumns) -> None:
        keys, id_keys = array("Q"), array("q")
        with progress(f"Reading {self.path.name}", None, " rows") as bar:
            for row in table.rows:
                bar.update()
                if not found.add(row):
                    self.without_label += 1
                    continue
                text = table.text(row)
                if len(text) > MAX_POST_CHARACTERS:
                    self.too_long.append(row.number)
                    text = text[:MAX_POST_CHARACTERS]
                id_ = (
                    "" if table.id_column is None else cell_text(row.cells[table.id_column]).strip()
                )
                keys.append(digest(repeat_key(text)))
                id_keys.append(hash(id_))
                self._spool.append((row.number, id_, text))
        self.repeat_keys = np.asarray(keys)  # Each is a hash of the post's `repeat_key`.
        ids = np.unique(np.asarray(id_keys))
        self._has_ids = len(ids) == len(keys) and hash("") not in ids

    @property
    def has_text(self) -> np.ndarray:
        return self.repeat_keys != np.uint64(digest(""))

    def posts(self, places: Iterable[int]) -> Iterator[Example]:
        """Yields posts with targets in `names`. Unless each has its own id, rows' numbers serve."""
        one_hot = list(map(tuple, np.eye(len(self.names)).tolist()))
        for place in places:
            row, id_, text = self._spool[place]
            if self.shares is None:
                target = one_hot[self.label_numbers[place]]
            else:
                target = tuple(round(share, 6) for share in self.shares[place].tolist())
            yield Example(id_ if self._has_ids else str(row), text, target)

    def row_numbers(self) -> list[int]:
        """Returns the number that each labelled row has in the file."""
        return [number for number, _, _ in self._spool]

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
    return LabelledFile(path, options)
