"""Runs any tokenizer that the hub's `tokenizer.json` can describe."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json

PIECES_FILE = "tokenizer.json"
USUAL_FRAME = ("<s>", "</s>")  # These open and close a post, unless the file names others.
PADDING, UNKNOWN, MASK = ("<pad>", "[PAD]"), ("<unk>", "[UNK]"), ("<mask>", "[MASK]")


class HubTokenizer:
    library = "tokenizers"  # An export pins this library's version.

    def __init__(self, description: str) -> None:
        import tokenizers

        self.description = description
        self._tokenizer = tokenizers.Tokenizer.from_str(description)
        self._tokenizer.encode_special_tokens = True  # A control token typed in a post is text.
        frame = self._tokenizer.encode("").ids or self._ids(USUAL_FRAME)
        if len(frame) != 2:
            raise ValueError("it has no pair of tokens to open and close a post")
        self.cls_id, self.sep_id = frame
        self.pad_id, self._unknown_id = (
            next(iter(self._ids(names)), 0) for names in (PADDING, UNKNOWN)
        )
        self.mask_id = next(iter(self._ids(MASK)), self._unknown_id)
        self._control = {*frame, *self._ids(PADDING + MASK)}
        self.fingerprint = hashlib.sha256(description.encode()).hexdigest()

    @classmethod
    def load(cls, folder: Path) -> "HubTokenizer":
        return cls.from_description(read_json(folder / PIECES_FILE), folder / PIECES_FILE)

    @classmethod
    def from_description(cls, described: Mapping[str, Any], origin: object) -> "HubTokenizer":
        try:
            return cls(json.dumps(described, ensure_ascii=False))
        except Exception as error:  # The library raises nothing narrower.
            raise UserError(f"{origin} holds no tokenizer that can be read: {error}.") from error

    def save(self, folder: Path) -> None:
        (folder / PIECES_FILE).write_text(self.description, encoding="utf-8")

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """Encodes the texts one by one, since the library's own threads do not survive a fork."""
        encoded = (self._tokenizer.encode(text, add_special_tokens=False).ids for text in texts)
        return [
            [self._unknown_id if id_ in self._control else id_ for id_ in ids] for ids in encoded
        ]

    def __len__(self) -> int:
        return self._tokenizer.get_vocab_size()

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self.description,)

    def _ids(self, tokens: Sequence[str]) -> list[int]:
        return [id_ for id_ in map(self._tokenizer.token_to_id, tokens) if id_ is not None]
