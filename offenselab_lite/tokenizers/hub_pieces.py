"""RoBERTa's byte pairs and XLM-RoBERTa's unigrams, from the hub's `tokenizer.json`."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json

PIECES_FILE = "tokenizer.json"
_CONTROL_TOKENS = ("<s>", "</s>", "<pad>", "<mask>")


class HubTokenizer:
    library = "tokenizers"  # An export pins its version.

    def __init__(self, description: str) -> None:
        import tokenizers

        self._description = description
        self._tokenizer = tokenizers.Tokenizer.from_str(description)
        ids: list[Any] = [
            self._tokenizer.token_to_id(token) for token in (*_CONTROL_TOKENS, "<unk>")
        ]
        *control, self._unknown_id = ids
        self.cls_id, self.sep_id, self.pad_id = control[:3]
        self._control = set(control)
        self.fingerprint = hashlib.sha256(description.encode()).hexdigest()

    @classmethod
    def load(cls, folder: Path) -> "HubTokenizer":
        path = folder / PIECES_FILE
        # Cutting, padding and framing are ours, and a control token typed in a post is text.
        plain: dict[str, object] = dict.fromkeys(("truncation", "padding", "post_processor"))
        plain["added_tokens"] = []
        description = json.dumps(read_json(path) | plain, ensure_ascii=False)
        try:
            tokenizer = cls(description)
        except Exception as error:  # The library raises nothing narrower.
            raise UserError(f"{path} is no tokenizer that can be read: {error}.") from error
        if None in (tokenizer.cls_id, tokenizer.sep_id, tokenizer.pad_id):
            raise UserError(f"{path} is not RoBERTa's kind, which holds <s>, </s> and <pad>.")
        return tokenizer

    def save(self, folder: Path) -> None:
        (folder / PIECES_FILE).write_text(self._description, encoding="utf-8")

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """One by one, since the library's own threads do not survive a fork."""
        encoded = (self._tokenizer.encode(text, add_special_tokens=False).ids for text in texts)
        return [
            [self._unknown_id if id_ in self._control else id_ for id_ in ids] for ids in encoded
        ]

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self._description,)
