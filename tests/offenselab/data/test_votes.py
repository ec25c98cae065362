import itertools

import pytest

from offenselab.data import load_task
from offenselab.data.corpora.davidson import with_votes


@pytest.mark.parametrize("task", ["davidson", "davidson+solid"])
def test_davidsons_training_posts_get_their_votes_and_no_others_do(invented, write, task):
    header = ("", "hate_speech", "offensive_language", "neither", "class", "tweet")
    write("davidson/labeled_data.csv", [header, *((n, 1, 3, 0, 1, f"dav {n}") for n in range(50))])
    data = load_task(task, invented)
    soft = with_votes(data, invented)
    assert [post.target for post in itertools.chain(soft.train, soft.dev)] == [
        (0.25, 0.75, 0) if post.text.startswith("dav") else post.target
        for post in itertools.chain(data.train, data.dev)
    ]
    assert soft.test == data.test


def test_a_copy_without_votes_keeps_its_labels(invented):
    data = load_task("davidson", invented)
    assert with_votes(data, invented) == data


@pytest.mark.real
def test_the_published_label_has_the_most_votes(real_data_dir):
    data = load_task("davidson", real_data_dir)
    pairs = list(zip(data.train, with_votes(data, real_data_dir).train, strict=True))
    assert all(soft.target[hard.target.index(1)] == max(soft.target) for hard, soft in pairs)
    assert sum(hard != soft for hard, soft in pairs) > len(pairs) / 5
