"""ALBERT's SentencePiece tokenization, with Google's normalisation."""

import hashlib
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from offenselab_lite.errors import UserError

MODEL_FILE = "spiece.model"
_WORD_START = "▁"


class SentencePieceTokenizer:
    library = "sentencepiece"  # An export pins its version.

    def __init__(self, model: bytes) -> None:
        import sentencepiece

        self._model = model
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        self.cls_id: int = self._processor.piece_to_id("[CLS]")
        self.sep_id: int = self._processor.piece_to_id("[SEP]")
        self.fingerprint = hashlib.sha256(model).hexdigest()
        pieces = self._processor.id_to_piece(list(range(self._processor.get_piece_size())))
        self._comma_splits = {
            piece_id: self._split_off_comma(piece)
            for piece_id, piece in enumerate(pieces)
            if piece.endswith(",") and piece[-2:-1].isdigit()
        }

    @classmethod
    def load(cls, folder: Path) -> "SentencePieceTokenizer":
        path = folder / MODEL_FILE
        try:
            return cls(path.read_bytes())
        except (OSError, RuntimeError, ValueError) as error:
            raise UserError(f"{path} is missing, or is not a SentencePiece model.") from error

    def save(self, folder: Path) -> None:
        (folder / MODEL_FILE).write_bytes(self._model)

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """`[CLS]` typed in a post is ordinary text: only callers add control tokens."""
        return [self._encode(text) for text in texts]

    def _encode(self, text: str) -> list[int]:
        ids: list[int] = self._processor.encode(_normalise(text))
        if self._comma_splits.keys().isdisjoint(ids):
            return ids
        return [part for whole in ids for part in self._comma_splits.get(whole, [whole])]

    def _split_off_comma(self, piece: str) -> list[int]:
        """Google's rule: "2019," is the number's pieces and then a comma."""
        parts = self._processor.encode(piece[:-1].replace(_WORD_START, ""), out_type=str)
        if not piece.startswith(_WORD_START):
            parts[0] = parts[0].removeprefix(_WORD_START)
        return [self._processor.piece_to_id(part) for part in (*parts, ",") if part]


def _normalise(text: str) -> str:
    text = " ".join(text.split())
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text.encode(errors="replace").decode())
        text = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return text.lower()
