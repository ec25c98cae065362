"""Results as plain text."""

import re
from collections.abc import Sequence

from offenselab.evaluation.metrics import Metrics

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def table(rows: Sequence[Sequence[object]], indent: str = "  ", left: int = 1) -> str:
    """The first `left` columns to the left, and the others to the right."""
    cells = [[_cell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = (
        "  ".join([*map(str.ljust, row[:left], widths), *map(str.rjust, row[left:], widths[left:])])
        for row in cells
    )
    return "\n".join(indent + line.rstrip() for line in lines)


def results(task: str, metrics: Metrics) -> str:
    """The per-class table, the confusion matrix, and the thesis's figure where there is one."""
    per_class = metrics["per_class"]
    headings = {"f1": "F1", "roc_auc": "ROC AUC"}
    columns = [headings.get(column, column) for column in next(iter(per_class.values()))]
    rows = [[name, *figures.values()] for name, figures in per_class.items()]
    headline = f"  Macro-F1 {metrics['macro_f1']:.3f}"
    if interval := metrics.get("interval"):
        headline += f" (95% interval {interval[0]:.3f} to {interval[1]:.3f})"
    if published := metrics.get("published"):
        headline += f"; {published['source']} reports {published['macro_f1']:.3f}"
    others = f"  Weighted F1 {metrics['weighted_f1']:.3f}, accuracy {metrics['accuracy']:.3f}"
    if "roc_auc" in metrics:
        others += f", mean ROC AUC {_cell(metrics['roc_auc'])}"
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
    if "roc_auc" in metrics:
        rows = [[name, hit, miss, alarm, rest] for name, ((rest, alarm), (miss, hit)) in by_label]
        return table([["", "found", "missed", "false alarms", "rightly passed"], *rows])
    rows = [[name, *counts] for name, counts in by_label]
    return table([["true \\ predicted", *metrics["labels"]], *rows])


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, int):
        return f"{value:,}"
    # A label may hold a tab, which would push the columns apart.
    return "-" if value is None else _CONTROL.sub(lambda found: repr(found[0])[1:-1], str(value))
