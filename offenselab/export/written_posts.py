"""Picks written posts to judge an export by, where its run has too few posts of its own."""

import random
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from offenselab.data.examples import Example, unlabelled
from offenselab.data.loading import load_task
from offenselab.data.moderation.written import LANGUAGES
from offenselab_lite import manifests


def written_posts(model_dir: Path, count: int) -> list[Example]:
    """Samples the written posts, without labels, in English and the model's other languages."""
    if count <= 0:
        return []
    with manifests.opened(model_dir) as manifest:
        spoken = {"en", *manifests.languages_of(manifest)}
        label_count = len(manifests.labels_of(manifest).names)
    return unlabelled(random.Random(0).sample(list(_posts_in(spoken, "train")), count), label_count)


def held_out_posts(manifest: Mapping[str, Any]) -> Iterator[str]:
    """Yields the written dev posts in a model's languages, since few logs have enough flags."""
    return (post.text for post in _posts_in(manifests.languages_of(manifest), "dev"))


def _posts_in(languages: Collection[str], split: str) -> Iterator[Example]:
    for language in LANGUAGES:
        if language in languages:
            yield from load_task(f"written_{language}").splits[split]
