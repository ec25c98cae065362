"""Turns what a reader yields into a `Corpus` with the ready model's nine labels."""

import dataclasses
import functools
import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from core_tf.credit import Credit
from offenselab.data.corpus import ABUSE_LABELS, Corpus
from offenselab.data.examples import SPLITS, UNKNOWN
from offenselab.data.posts import Post, PostSet, Published, repeat_key
from offenselab.data.sources import Layout, on_github
from offenselab.data.splits import Split, Splits
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme

LABELS = LabelScheme((*ABUSE_LABELS, "self_harm", "spam"), multi_label=True)


class Judged(NamedTuple):
    """A post as a corpus's reader yields it, with the labels that its annotators judged."""

    split: str
    text: str
    known: Mapping[str, float]  # A label that is not here is unknown.


def moderation_corpus(
    name: str,
    description: str,
    credit: Credit,
    layouts: tuple[Layout, ...],
    read: Callable[..., Iterable[Judged]],
    *,
    published_posts: int | None = None,
    language: str = "en",
) -> Corpus:
    """Builds a corpus from a reader, which takes the paths of a layout.

    Give `published_posts` if copies of other sizes exist.
    """
    posts = PostSet(f"The corpus {name}", layouts, functools.partial(_read_posts, read))
    if published_posts:
        posts = dataclasses.replace(posts, compare=Published(published_posts))
    splits = Splits(*(Split((posts,), functools.partial(of_split, split)) for split in SPLITS))
    return Corpus.published(name, LABELS, description, splits, credit, language=language)


def _read_posts(read: Callable[..., Iterable[Judged]], *paths: Path) -> list[Post]:
    posts = [
        Post(f"{split}-{number}", text, tuple(known.get(n, UNKNOWN) for n in LABELS.names))
        for number, (split, text, known) in enumerate(read(*paths), 1)
        if known and text.strip()
    ]
    if not posts:
        raise UserError(f"{paths[0]} holds no labelled post. Replace it with a whole copy.")
    return posts


def of_split(split: str, posts: list[Post]) -> list[Post]:
    """Returns a split's posts. A held-out text is never trained on, even if it is repeated."""
    chosen = [post for post in posts if post.id.startswith(split)]
    return list(filter(not_held_out(posts, repeat_key), chosen)) if split == "train" else chosen


def not_held_out(posts: Iterable[Post], key: Callable[[str], str]) -> Callable[[Post], bool]:
    """Tells whether a post differs, by `key`, from every dev and test post among `posts`."""
    held_out = {key(post.text) for post in posts if not post.id.startswith("train")}
    is_free = functools.cache(lambda text: key(text) not in held_out)  # A mixture repeats posts.
    return lambda post: is_free(post.text)


def split_by_text(text: str, dev: float = 0.1, test: float = 0.1) -> str:
    """Chooses a split by a hash of the text, so repeats stay together and order plays no part."""
    place = zlib.crc32(repeat_key(text).encode()) / 2**32
    return "dev" if place < dev else "test" if place < dev + test else "train"


def hate(is_hateful: bool) -> dict[str, float]:
    """Returns what hate implies. A hateful post is toxic, and any other post may still be."""
    return {"identity_hate": 1.0, "toxic": 1.0} if is_hateful else {"identity_hate": 0.0}


def free_of(*labels: str) -> dict[str, float]:
    return dict.fromkeys(labels, 0.0)


def files_on_github(corpus: str, folder: str, checksums: Mapping[str, str]) -> tuple[Layout]:
    """Describes files in `owner/repository@commit:path`. They are saved without subfolders."""
    commit, _, path = folder.partition(":")
    files = (
        on_github(corpus, commit, str(PurePosixPath(path, name)), checksum)
        for name, checksum in checksums.items()
    )
    return (tuple(files),)
