import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.calibration import calibration_curve

from offenselab.evaluation.scoring import Scored
from offenselab.report import charts
from offenselab.report.charts import calibrate
from offenselab.report.pages import surest_mistakes
from offenselab_lite.labels import LabelScheme


@pytest.mark.parametrize("multi_label", [False, True])
def test_the_reliability_diagram_is_scikit_learns(multi_label):
    random = np.random.default_rng(0)
    probabilities = random.dirichlet(np.ones(3), 500)
    probabilities[:2] = [[1, 0, 0], [0.5, 0.3, 0.2]]  # On the edges of bins.
    classes = random.integers(3, size=500)
    truth = np.eye(3, dtype=bool)[classes]
    outcomes, claims = probabilities.argmax(axis=1) == classes, probabilities.max(axis=1)
    if multi_label:
        outcomes, claims = truth.ravel(), probabilities.ravel()
    frequencies, confidences = calibration_curve(outcomes, claims, n_bins=10, strategy="uniform")

    labels = LabelScheme(("x", "y", "z"), multi_label=multi_label)
    bins = calibrate(Scored(labels, [], truth, probabilities)).bins

    assert [each.frequency for each in bins] == pytest.approx(frequencies)
    assert [each.confidence for each in bins] == pytest.approx(confidences)


def test_the_calibration_error_weighs_each_bin_by_its_posts():
    probabilities = np.array([[0.95, 0.05]] * 3 + [[0.45, 0.55]])
    truth = np.array([[1, 0], [1, 0], [0, 1], [0, 1]], dtype=bool)
    error = calibrate(Scored(LabelScheme(("x", "y")), [], truth, probabilities)).expected_error
    assert error == pytest.approx(0.75 * (0.95 - 2 / 3) + 0.25 * (1 - 0.55))


@pytest.mark.parametrize(
    ("multi_label", "probabilities", "expected"),
    [
        (False, [[0.4, 0.6], [0.99, 0.01], [0.1, 0.9]], {"c": 0.9, "a": 0.6}),
        (True, [[0.99, 0.6], [0.9, 0.1], [0.2, 0.01]], {"c": 0.8, "a": 0.6}),
    ],
)
def test_mistakes_are_wrong_answers_surest_first(multi_label, probabilities, expected):
    labels, truth = LabelScheme(("x", "y"), multi_label=multi_label), np.array([[True, False]] * 3)
    scored = Scored(labels, list("abc"), truth, np.array(probabilities))
    found = surest_mistakes(scored, {"a": "A", "b": "B", "c": "C"})
    assert [(each.id, each.confidence) for each in found] == list(expected.items())
    assert [each.text for each in found] == ["C", "A"]


@given(st.lists(st.tuples(st.integers(1, 10**7), st.floats(0, 1e6)), min_size=1))
def test_a_curve_stays_inside_its_axes(points):
    plot = charts.curve(points)
    assert all(0 <= x <= 100 and 0 <= y <= 100 for x, y in plot.marks)
    assert all(2 <= len(axis.ticks) <= 8 for axis in (plot.x, plot.y))
