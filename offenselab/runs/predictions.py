"""The file that holds a run's answers on one set of posts."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from offenselab.evaluation.scoring import Scored
from offenselab_lite.files import staged
from offenselab_lite.labels import LabelScheme


def write_predictions(path: Path, scored: Scored) -> None:
    names = scored.labels.names

    def joined(chosen: Any) -> str:
        return ",".join(name for name, is_set in zip(names, chosen, strict=True) if is_set)

    unknown = [] if scored.known is None else [~scored.known]
    rows = zip(
        scored.ids, scored.truth, scored.decisions, scored.probabilities, *unknown, strict=True
    )
    with staged(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(
            [
                "id",
                "label",
                "prediction",
                *(f"p_{name}" for name in names),
                *["unknown"] * len(unknown),
            ]
        )
        for post, truth, decision, shares, *rest in rows:
            figures = (f"{share:.6g}" for share in shares)
            writer.writerow([post, joined(truth), joined(decision), *figures, *map(joined, rest)])


def read_predictions(path: Path, labels: LabelScheme, posts: int) -> Scored:
    def flags(cells: Iterable[str]) -> np.ndarray:
        chosen = (cell.split(",") if labels.multi_label else [cell] for cell in cells)
        return np.array([[name in names for name in labels.names] for names in chosen])

    with path.open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file, delimiter="\t")
    ids, truth, answers, *columns = zip(*rows, strict=True)
    known = ~flags(columns.pop()) if header[-1] == "unknown" else None
    probabilities = np.array(columns, dtype=float).T.reshape(posts, len(labels.names))
    return Scored(labels, list(ids), flags(truth), probabilities, flags(answers), known)
