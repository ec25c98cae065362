"""The corpora and splits that a model names in its manifest, and the posts that they stand for."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from offenselab.data.corpora import toxcom
from offenselab.data.examples import SPLITS
from offenselab.data.moderation.readers import jigsaw_split
from offenselab.data.moderation.table import CORPORA
from offenselab.data.moderation.weights import WEIGHTS
from offenselab.data.posts import Post, PostSet, wording_hashes
from offenselab.data.sources import on_disk
from offenselab_lite.files import version_of
from offenselab_lite.manifests import READY_MODEL

Corpora = Mapping[str, Sequence[str]]  # It maps a corpus's name to the splits that were learnt.

MANIFEST_KEY = "learnt_from"

# The ready model with seven labels learnt these corpora, and its manifest does not name them.
_FIRST_CORPORA = (
    *("jigsaw2018", "dynahate", "civil_comments", "toxic_spans", "hatemoji"),
    *("measuring_hate_speech", "hatexplain", "cad", "edos", "convabuse", "sbic"),
    *("identity_sentences", "davidson_toxic"),
)


def ready_model_entry() -> dict[str, Corpora]:
    """Returns the manifest's entry that says which corpora the task `moderation` teaches."""
    return {MANIFEST_KEY: _training_splits(WEIGHTS)}


def named_in(manifest: Mapping[str, Any]) -> Corpora:
    """Returns the corpora that a model learnt. Without the entry, its stages tell them."""
    if MANIFEST_KEY in manifest:
        return manifest[MANIFEST_KEY]
    starts = [each["changes"].get("init_checkpoint") for each in manifest.get("origins", [])]
    starts.append(manifest.get("changes", {}).get("init_checkpoint"))
    parts = (part for task in manifest["tasks"] for part in task.split("+"))
    if READY_MODEL not in (*starts, *parts):
        return {}
    return _training_splits(
        WEIGHTS if "self_harm" in manifest["labels"]["names"] else _FIRST_CORPORA
    )


def hashes(corpora: Corpora, data_dir: Path | None) -> np.ndarray:
    """Hashes the training posts of those corpora that are on disk. Nothing is downloaded.

    Posts that any of the corpora holds out are left out, as they are in the mixture.
    """
    learnt, held_out = [np.zeros(0, np.uint64)], [np.zeros(0, np.uint64)]
    for name in corpora.keys() & CORPORA.keys():
        for split, wordings in _by_split(name, data_dir).items():
            (learnt if split in corpora[name] else held_out).append(wordings)
    return np.setdiff1d(np.concatenate(learnt), np.concatenate(held_out))


def _training_splits(names: Iterable[str]) -> Corpora:
    return {name: ["train"] for name in names}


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
