"""The file that holds a run's answers on one set of posts."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from offenselab.escaping import for_spreadsheet
from offenselab.evaluation.scoring import Scored
from offenselab_lite.errors import UserError
from offenselab_lite.files import staged
from offenselab_lite.labels import LabelScheme

_SAFE_MARK = "\ufeff"  # Excel needs it too, to take the file for UTF-8.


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


def make_spreadsheet_safe(path: Path) -> None:
    """Puts an apostrophe before each formula, and before each apostrophe, so it can be undone."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file, delimiter="\t"))
    if not rows[0][0].startswith(_SAFE_MARK):
        safe = ([f"'{c}" if c.startswith("'") else for_spreadsheet(c) for c in row] for row in rows)
        with staged(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file, delimiter="\t", lineterminator="\n").writerows(safe)


def read_predictions(path: Path, labels: LabelScheme, posts: int = -1) -> Scored:
    """`posts` is how many it must hold, where that is known."""
    try:
        return _read(path, labels, posts)
    except (OSError, ValueError, csv.Error) as error:
        raise UserError(
            f"{path} is missing or damaged. Copy the run again, or score its model again."
        ) from error


def _read(path: Path, labels: LabelScheme, posts: int) -> Scored:
    def flags(cells: Iterable[str]) -> np.ndarray:
        chosen = (cell.split(",") if labels.multi_label else [cell] for cell in cells)
        return np.array([[name in names for name in labels.names] for names in chosen])

    with path.open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file, delimiter="\t")
    if header[0].startswith(_SAFE_MARK):
        rows = [[cell.removeprefix("'") for cell in row] for row in rows]
    ids, truth, answers, *columns = zip(*rows, strict=True)
    known = ~flags(columns.pop()) if header[-1] == "unknown" else None
    probabilities = np.array(columns, dtype=float).T.reshape(posts, len(labels.names))
    return Scored(labels, list(ids), flags(truth), probabilities, flags(answers), known)
