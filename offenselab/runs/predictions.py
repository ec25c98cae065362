"""The file that holds a run's answers on one set of posts."""

import csv
from pathlib import Path
from typing import Any

from offenselab.evaluation.scoring import Scored
from offenselab_lite.files import staged


def write_predictions(path: Path, scored: Scored) -> None:
    names = scored.labels.names

    def joined(chosen: Any) -> str:
        return ",".join(name for name, is_set in zip(names, chosen, strict=True) if is_set)

    rows = zip(scored.ids, scored.truth, scored.decisions, scored.probabilities, strict=True)
    with staged(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(["id", "label", "prediction", *(f"p_{name}" for name in names)])
        for post, truth, decision, shares in rows:
            writer.writerow([post, joined(truth), joined(decision), *(f"{p:.6g}" for p in shares)])
