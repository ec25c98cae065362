import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from offenselab.evaluation.scoring import Scored
from offenselab_lite.labels import LabelScheme

THREE = LabelScheme(("a", "b", "c"))
MULTI = LabelScheme(("a", "b", "c"), multi_label=True)


def measure(truth, probabilities, labels):
    return Scored(labels, list(map(str, range(len(truth)))), truth, probabilities).measured()


def assert_matches_scikit_learn(metrics, true, predicted):
    options = {"labels": [0, 1, 2], "zero_division": 0}
    columns = sk.precision_recall_fscore_support(true, predicted, average=None, **options)
    for name, expected in zip(["precision", "recall", "f1", "support"], columns, strict=True):
        assert [row[name] for row in metrics["per_class"].values()] == pytest.approx(expected)
    present = np.flatnonzero(columns[-1])  # A label that no post has is left out.
    for average in ("macro", "weighted"):
        expected = sk.f1_score(true, predicted, average=average, labels=present)
        assert metrics[f"{average}_f1"] == pytest.approx(expected)
    assert metrics["accuracy"] == pytest.approx(sk.accuracy_score(true, predicted))


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1, max_size=30))
def test_single_label_metrics_equal_scikit_learns(pairs):
    true, predicted = np.array(pairs).T
    metrics = measure(np.eye(3, dtype=bool)[true], np.eye(3)[predicted] * 0.7 + 0.1, THREE)
    assert_matches_scikit_learn(metrics, true, predicted)
    assert metrics["confusion"] == sk.confusion_matrix(true, predicted, labels=[0, 1, 2]).tolist()


def test_multi_label_metrics_equal_scikit_learns():
    random = np.random.default_rng(0)
    truth = random.random((80, 3)) < [0.5, 0.2, 0]
    probabilities = 0.3 * truth + 0.7 * random.random((80, 3))
    metrics = measure(truth, probabilities, MULTI)
    assert_matches_scikit_learn(metrics, truth, probabilities > 0.5)
    assert (
        metrics["confusion"] == sk.multilabel_confusion_matrix(truth, probabilities > 0.5).tolist()
    )
    assert metrics["roc_auc"] == pytest.approx(sk.roc_auc_score(truth[:, :2], probabilities[:, :2]))
    assert metrics["per_class"]["c"]["roc_auc"] is None
