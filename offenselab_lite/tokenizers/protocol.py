"""What records and predictors need from a tokenizer."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol


class Tokenizer(Protocol):
    """Turns text into ids. It pads with 0 unless it has a `pad_id`, and can be pickled."""

    @property
    def cls_id(self) -> int:
        """The id that opens a sequence."""

    @property
    def sep_id(self) -> int:
        """The id that closes a sequence."""

    @property
    def mask_id(self) -> int:
        """The id that hides a word: the mask's, or else that of an unknown word."""

    @property
    def fingerprint(self) -> str:
        """A checksum that changes whenever the vocabulary does."""

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """Returns each text's ids, uncut and without `cls_id` and `sep_id`."""

    def __len__(self) -> int:
        """Returns the number of ids."""

    def save(self, folder: Path) -> None:
        """Writes the files that the class's `load(folder)` reads."""


def framed(ids: Sequence[int], tokenizer: Tokenizer, max_seq_length: int) -> list[int]:
    """Returns a network's input: the opening id, as many of `ids` as fit, and the closing id."""
    return [tokenizer.cls_id, *ids[: max_seq_length - 2], tokenizer.sep_id]
