"""Writes one file of records. Its name is a hash of its inputs, so it cannot be stale."""

import dataclasses
import functools
import hashlib
import json
import math
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from offenselab.data.examples import Example, stratum
from offenselab.settings.recipe import NetworkRecipe
from offenselab.training.tfrecord import encode_record, packed
from offenselab_lite import __version__, text
from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json, sha256, staged, write_json
from offenselab_lite.labels import LabelScheme
from offenselab_lite.tokenizers import Tokenizer, framed

ROWS_PER_SHARD = 2048
WHOLE_SHARE = 10_000  # `label_shares` are whole numbers, as all other features are.
UNKNOWN_ID = -1  # This marks an unknown label in `label_ids` and `label_shares`.
SHARD_NAME = re.compile(r"(train|dev|test)-\d{5,}-[0-9a-f]{12}\.tfrecord")


@dataclasses.dataclass(frozen=True)
class Encoding:
    """How examples become records."""

    labels: LabelScheme
    tokenizer: Tokenizer
    preprocessing: str
    max_seq_length: int
    drop_long_rows: bool = False  # The test set keeps its long rows in any case.
    soft_labels: bool = False  # Targets are shares, and are stored beside the likeliest label.

    @classmethod
    def for_recipe(
        cls, recipe: NetworkRecipe, labels: LabelScheme, tokenizer: Tokenizer
    ) -> "Encoding":
        layout = recipe.max_seq_length, recipe.drop_long_rows, recipe.soft_labels
        return cls(labels, tokenizer, recipe.preprocessing, *layout)

    @functools.cached_property
    def description(self) -> dict[str, object]:
        return {
            "labels": list(self.labels.names),
            "multi_label": self.labels.multi_label,
            "vocabulary": self.tokenizer.fingerprint,
            "preprocessing": self.preprocessing,
            "max_seq_length": self.max_seq_length,
            "drop_long_rows": self.drop_long_rows,
            **({"soft_labels": True} if self.soft_labels else {}),
            "libraries": {"offenselab": __version__, **text.library_versions(self.preprocessing)},
        }

    def shard_name(self, split: str, index: int, examples: Sequence[Example]) -> str:
        content = json.dumps([self.description, examples]).encode()
        return f"{split}-{index:05d}-{hashlib.sha256(content).hexdigest()[:12]}.tfrecord"


@dataclasses.dataclass(frozen=True)
class Shard:
    name: str
    rows: int
    label_counts: list[int]
    long_rows: int  # These were cut, or else dropped and not counted in `rows`.
    sha256: str


def write_shard(path: Path, examples: Sequence[Example], encoding: Encoding) -> Shard:
    tokenizer, room = encoding.tokenizer, encoding.max_seq_length - 2
    cleaned = text.clean([example.text for example in examples], encoding.preprocessing)
    rows = list(zip(tokenizer.encode(cleaned), examples, strict=True))
    long_rows = sum(len(ids) > room for ids, _ in rows)
    if encoding.drop_long_rows and not path.name.startswith("test"):
        rows = [(ids, example) for ids, example in rows if len(ids) <= room]

    content = b"".join(
        _record(framed(ids, tokenizer, encoding.max_seq_length), example.target, encoding)
        for ids, example in rows
    )
    found = Counter(label for _, row in rows for label in _labels(row.target, encoding.labels))
    counts = [found[label] for label in range(len(encoding.labels.names))]
    shard = Shard(path.name, len(rows), counts, long_rows, hashlib.sha256(content).hexdigest())
    with staged(path) as scratch:
        scratch.write_bytes(content)
    write_json(receipt_path(path), dataclasses.asdict(shard))
    return shard


def finished_shard(path: Path) -> Shard | None:
    """Returns the shard at `path`, or None if it is missing or damaged."""
    try:
        shard = Shard(**read_json(receipt_path(path)))
        return shard if sha256(path) == shard.sha256 else None
    except (UserError, OSError, TypeError):
        return None


def receipt_path(path: Path) -> Path:
    return path.parent / ".receipts" / f"{path.name}.json"


def _record(ids: list[int], target: tuple[float, ...], encoding: Encoding) -> bytes:
    padding = encoding.max_seq_length - len(ids)
    multi_label = encoding.labels.multi_label
    answers = [UNKNOWN_ID if has is None else int(has) for has in stratum(target)]
    shares = (UNKNOWN_ID if math.isnan(share) else round(WHOLE_SHARE * share) for share in target)
    return encode_record(
        {
            "input_ids": packed(ids, padding, getattr(encoding.tokenizer, "pad_id", 0)),
            "input_mask": packed([1] * len(ids), padding),
            "segment_ids": packed([], encoding.max_seq_length),
            "label_ids": packed(answers if multi_label else _labels(target, encoding.labels)),
            "is_real_example": packed([1]),
            **({"label_shares": packed(shares)} if encoding.soft_labels else {}),
        }
    )


def _labels(target: tuple[float, ...], labels: LabelScheme) -> list[int]:
    if labels.multi_label:
        return [label for label, value in enumerate(stratum(target)) if value]
    return [target.index(max(target))]
