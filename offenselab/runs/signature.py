"""One line that says how a score was made, after sacreBLEU's signatures."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence

from offenselab.data.examples import Example
from offenselab.evaluation.intervals import RESAMPLES
from offenselab.runs.record import About
from offenselab_lite import __version__
from offenselab_lite.files import without_folders


def signature(
    test: str, posts: Sequence[Example], about: About, *, sampled: bool
) -> dict[str, str]:
    """Returns the fields for a score on `posts`. `sampled` says whether those are a sample."""
    members = f"({'+'.join(about.members)})" if about.members else ""
    changes = "".join(f",{flag}={value}" for flag, value in without_folders(about.changes).items())
    fields = {
        "test": posts_mark(test, posts),
        "posts": str(len(posts)) + "(sample)" * sampled,
        "model": about.model + members,
        "train": about.trained_on + "(sample)" * about.sampled,
        "recipe": about.recipe + changes,
        "prep": about.preprocessing,
        "seed": about.seed,
        "resamples": RESAMPLES,
        "version": __version__,
    }
    return {name: str(value) for name, value in fields.items() if value is not None}


def as_line(*signatures: Mapping[str, str]) -> str:
    """Writes a signature as text. Several are joined field by field, as in `seed:1;2;3`."""
    values: dict[str, dict[str, None]] = {}
    for fields in signatures:
        for name, value in fields.items():
            values.setdefault(name, {})[value] = None
    return "|".join(f"{name}:{';'.join(each)}" for name, each in values.items())


def posts_mark(test: str, posts: Iterable[Example]) -> str:
    """Returns the signature's first field, which is the same for scores on the same posts.

    It hashes the posts and not their files, so that samples, folds and relabellings differ.
    """
    digest = hashlib.sha256()
    for post in posts:
        digest.update(json.dumps(post).encode())
    return f"{test}@{digest.hexdigest()[:8]}"
