"""The corpora and splits that a model names in its manifest, and the posts that they stand for."""

import functools
from pathlib import Path

import numpy as np

from offenselab.data.corpora import toxcom
from offenselab.data.examples import SPLITS
from offenselab.data.moderation.readers import jigsaw_split
from offenselab.data.moderation.table import CORPORA
from offenselab.data.moderation.weights import WEIGHTS
from offenselab.data.posts import Post, PostSet, wording_hashes
from offenselab.data.sources import on_disk
from offenselab_lite.files import version_of

Corpora = dict[str, list[str]]  # It maps a corpus's name to the splits that were learnt.


def ready_model_entry() -> dict[str, Corpora]:
    """Returns the manifest's entry that says which corpora the task `moderation` teaches."""
    return {"learnt_from": {name: ["train"] for name in WEIGHTS}}


def hashes(corpora: Corpora, data_dir: Path | None) -> np.ndarray:
    """Hashes the training posts of those corpora that are on disk. Nothing is downloaded.

    Posts that any of the corpora holds out are left out, as they are in the mixture.
    """
    learnt, held_out = [np.zeros(0, np.uint64)], [np.zeros(0, np.uint64)]
    for name in corpora.keys() & CORPORA.keys():
        for split, wordings in _by_split(name, data_dir).items():
            (learnt if split in corpora[name] else held_out).append(wordings)
    return np.setdiff1d(np.concatenate(learnt), np.concatenate(held_out))


def _by_split(name: str, data_dir: Path | None) -> dict[str, np.ndarray]:
    # The task toxcom reads jigsaw2018's training file, from a folder of its own.
    copies = (CORPORA[name].posts, *([toxcom.CORPUS.posts] if name == "jigsaw2018" else []))
    for posts in copies:
        if paths := on_disk(posts.layouts, data_dir):
            return _read(posts, posts is not copies[0], paths, tuple(map(version_of, paths)))
    return {}


@functools.lru_cache(maxsize=len(CORPORA))
def _read(
    posts: PostSet, is_toxcom: bool, paths: tuple[Path, ...], _versions: object
) -> dict[str, np.ndarray]:
    def split_of(post: Post) -> str:
        return jigsaw_split(post.text) if is_toxcom else post.id.partition("-")[0]

    rows = [(split_of(post), post.text) for post in posts.read(*paths)]
    return {split: wording_hashes(text for its, text in rows if its == split) for split in SPLITS}
