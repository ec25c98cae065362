"""Posts to judge an export by, where its run has too few."""

import random
from pathlib import Path

from offenselab.data import Example, load_task
from offenselab.data.examples import UNKNOWN
from offenselab.data.moderation.written import LANGUAGES
from offenselab_lite import manifests


def written_posts(model_dir: Path, count: int) -> list[Example]:
    """Unlabelled posts that ship with the package, in English and the model's other languages."""
    if count <= 0:
        return []
    with manifests.opened(model_dir) as manifest:
        spoken = {"en", *manifests.languages_of(manifest)}
        target = (UNKNOWN,) * len(manifests.labels_of(manifest).names)
    tasks = (load_task(f"written_{language}") for language in LANGUAGES if language in spoken)
    posts = [post._replace(target=target) for task in tasks for post in task.train]
    return random.Random(0).sample(posts, count)
