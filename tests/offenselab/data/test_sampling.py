import tracemalloc
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offenselab.data.examples import Example
from offenselab.data.posts import Stream
from offenselab.data.sampling import sample
from offenselab_lite.errors import UserError


def examples_with(targets):
    return [Example(str(n), "", tuple(map(float, target))) for n, target in enumerate(targets)]


def classes(examples):
    return {index for e in examples for index, value in enumerate(e.target) if value}


ONE_HOT = st.lists(st.sampled_from([(1, 0, 0), (0, 1, 0), (0, 0, 1)]), max_size=40)
MULTI_LABEL = st.lists(st.tuples(*[st.booleans()] * 4), max_size=40)


@given(ONE_HOT | MULTI_LABEL, st.integers(0, 45), st.integers(0, 99))
def test_exact_size_in_order_with_every_class(targets, size, seed):
    examples = examples_with(targets)
    chosen = sample(examples, size, seed)
    assert len(list(chosen)) == min(size, len(examples))
    assert list(chosen) == [example for example in examples if example in chosen]
    assert list(chosen) == list(sample(iter(examples), size, seed))
    if size >= len(classes(examples)):
        assert classes(chosen) == classes(examples)


@pytest.mark.parametrize(("size", "expected"), [(100, [90, 9, 1]), (10, [8, 1, 1]), (2, [1, 1])])
def test_proportions(size, expected):
    examples = examples_with([(1, 0, 0)] * 900 + [(0, 1, 0)] * 90 + [(0, 0, 1)] * 10)
    assert list(Counter(e.target for e in sample(examples, size, 0)).values()) == expected


def test_every_example_is_as_likely():
    examples = examples_with([(1,)] * 10)
    drawn = Counter(e.id for seed in range(2000) for e in sample(examples, 3, seed))
    assert [drawn[e.id] / 2000 for e in examples] == pytest.approx([0.3] * 10, abs=0.04)


def test_only_the_sample_is_held():
    stream = Stream(lambda: (Example(str(n), "", (1.0,)) for n in range(20_000)), 20_000)
    tracemalloc.start()
    sample(stream, 10, 0)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50_000


def test_a_negative_size():
    with pytest.raises(UserError, match="-1"):
        sample([], -1, 0)
