"""A list that is kept on disk, for more training rows than fit in memory."""

import os
import pickle
import tempfile
import weakref
from array import array
from collections.abc import Iterator
from typing import Any

from offenselab_lite.errors import UserError


class Spool:
    """A list of any items, which several threads can read. Only 8 bytes of each stay in memory."""

    def __init__(self) -> None:
        # The file has no name, so not even a killed process leaves it behind.
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._ends = array("Q", [0])

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def append(self, item: Any) -> None:
        content = pickle.dumps(item)
        try:
            while content:  # A disk that is nearly full takes only a part.
                content = content[self._file.write(content) :]
        except OSError as error:
            raise UserError(
                f"Cannot keep the training rows in {tempfile.gettempdir()}: {error.strerror}. "
                "Set TMPDIR to a folder with more room."
            ) from error
        self._ends.append(self._file.tell())

    def __getitem__(self, place: int) -> Any:
        start, end = self._ends[place], self._ends[place + 1]
        return pickle.loads(os.pread(self._file.fileno(), end - start, start))
