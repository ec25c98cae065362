"""Precision, recall, F1 and confusion, in the layout of `metrics.json`."""

from typing import Any

import numpy as np

from offenselab.data import LabelScheme
from offenselab_lite.predictor import decide

Metrics = dict[str, Any]


def f1_by_label(truth: np.ndarray, decisions: np.ndarray) -> np.ndarray:
    """From boolean `[..., posts, labels]`. A label that nobody uses scores 0.

    Probabilities in place of `truth` give the F1 that they lead one to expect.
    """
    hits = (truth * decisions).sum(axis=-2)
    return 2 * hits / np.maximum(truth.sum(axis=-2) + decisions.sum(axis=-2), 1)


def macro_f1_of(truth: np.ndarray, decisions: np.ndarray, known: np.ndarray | None) -> float:
    """A decision counts only where the truth is known, and a label only if that is anywhere."""
    if known is None:
        return float(f1_by_label(truth, decisions).mean())
    return float(f1_by_label(truth & known, decisions & known)[known.any(axis=0)].mean())


def macro_f1(truth: np.ndarray, probabilities: np.ndarray, labels: LabelScheme) -> float:
    return float(f1_by_label(truth, decide(probabilities, labels)).mean())


def measure(
    truth: np.ndarray,
    probabilities: np.ndarray,
    labels: LabelScheme,
    decisions: np.ndarray | None = None,
) -> Metrics:
    """`truth` is boolean `[posts, labels]`. Confusion rows are the true labels."""
    if decisions is None:
        decisions = decide(probabilities, labels)
    hits, support = (truth & decisions).sum(axis=0), truth.sum(axis=0)
    f1 = f1_by_label(truth, decisions)
    columns = {
        "precision": hits / np.maximum(decisions.sum(axis=0), 1),
        "recall": hits / np.maximum(support, 1),
        "f1": f1,
        "support": support,
    }
    metrics: Metrics = {
        "macro_f1": float(f1.mean()),
        "weighted_f1": float(f1 @ support / max(support.sum(), 1)),
        "accuracy": float((truth == decisions).all(axis=1).mean()),
        "labels": list(labels.names),
        "confusion": (truth.T.astype(int) @ decisions).tolist(),
        "per_class": {
            name: {column: values[label].item() for column, values in columns.items()}
            for label, name in enumerate(labels.names)
        },
    }
    if labels.multi_label:
        _add_multi_label_figures(metrics, truth, decisions, probabilities)
    return metrics


def _add_multi_label_figures(
    metrics: Metrics, truth: np.ndarray, decisions: np.ndarray, probabilities: np.ndarray
) -> None:
    """ROC AUC, and one matrix [[no, false alarm], [miss, hit]] a label."""
    from sklearn.metrics import confusion_matrix, roc_auc_score

    metrics["confusion"], areas = [], []
    for label, figures in enumerate(metrics["per_class"].values()):
        has_label = truth[:, label]
        matrix = confusion_matrix(has_label, decisions[:, label], labels=[False, True])
        metrics["confusion"].append(matrix.tolist())
        figures["roc_auc"] = None  # Undefined unless some posts have the label and some do not.
        if has_label.any() and not has_label.all():
            figures["roc_auc"] = float(roc_auc_score(has_label, probabilities[:, label]))
            areas.append(figures["roc_auc"])
    metrics["roc_auc"] = float(np.mean(areas)) if areas else None
