"""The file that holds a run's answers on one set of posts."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from offenselab.escaping import from_spreadsheet
from offenselab.evaluation.scoring import Scored
from offenselab.tabular.cells import Row
from offenselab.tabular.writing import Layout, open_writer
from offenselab_lite.errors import UserError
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
    columns = ["id", "label", "prediction", *(f"p_{name}" for name in names)]
    cells = (
        [post, joined(truth), joined(decision), *map("{:.6g}".format, shares), *map(joined, rest)]
        for post, truth, decision, shares, *rest in rows
    )
    _write_table(path, Layout("tsv", columns + ["unknown"] * len(unknown)), cells)


def rewrite_predictions(path: Path, *, spreadsheet_safe: bool) -> None:
    """Writes the same table again: for Excel, or else with the exact text."""
    columns, *rows = _read_table(path)
    layout = Layout(
        "tsv", columns, spreadsheet_safe=spreadsheet_safe, byte_order_mark=spreadsheet_safe
    )
    _write_table(path, layout, rows)


def _write_table(path: Path, layout: Layout, rows: Iterable[list[str]]) -> None:
    with staged(path) as scratch, scratch.open("wb") as file, open_writer(file, layout) as write:
        for number, cells in enumerate(rows, 2):
            write([Row(number, cells)])


def _read_table(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [list(map(from_spreadsheet, row)) for row in csv.reader(file, delimiter="\t")]


def read_predictions(path: Path, labels: LabelScheme, posts: int = -1) -> Scored:
    """Reads the answers back. `posts` is how many the file must hold, where that is known."""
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

    header, *rows = _read_table(path)
    ids, truth, answers, *columns = zip(*rows, strict=True)
    known = ~flags(columns.pop()) if header[-1] == "unknown" else None
    probabilities = np.array(columns, dtype=float).T.reshape(posts, len(labels.names))
    return Scored(labels, list(ids), flags(truth), probabilities, flags(answers), known)
