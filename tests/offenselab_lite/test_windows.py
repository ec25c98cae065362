import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offenselab_lite import windows
from offenselab_lite.labels import LabelScheme


@given(st.integers(0, 500), st.integers(1, 130))
def test_windows_cover_the_post_and_are_all_full(length, size):
    ids = list(range(length))
    parts = windows.cut(ids, size, "windows")
    assert {token for part in parts for token in part} == set(ids)
    assert {len(part) for part in parts} == {min(size, length)}
    assert windows.cut(ids, size, "truncate") == [ids[:size]]


def test_the_least_harmless_window_speaks_for_the_post_or_else_the_mean():
    scores = np.array([[0.1, 0.1, 0.8], [0.3, 0.6, 0.1], [0.5, 0.2, 0.3]])
    names = ("hateful", "offensive", "neither")
    np.testing.assert_array_equal(windows.combine(scores, LabelScheme(names, "neither")), scores[1])
    np.testing.assert_allclose(windows.combine(scores, LabelScheme(names)), [0.3, 0.3, 0.4])


def test_each_label_gets_its_own_worst_window():
    labels = LabelScheme(("a", "b"), multi_label=True)
    scores = np.array([[0.9, 0.1], [0.2, 0.5]])
    np.testing.assert_allclose(windows.worst(scores, labels, spans=1), [0.9, 0.5])
    np.testing.assert_allclose(windows.worst(scores, labels, spans=3), [0.75, 0.25])


def test_each_row_may_have_its_own_spans():
    scores = np.array([[0.9, 0.1], [0.6, 0.4]])
    independent = LabelScheme(("a", "b"), multi_label=True)
    np.testing.assert_allclose(windows.worst(scores, independent, [9, 1]), [0.6, 0.4])
    classes = LabelScheme(("rude", "fine"), "fine")
    np.testing.assert_allclose(windows.worst(scores, classes, [9, 1]), [0.6, 0.4])
    np.testing.assert_allclose(windows.worst(scores, classes, [3, 1]), [0.75, 0.25])


@pytest.mark.parametrize("count", [3, 9, 39])
def test_more_harmless_windows_bring_no_more_false_alarms(count):
    labels = LabelScheme(("rude", "fine"), "fine")
    rude = 1 / (1 + np.exp(-np.random.default_rng(0).normal(-3, 1.5, (4000, count))))
    posts = np.stack([rude, 1 - rude], axis=2)
    alarms = np.mean([windows.worst(post, labels, (count + 1) / 2)[0] > 0.5 for post in posts])
    assert alarms <= np.mean(rude > 0.5)


def test_padding_that_repeats_itself_adds_no_spans():
    assert windows.spans_in(range(300), 100) == 3
    assert windows.spans_in([*range(200), *list(range(1000, 1098)) * 50], 100) == 3


def test_without_a_harmless_label_no_label_drowns_in_a_long_post():
    scores = np.array([[0.9, 0.05, 0.05]] + [[0.05, 0.05, 0.9]] * 50)
    found = windows.worst(scores, LabelScheme(("0", "1", "2")), spans=25)
    np.testing.assert_allclose(found, np.array([0.9, 0.05, 0.9]) / 1.85)
