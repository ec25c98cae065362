from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from offenselab.data import load_task
from offenselab.data.examples import Example, TaskData
from offenselab.data.sampling import hold_out_fold
from offenselab_lite.labels import LabelScheme


@given(
    st.lists(st.tuples(st.sampled_from("abcdefgh"), st.booleans()), max_size=30), st.integers(2, 5)
)
def test_each_post_is_held_out_once_and_never_while_its_repeat_is_trained_on(rows, folds):
    posts = [Example(str(n), text, (bad, not bad)) for n, (text, bad) in enumerate(rows)]
    test = [Example("test", "a", (1, 0))]
    data = TaskData("toy", LabelScheme(("bad", "fine")), posts[5:], posts[:5], test, {})
    held_out = []
    for fold in range(folds):
        parts = hold_out_fold(data, fold, folds)
        rest = [*parts.train, *parts.dev]
        assert sorted([*rest, *parts.test]) == sorted(posts)
        assert not {post.text for post in rest} & {post.text for post in parts.test}
        held_out += parts.test
    assert sorted(held_out) == sorted(posts)


def test_folds_are_stratified():
    for fold in range(5):
        counts = Counter(post.target for post in hold_out_fold(load_task("demo"), fold, 5).test)
        assert sorted(counts.values()) == [24, 32, 40]
