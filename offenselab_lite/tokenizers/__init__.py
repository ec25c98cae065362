"""Turns clean text into ids. A tokenizer's library loads only when a model has that tokenizer."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from offenselab_lite.errors import UserError
from offenselab_lite.tokenizers import hub_pieces, sentence_pieces, word_pieces, words


class Tokenizer(Protocol):
    """Turns text into ids. It pads with 0 unless it has a `pad_id`, and can be pickled."""

    cls_id: int  # This id opens a sequence.
    sep_id: int  # This id closes a sequence.
    mask_id: int  # This id hides a word. Without a mask token, it is the unknown word's id.
    fingerprint: str  # This checksum changes whenever the vocabulary does.

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """Returns each text's ids, uncut and without `cls_id` and `sep_id`."""

    def __len__(self) -> int:
        """Returns the number of ids."""

    def save(self, folder: Path) -> None:
        """Writes the files that the class's `load(folder)` reads."""


def framed(ids: Sequence[int], tokenizer: Tokenizer, max_seq_length: int) -> list[int]:
    """Returns a network's input: the opening id, as many of `ids` as fit, and the closing id."""
    return [tokenizer.cls_id, *ids[: max_seq_length - 2], tokenizer.sep_id]


_BY_FILE: dict[str, Callable[[Path], Tokenizer]] = {
    sentence_pieces.MODEL_FILE: sentence_pieces.SentencePieceTokenizer.load,
    sentence_pieces.PlainPieceTokenizer.file: sentence_pieces.PlainPieceTokenizer.load,
    words.WORDS_FILE: words.WordTokenizer.load,
    word_pieces.VOCABULARY_FILE: word_pieces.WordPieceTokenizer.load,
    hub_pieces.PIECES_FILE: hub_pieces.HubTokenizer.load,
}
TOKENIZER_FILES = tuple(_BY_FILE)


def load_tokenizer(folder: Path) -> Tokenizer:
    """Opens the tokenizer that was saved beside a network."""
    for name, load in _BY_FILE.items():
        if (folder / name).is_file():
            return load(folder)
    raise UserError(f"{folder} holds no tokenizer that this version knows. Upgrade offenselab.")
