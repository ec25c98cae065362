"""The mixture on real data. Its public dev and test posts stay the same, so that scores compare.

After a change that is meant, write the checksums again: python -m tests.stored.test_mixture
"""

import collections
import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from offenselab.data import load_task
from offenselab.data.moderation.corpus import LABELS
from offenselab.data.moderation.table import CORPORA
from offenselab.data.moderation.written import LANGUAGES
from offenselab.data.posts import repeat_key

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


def described(mixture):
    return {"dev": checksums(mixture.dev), "test": checksums(mixture.test)}


def known(post):
    return [name for name, share in zip(LABELS.names, post.target, strict=True) if share >= 0]


@pytest.fixture(scope="module")
def data(real_data_dir):
    return load_task("moderation", real_data_dir)


@pytest.mark.real
def test_the_public_posts_of_dev_and_test_are_the_stored_ones(data):
    assert described(data) == json.loads(STORED.read_text())


@pytest.mark.real
def test_it_leaks_no_held_out_post_and_has_its_sizes_and_shares(data, real_data_dir):
    held_out = {repeat_key(post.text) for post in (*data.dev, *data.test)}
    assert held_out.isdisjoint(repeat_key(post.text) for post in data.train)
    tests = {name: [p for p in data.test if p.id.startswith(f"{name}:")] for name in CORPORA}
    sizes = {"jigsaw2018": 3306, "civil_comments": 1000, "dynahate": 4115, "hatemoji": 593}
    assert {name: len(tests[name]) for name in sizes} == sizes
    assert {label for post in tests["jigsaw2018"] for label in known(post)} == set(LABELS.names[:6])
    assert np.isfinite([post.target[:7] for post in tests["civil_comments"]]).all()
    assert len(CORPORA["sbic"].posts.read(*sorted((real_data_dir / "sbic").iterdir()))) == 5228

    is_flagged = (np.array([post.target for post in data.dev]) >= 0.5).any(axis=1)
    assert 0.17 < is_flagged.mean() < 0.23
    corpora = [CORPORA.get(post.id.partition(":")[0]) for post in data.train]
    languages = np.array([corpus.language if corpus else "en" for corpus in corpora])
    targets = np.array([post.target for post in data.train])
    for language in LANGUAGES:
        abuse = targets[languages == language, :7]
        has_abuse = (abuse[~np.isnan(abuse).all(axis=1)] >= 0.5).any(axis=1)
        assert 0.25 < has_abuse.mean() < 0.45, language


if __name__ == "__main__":
    STORED.write_text(json.dumps(described(load_task("moderation")), indent=1) + "\n")
