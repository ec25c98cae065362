"""BERT's uncased WordPiece tokenization, which ERNIE shares.

Most words of a corpus repeat, so remembering their ids makes plain Python fast enough, and an
export of such a model needs no `tokenizers` library.
"""

import functools
import hashlib
import re
import string
import unicodedata
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json

VOCABULARY_FILE = "vocab.txt"
_TRANSFORMERS_FILE = "tokenizer.json"  # Recent versions of transformers save only this file.

_LONGEST_WORD = 100  # As in transformers, a longer word is unknown.
_REMEMBERED_CHUNKS = 1 << 17
_CAPITALISED = re.compile("[A-Z][a-z]+")
_IDEOGRAPH = re.compile(
    "[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002a6df\U0002a700-\U0002b81f"
    "\U0002b920-\U0002ceaf\U0002f800-\U0002fa1f]"
)


class WordPieceTokenizer:
    def __init__(self, pieces: Sequence[str]) -> None:
        """`pieces` is the vocabulary, in the order of its ids."""
        self.pieces = tuple(pieces)
        self._ids = {piece: piece_id for piece_id, piece in enumerate(pieces)}
        self._unknown_id = self._ids["[UNK]"]
        self._longest_piece = max(map(len, pieces))
        self._recall = functools.lru_cache(_REMEMBERED_CHUNKS)(self._encode_chunk)
        self.cls_id = self._ids["[CLS]"]
        self.sep_id = self._ids["[SEP]"]
        self.mask_id = self._ids.get("[MASK]", self._unknown_id)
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
        return [list(chain.from_iterable(map(self._look_up, text.split(" ")))) for text in texts]

    def __len__(self) -> int:
        return len(self.pieces)

    def __reduce__(self) -> tuple[type, tuple[Sequence[str]]]:
        return type(self), (self.pieces,)

    def _file_contents(self) -> bytes:
        return "".join(f"{piece}\n" for piece in self.pieces).encode()

    def _look_up(self, chunk: str) -> tuple[int, ...]:
        """Encodes a chunk. Only short ones are cached, which keeps memory flat on any input."""
        return self._recall(chunk) if len(chunk) <= 32 else self._encode_chunk(chunk)

    def _encode_chunk(self, chunk: str) -> tuple[int, ...]:
        words = "".join(map(_normalise, chunk)).split()
        return tuple(chain.from_iterable(map(self._encode_word, words)))

    def _encode_word(self, word: str) -> list[int]:
        """Takes the longest piece that fits, again and again. One gap makes the word unknown."""
        if len(word) > _LONGEST_WORD:
            return [self._unknown_id]
        ids, marker = [], ""
        while word:
            for end in range(min(len(word), self._longest_piece), 0, -1):
                if (piece_id := self._ids.get(marker + word[:end])) is not None:
                    break
            else:
                return [self._unknown_id]
            ids.append(piece_id)
            word, marker = word[end:], "##"
        return ids


@functools.lru_cache(1 << 14)
def _normalise(character: str) -> str:
    """Lower-cases a character and drops its accents. One that is a word by itself gets spaces."""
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
