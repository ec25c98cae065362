"""Precision, recall, F1 and confusion, in the layout of `metrics.json`."""

import numpy as np

from offenselab.data import LabelScheme
from offenselab.evaluation.figures import Metrics
from offenselab_lite.predictor import decide


def f1_by_label(truth: np.ndarray, decisions: np.ndarray) -> np.ndarray:
    """From boolean `[..., posts, labels]`. A label that nobody uses scores 0.

    Probabilities in place of `truth` give the F1 that they lead one to expect.
    """
    hits = (truth * decisions).sum(axis=-2)
    return 2 * hits / np.maximum(truth.sum(axis=-2) + decisions.sum(axis=-2), 1)


def judged_labels(truth: np.ndarray, known: np.ndarray | None) -> np.ndarray:
    """Boolean `[labels]`: those that macro-F1 is the mean of.

    A label that no post has can only score 0, however good the model. Such labels count only where
    there are no others.
    """
    is_known = np.ones(truth.shape, bool) if known is None else known
    is_present = (truth & is_known).any(axis=0)
    return is_present if is_present.any() else is_known.any(axis=0)


def where_known(
    known: np.ndarray | None, truth: np.ndarray, *answers: np.ndarray
) -> list[np.ndarray]:
    """Truth and decisions in the judged labels. A cell that is False in both is nothing to F1."""
    cells = True if known is None else known
    return [(each & cells)[:, judged_labels(truth, known)] for each in (truth, *answers)]


def macro_f1(
    truth: np.ndarray,
    probabilities: np.ndarray,
    labels: LabelScheme,
    known: np.ndarray | None = None,
) -> float:
    return float(f1_by_label(*where_known(known, truth, decide(probabilities, labels))).mean())


def measure(
    truth: np.ndarray,
    probabilities: np.ndarray,
    labels: LabelScheme,
    decisions: np.ndarray | None = None,
    known: np.ndarray | None = None,
) -> Metrics:
    """`truth` is boolean `[posts, labels]`, and counts only where `known` is, if that is given."""
    if decisions is None:
        decisions = decide(probabilities, labels)
    is_known = np.ones(truth.shape, bool) if known is None else known
    truth, decisions = truth & is_known, decisions & is_known
    hits, support = (truth & decisions).sum(axis=0), truth.sum(axis=0)
    f1 = f1_by_label(truth, decisions)
    columns = {
        "precision": hits / np.maximum(decisions.sum(axis=0), 1),
        "recall": hits / np.maximum(support, 1),
        "f1": f1,
        "support": support,
    }
    metrics = Metrics(
        macro_f1=float(f1[judged_labels(truth, known)].mean()),
        weighted_f1=float(f1 @ support / max(support.sum(), 1)),
        accuracy=float((truth == decisions).all(axis=1).mean()),
        labels=list(labels.names),
        confusion=(truth.T.astype(int) @ decisions).tolist(),
        per_class={
            labels.names[label]: {name: values[label].item() for name, values in columns.items()}
            for label in np.flatnonzero(is_known.any(axis=0))
        },
    )
    if labels.multi_label:
        _add_multi_label_figures(metrics, truth, decisions, probabilities, is_known)
    if known is not None:
        metrics["posts"] = len(truth)
    return metrics


def _add_multi_label_figures(
    metrics: Metrics,
    truth: np.ndarray,
    decisions: np.ndarray,
    probabilities: np.ndarray,
    known: np.ndarray,
) -> None:
    from sklearn.metrics import average_precision_score, roc_auc_score

    rankings = {"roc_auc": roc_auc_score, "average_precision": average_precision_score}
    metrics["confusion"] = []
    for label, name in enumerate(metrics.labels):
        has, given, shares = (a[known[:, label], label] for a in (truth, decisions, probabilities))
        metrics["confusion"].append(
            np.bincount(2 * has + given, minlength=4).reshape(2, 2).tolist()
        )
        for key, ranking in rankings.items() if len(has) else ():
            is_defined = has.any() and not has.all()
            metrics["per_class"][name][key] = float(ranking(has, shares)) if is_defined else None
    areas = [each.roc_auc for each in metrics.per_class.values() if each.roc_auc is not None]
    metrics["roc_auc"] = float(np.mean(areas)) if areas else None
