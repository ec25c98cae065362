"""Results as plain text."""

from offenselab.evaluation.figures import Metrics
from offenselab.plain_tables import cell, table


def results(task: str, metrics: Metrics) -> str:
    """The per-class table, the confusion matrix, and the thesis's figure where there is one."""
    metrics = Metrics(metrics)
    per_class = metrics["per_class"]
    headings = {"f1": "F1", "roc_auc": "ROC AUC", "average_precision": "average precision"}
    columns = [headings.get(column, column) for column in next(iter(per_class.values()))]
    rows = [[name, *figures.values()] for name, figures in per_class.items()]
    headline = f"  {metrics}"
    if published := metrics.get("published"):
        headline += f"; {published['source']} reports {published['macro_f1']:.3f}"
    others = f"  Weighted F1 {metrics['weighted_f1']:.3f}, accuracy {metrics['accuracy']:.3f}"
    if metrics.multi_label:
        others += f", mean ROC AUC {cell(metrics['roc_auc'])}"
    summary = [headline, others]
    if alone := metrics.get("network_alone"):
        summary.append(f"  The network alone, without the SVM: macro-F1 {alone['macro_f1']:.3f}")
    summary += [f"  Note: {note}" for note in metrics["notes"]]
    if "signature" in metrics:
        summary.append(f"  Signature: {metrics['signature']}")
    parts = [f"Test set of {task}", table([["", *columns], *rows]), _confusion(metrics)]
    return "\n\n".join([*parts, "\n".join(summary)])


def _confusion(metrics: Metrics) -> str:
    by_label = list(zip(metrics["labels"], metrics["confusion"], strict=True))
    if metrics.multi_label:
        rows = [
            [name, hit, miss, alarm, rest]
            for name, ((rest, alarm), (miss, hit)) in by_label
            if name in metrics["per_class"]
        ]
        return table([["", "found", "missed", "false alarms", "rightly passed"], *rows])
    rows = [[name, *counts] for name, counts in by_label]
    return table([["true \\ predicted", *metrics["labels"]], *rows])
