import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from offenselab.data.own.splitting import MOST_HELD_OUT, TRAIN, split_off

POSTS = st.lists(st.tuples(st.integers(0, 60), st.integers(0, 3)), min_size=1, max_size=150)


def split(posts, parts=2):
    keys, labels = np.array(posts).T
    return split_off(keys.astype(np.uint64), labels, parts)


@given(POSTS)
def test_repeats_stay_together_and_every_label_is_trained_on(posts):
    parts = split(posts)
    assert len({(key, part) for (key, _), part in zip(posts, parts, strict=True)}) == len(
        dict(posts)
    )
    trained = {label for (_, label), part in zip(posts, parts, strict=True) if part == TRAIN}
    assert trained == {label for _, label in posts}


@given(POSTS, st.randoms())
def test_the_order_of_the_rows_plays_no_part(posts, random):
    order = random.sample(range(len(posts)), len(posts))
    assert split([posts[n] for n in order]).tolist() == split(posts)[order].tolist()


@given(st.lists(st.integers(3, 200), min_size=1, max_size=5))
def test_each_part_has_its_share_of_every_label(counts):
    labels = np.repeat(range(len(counts)), counts)
    posts = list(enumerate(labels))
    parts = split(posts)
    for part in (1, 2):
        held = np.bincount(labels[parts == part], minlength=len(counts))
        assert held.min() >= 1
        assert np.abs(held - 0.15 * np.array(counts)).max() < 1
    assert (split(posts, parts=1) == 1).tolist() == (parts == 1).tolist()


def test_a_flood_of_one_post_is_not_held_out():
    parts = split([(0, 0)] * 500 + [(key, 0) for key in range(1, 501)])
    assert np.bincount(parts).tolist() == [700, 150, 150]
    assert set(parts[:500]) == {TRAIN}


def test_a_huge_file_holds_out_no_more_than_it_needs():
    parts = split_off(np.arange(200_000), np.arange(200_000) % 2, 2)
    assert np.bincount(parts)[1:].tolist() == [MOST_HELD_OUT] * 2
