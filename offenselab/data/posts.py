"""Posts as a corpus labels them, and how a copy is compared with the published one."""

import functools
import hashlib
import html
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from offenselab.data.examples import Target
from offenselab.data.sources import Layout
from offenselab.data.tables import ID, TEXT, Column, MissingColumnsError, label_column, read_table
from offenselab_lite.errors import UnavailableError, UserError
from offenselab_lite.labels import LabelScheme

T = TypeVar("T")
U = TypeVar("U")

# Each choice begins with a literal, for a quick search.
_NOT_THE_WORDING = re.compile(r"https?://\S+|@\w+|<user>|url(?<!\wurl)\b|rt(?<!\wrt)\b")
_ASCII_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum())


class Post(NamedTuple):
    id: str
    text: str
    # The label is either a target or a name. A name has "/" between several labels or the levels of
    # a hierarchy.
    label: Any

    def target(self, labels: LabelScheme) -> Target:
        return _named_target(self.label, labels) if isinstance(self.label, str) else self.label


@functools.cache
def _named_target(label: str, labels: LabelScheme) -> Target:
    return tuple(float(name in label.split("/")) for name in labels.names)


def wording_key(text: str) -> str:
    """Returns a post's words without mentions, links and punctuation, in which corpora differ."""
    words = _NOT_THE_WORDING.sub("", html.unescape(text).casefold())
    words = words.encode(errors="ignore").translate(None, _ASCII_SIGNS).decode()
    return (words if words.isascii() else "".join(filter(str.isalnum, words))) or repeat_key(text)


def wording_hashes(texts: Iterable[str]) -> np.ndarray:
    """Hashes each text's `wording_key`. Runs store these hashes, so they must never change."""
    return np.fromiter((digest(wording_key(text)) for text in texts), np.uint64)


def digest(text: str) -> int:
    """Returns a hash that, unlike Python's own, is the same in every process."""
    hashed = hashlib.blake2b(text.encode(errors="replace"), digest_size=8)
    return int.from_bytes(hashed.digest(), "little")


def repeat_key(text: str) -> str:
    """Returns a key that is the same for posts that differ only in case or spacing."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


@dataclass(frozen=True)
class Stream(Generic[T]):
    """Rows that are read again on every pass, because they may not fit in memory."""

    start: Callable[[], Iterator[T]]
    rows: int

    def __iter__(self) -> Iterator[T]:
        return self.start()

    def __len__(self) -> int:
        return self.rows


def mapped(change: Callable[[T], U], rows: Iterable[T]) -> list[U] | Stream[U]:
    """Changes each row. A stream stays a stream, and anything else becomes a list."""
    if isinstance(rows, Stream):
        return Stream(lambda: map(change, rows), len(rows))
    return list(map(change, rows))


@dataclass(frozen=True)
class PostSet:
    """Posts that were published together, such as one test set."""

    title: str
    layouts: tuple[Layout, ...]  # The set comes in any of these forms. The first is fetched.
    read: Callable[..., list[Post] | Stream[Post]]  # It takes the paths of a layout.
    # It returns the end of a sentence on how the posts differ from the published ones, or None.
    compare: Callable[[Any], str | None] = lambda _: None


@dataclass(frozen=True)
class Published:
    """What a published set holds, whichever way its files are saved."""

    rows: int
    fingerprint: str | None = None

    def __call__(self, posts: Sequence[Post]) -> str | None:
        if len(posts) != self.rows:
            return f"has {len(posts):,} posts here, where the published one has {self.rows:,}"
        if self.fingerprint is None:
            return None
        pairs = zip(self.fingerprint.split(), fingerprint(posts).split(), strict=True)
        changed = [f"{field}s" for field, (a, b) in zip(Post._fields, pairs, strict=True) if a != b]
        if not changed:
            return None
        return (
            f"has {self.rows:,} posts as published, but their {' and '.join(changed)} "
            "differ or are in another order"
        )


def fingerprint(posts: Sequence[Post]) -> str:
    """Returns three CRC-32 sums: of the ids, of the texts and of the labels."""
    fields = zip(*posts, strict=True)
    return " ".join(f"{zlib.crc32(chr(0).join(field).encode()):08x}" for field in fields)


def relabel(posts: Iterable[Post], labels: Mapping[str, str]) -> list[Post]:
    """Renames labels, and leaves out the posts whose label is not in `labels`."""
    return [Post(id_, text, labels[label]) for id_, text, label in posts if label in labels]


def read_by_id(
    path: Path, columns: Sequence[Column], *, header_optional: bool = False
) -> dict[str, list[Any]]:
    """Returns each row's other values by its first, which is an id that must not repeat."""
    rows = list(read_table(path, columns, header_optional=header_optional))
    if not rows:
        raise UserError(f"{path} has a header and no rows. Replace it with a whole copy.")
    by_id = {id_: values for id_, *values in rows}
    if len(by_id) < len(rows):
        [(id_, count)] = Counter(row[0] for row in rows).most_common(1)
        raise UserError(f"{path} has the id {id_!r} on {count} rows. Give each post its own id.")
    if TEXT in columns and not any(row[columns.index(TEXT)].strip() for row in rows):
        raise UserError(f"{path} has no text in any row. Replace it with a whole copy.")
    return by_id


def read_labelled(labels: tuple[str, ...], texts_path: Path, labels_path: Path) -> list[Post]:
    """Joins a file of ids and text with a file of ids and labels."""
    texts = read_by_id(texts_path, (ID, TEXT))
    label = label_column(("label", "abuse"), labels)
    found = read_by_id(labels_path, (ID, label), header_optional=True)
    posts = [Post(id_, text, *found[id_]) for id_, (text,) in texts.items() if id_ in found]
    if not posts:
        raise UserError(f"{texts_path} and {labels_path} share no id. Use files of one release.")
    return posts


def read_recovered(
    path: Path, columns: Sequence[Column], where_to_get_text: str, *, header_optional: bool = False
) -> Iterator[tuple[str, list[Any]]]:
    """Reads a corpus that is published as tweet ids, and whose text the user has recovered.

    The text is the first of `columns`. Yields the rows that have any, each with its number, which
    serves as its id: some copies have no tweet ids, and others repeat them.
    """
    has_rows = has_text = False
    try:
        for number, row in enumerate(read_table(path, columns, header_optional=header_optional), 1):
            has_rows = True
            if text := row[0].strip():
                # With no header, a column of ids would pass for the text.
                has_text = has_text or not text.isdigit()
                yield str(number), row
    except MissingColumnsError as error:
        if error.columns != (TEXT,):
            raise
        has_rows = True
    if not has_rows:
        raise UserError(f"{path} has a header and no rows. Replace it with a whole copy.")
    if not has_text:
        raise UnavailableError(
            f"{path} holds tweet ids and labels, but no text. {where_to_get_text} "
            "--task=demo needs no data files."
        )
