"""Tokenizes with SentencePiece, either plainly or with Google's normalisation for ALBERT."""

import functools
import hashlib
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from offenselab_lite.errors import UserError

MODEL_FILE = "spiece.model"
_WORD_START = "▁"


class PlainPieceTokenizer:
    """Runs SentencePiece as it is. A control token in a post is read as ordinary text."""

    library = "sentencepiece"  # An export pins this library's version.
    file = "pieces.model"
    _frame = ("<s>", "</s>")

    def __init__(self, model: bytes) -> None:
        self.model, self.processor = model, _processor(model)
        self.cls_id, self.sep_id = map(self.processor.piece_to_id, self._frame)
        self.mask_id = self.processor.piece_to_id("[MASK]")
        self.fingerprint = hashlib.sha256(model).hexdigest()

    @property
    def pieces(self) -> list[str]:
        return self.processor.id_to_piece(list(range(len(self))))

    def __len__(self) -> int:
        return self.processor.get_piece_size()

    @classmethod
    def load(cls, folder: Path) -> "PlainPieceTokenizer":
        return cls.from_file(folder / cls.file)

    @classmethod
    def from_file(cls, path: Path) -> "PlainPieceTokenizer":
        try:
            return cls(path.read_bytes())
        except (OSError, RuntimeError, ValueError) as error:
            raise UserError(f"{path} is missing, or is not a SentencePiece model.") from error

    def save(self, folder: Path) -> None:
        (folder / self.file).write_bytes(self.model)

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        return [self._encode(text) for text in texts]

    def _encode(self, text: str) -> list[int]:
        return self.processor.encode(text)


class SentencePieceTokenizer(PlainPieceTokenizer):
    """Tokenizes as Google's code for ALBERT does."""

    file = MODEL_FILE
    _frame = ("[CLS]", "[SEP]")

    def __init__(self, model: bytes) -> None:
        super().__init__(model)
        self.comma_splits = {
            piece_id: self._split_off_comma(piece)
            for piece_id, piece in enumerate(self.pieces)
            if piece.endswith(",") and piece[-2:-1].isdigit()
        }

    def _encode(self, text: str) -> list[int]:
        ids: list[int] = self.processor.encode(_normalise(text))
        if self.comma_splits.keys().isdisjoint(ids):
            return ids
        return [part for whole in ids for part in self.comma_splits.get(whole, [whole])]

    def _split_off_comma(self, piece: str) -> list[int]:
        """Splits "2019," into the number's pieces and a comma, as Google's tokenizer does."""
        parts = self.processor.encode(piece[:-1].replace(_WORD_START, ""), out_type=str)
        if not piece.startswith(_WORD_START):
            parts[0] = parts[0].removeprefix(_WORD_START)
        return [self.processor.piece_to_id(part) for part in (*parts, ",") if part]


@functools.lru_cache(maxsize=4)
def _processor(model: bytes) -> Any:
    """Loads a model once, since a large one loads slowly and an export opens it several times."""
    import sentencepiece

    return sentencepiece.SentencePieceProcessor(model_proto=model)


def _normalise(text: str) -> str:
    text = " ".join(text.split())
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text.encode(errors="replace").decode())
        text = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return text.lower()
