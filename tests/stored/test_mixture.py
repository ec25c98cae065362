"""The mixture's dev and test posts from public corpora stay the same, so that scores compare.

After a change that is meant, write the checksums again: python -m tests.stored.test_mixture
"""

import collections
import hashlib
import json
from pathlib import Path

import pytest

from offenselab.data import load_task

STORED = Path(__file__).with_name("mixture.json")
_WRITTEN = ("written_", "everyday")  # These posts ship with offenselab, and may grow.


def checksums(posts):
    """For each public corpus, a checksum of its posts' ids, texts and targets, in their order."""
    by_corpus = collections.defaultdict(list)
    for post in posts:
        if not post.id.startswith(_WRITTEN):
            target = [f"{share:.4f}" for share in post.target]
            by_corpus[post.id.partition(":")[0]].append([post.id, post.text, target])
    return {
        corpus: f"{len(rows)} {hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:16]}"
        for corpus, rows in by_corpus.items()
    }


def describe_mixture():
    mixture = load_task("moderation")
    return {"dev": checksums(mixture.dev), "test": checksums(mixture.test)}


@pytest.mark.real
def test_the_public_posts_of_dev_and_test_are_the_stored_ones(real_data_dir):
    assert describe_mixture() == json.loads(STORED.read_text())


if __name__ == "__main__":
    STORED.write_text(json.dumps(describe_mixture(), indent=1) + "\n")
