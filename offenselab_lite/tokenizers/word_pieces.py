"""Tokenizes with BERT's uncased WordPiece, which ERNIE shares."""

import functools
import hashlib
import re
import string
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json

VOCABULARY_FILE = "vocab.txt"
_TRANSFORMERS_FILE = "tokenizer.json"  # Recent versions of transformers save only this file.

_CAPITALISED = re.compile("[A-Z][a-z]+")
_IDEOGRAPH = re.compile(
    "[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002a6df\U0002a700-\U0002b81f"
    "\U0002b920-\U0002ceaf\U0002f800-\U0002fa1f]"
)


class WordPieceTokenizer:
    library = "tokenizers"  # An export pins this library's version.

    def __init__(self, pieces: Sequence[str]) -> None:
        """`pieces` is the vocabulary, in the order of its ids."""
        from tokenizers.models import WordPiece

        self.pieces = tuple(pieces)
        ids = {piece: piece_id for piece_id, piece in enumerate(pieces)}
        self._model = WordPiece(ids, unk_token="[UNK]")
        self.cls_id, self.sep_id = ids["[CLS]"], ids["[SEP]"]
        self.mask_id = ids.get("[MASK]", ids["[UNK]"])
        self.fingerprint = hashlib.sha256(self._file_contents()).hexdigest()

    @classmethod
    def load(cls, folder: Path) -> "WordPieceTokenizer":
        pieces = read_pieces(folder)
        if not has_berts_controls(pieces):
            raise UserError(
                f"The vocabulary in {folder} is not BERT's kind, which starts with [PAD] and holds "
                "[UNK], [CLS] and [SEP]. Use the one that was published with the weights."
            )
        if is_cased(pieces):
            raise UserError(
                f"The vocabulary in {folder} is cased, and this tokenizer lower-cases all text. "
                "Pass --model=bert, or use an uncased checkpoint."
            )
        return cls(pieces)

    def save(self, folder: Path) -> None:
        (folder / VOCABULARY_FILE).write_bytes(self._file_contents())

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """Returns each text's ids. `[CLS]` typed in a post is ordinary text."""
        posts = ("".join(map(_normalise, text)).split() for text in texts)
        return [[each.id for word in post for each in self._model.tokenize(word)] for post in posts]

    def __len__(self) -> int:
        return len(self.pieces)

    def _file_contents(self) -> bytes:
        return "".join(f"{piece}\n" for piece in self.pieces).encode()


@functools.lru_cache(1 << 14)
def _normalise(character: str) -> str:
    """Lower-cases a character and drops its accents. One that is a word by itself gets spaces.

    The library's `BertNormalizer` has older Unicode tables, and reads some 500 marks and signs
    differently. That would change the scores of stored models.
    """
    if character in "\t\n\r":
        return " "
    if character == "\ufffd" or unicodedata.category(character) in ("Cc", "Cf", "Co", "Cs"):
        return ""
    return "".join(
        f" {part} " if _stands_alone(part) else part.lower()
        for part in unicodedata.normalize("NFD", character)
        if unicodedata.category(part) != "Mn"
    )


def _stands_alone(character: str) -> bool:
    return (
        character in string.punctuation
        or unicodedata.category(character).startswith("P")
        or bool(_IDEOGRAPH.match(character))
    )


def has_berts_controls(pieces: Sequence[str]) -> bool:
    return {"[UNK]", "[CLS]", "[SEP]"}.issubset(pieces) and pieces[0] == "[PAD]"


def is_cased(pieces: Sequence[str]) -> bool:
    return any(map(_CAPITALISED.fullmatch, pieces))


def read_pieces(folder: Path) -> list[str]:
    path = folder / VOCABULARY_FILE
    if not path.exists() and (folder / _TRANSFORMERS_FILE).exists():
        model = read_json(folder / _TRANSFORMERS_FILE).get("model", {})
        ids = model.get("vocab", {}) if model.get("type") == "WordPiece" else {}
        return sorted(ids, key=ids.__getitem__)
    try:
        lines = path.read_text(encoding="utf-8-sig").removesuffix("\n").split("\n")
    except (OSError, UnicodeDecodeError) as error:
        raise UserError(
            f"{path} is missing, or is not UTF-8 text. Put the model's vocabulary there."
        ) from error
    return [line.partition("\t")[0] for line in lines]  # Some of Baidu's files add the id.
