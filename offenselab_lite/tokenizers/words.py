"""Splits text for the CNN into lower-cased words, as GloVe's were split."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from offenselab_lite import files
from offenselab_lite.errors import UserError

RESERVED = ("<pad>", "<unk>")  # No post yields these, because `<` is a token of its own.
_UNKNOWN_ID = 1
WORDS_FILE = "words.json"
_MAX_WORDS = 50_000
_COUNTED_PER_KEPT = 10

# "don't" is "do" and "n't", and "she's" is "she" and "'s".
_TOKEN = re.compile(r"\w+(?=n't\b)|n't\b|(?<=\w)'(?:s|m|d|re|ve|ll)\b|\w+|[^\s\ud800-\udfff]")


class WordTokenizer:
    cls_id = 0  # The CNN needs no markers, so a sequence opens and closes with padding.
    sep_id = 0
    mask_id = _UNKNOWN_ID

    def __init__(self, words: Sequence[str]) -> None:
        """`words` holds the word of each id, and starts with padding and the unknown word."""
        self.words = tuple(words)
        self.fingerprint = hashlib.sha256(json.dumps(self.words).encode()).hexdigest()
        self._ids = {word: index for index, word in enumerate(self.words)}

    @classmethod
    def fit(cls, texts: Iterable[str]) -> "WordTokenizer":
        """Keeps the commonest words. Rare ones are forgotten on the way, to bound memory."""
        counts: Counter[str] = Counter()
        limit = _COUNTED_PER_KEPT * _MAX_WORDS
        for text in texts:
            counts.update(_split(text))
            if len(counts) > limit:
                counts = Counter(dict(counts.most_common(limit // 2)))
        return cls([*RESERVED, *(word for word, _ in counts.most_common(_MAX_WORDS))])

    @classmethod
    def load(cls, folder: Path) -> "WordTokenizer":
        path = folder / WORDS_FILE
        words = files.read_json(path).get("words")
        is_list = isinstance(words, list) and all(isinstance(word, str) for word in words)
        if not (words and is_list and tuple(words[: len(RESERVED)]) == RESERVED):
            raise UserError(f"{path} does not hold a vocabulary. Copy the model's folder again.")
        return cls(words)

    def __len__(self) -> int:
        return len(self.words)

    def save(self, folder: Path) -> None:
        files.write_json(folder / WORDS_FILE, {"words": self.words})

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        return [[self._ids.get(word, _UNKNOWN_ID) for word in _split(text)] for text in texts]


def _split(text: str) -> list[str]:
    return _TOKEN.findall(text.lower().replace("’", "'"))
