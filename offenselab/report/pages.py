"""The HTML page of a run, and of a comparison."""

import dataclasses
import itertools
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from offenselab.comparison.findings import Comparison, Score
from offenselab.evaluation.metrics import Metrics
from offenselab.evaluation.scoring import Scored
from offenselab.report.charts import Calibration, calibrate
from offenselab.report.rendering import write_page
from offenselab.runs.record import StageFacts
from offenselab.runs.saved import SavedRun
from offenselab_lite.files import without_folders

_SHOWN = 20


class Mistake(NamedTuple):
    id: str
    text: str
    labels: list[str]
    predictions: list[str]
    confidence: float


def surest_mistakes(scored: Scored, texts: Mapping[str, str]) -> list[Mistake]:
    """Returns the wrong answers, surest first. A multi-label post goes by its surest mistake."""
    decisions = scored.decisions
    wrong = (decisions != scored.truth) & scored.is_known
    if scored.labels.multi_label:
        confidence = (np.maximum(scored.probabilities, 1 - scored.probabilities) * wrong).max(1)
    else:
        confidence = (scored.probabilities * decisions).sum(axis=1)
    rows = np.flatnonzero(wrong.any(axis=1))
    return [
        Mistake(
            scored.ids[row],
            texts[scored.ids[row]],
            list(itertools.compress(scored.labels.names, scored.truth[row])),
            list(itertools.compress(scored.labels.names, decisions[row])),
            float(confidence[row]),
        )
        for row in rows[np.argsort(-confidence[rows], kind="stable")[:_SHOWN]]
    ]


@dataclasses.dataclass(frozen=True)
class _Test:
    name: str
    metrics: Metrics
    posts: int
    multi_label: bool
    is_sample: bool
    calibration: Calibration
    mistakes: list[Mistake] | None  # None without the posts.


def write_run_page(
    folder: Path,
    texts: Mapping[str, Mapping[str, str]],
    *,
    why_missing: Mapping[str, str] | None = None,
) -> Path:
    """Writes `report.html` into a finished run's folder.

    `texts` holds the posts, by test set and id. A test set that it lacks is shown without its
    mistakes, and with its sentence from `why_missing`.
    """
    run = SavedRun.read(folder)
    shown = without_folders(run.record.as_json())
    return write_page(
        "run.html",
        folder / "report.html",
        overwrite=True,
        about=shown["about"],
        run=shown,
        stages=shown.get("stages", []),
        history=_history(run.record.stages, run.metrics),
        tests=[_test(run, name, texts.get(name, {})) for name in run.metrics],
        why_missing=without_folders(dict(why_missing or {})),
        has_widget=_has_mapped_labels(run.metrics),
    )


def write_comparison_page(comparison: Comparison, path: Path, *, overwrite: bool = False) -> Path:
    scores = comparison.scores
    return write_page(
        "comparison.html",
        path,
        overwrite=overwrite,
        comparison=dataclasses.replace(comparison, skipped=without_folders(comparison.skipped)),
        by_test={test: _scores_on(test, comparison) for test in comparison.tests},
        matrices=[each for each in comparison.matrices if sum(map(len, each.cells)) > 1],
        span=(min(each.macro_f1 for each in scores), max(each.macro_f1 for each in scores)),
        has_widget=_has_mapped_labels(comparison.tests),
    )


def _test(run: SavedRun, name: str, texts: Mapping[str, str]) -> _Test:
    scored = run.predictions(name)
    multi_label = scored.labels.multi_label
    cells = scored.is_known if multi_label else slice(None)
    return _Test(
        name,
        run.metrics[name],
        len(scored.ids),
        multi_label,
        run.is_sample(name),
        calibrate(scored.truth[cells], scored.probabilities[cells], multi_label=multi_label),
        surest_mistakes(scored, texts) if all(id_ in texts for id_ in scored.ids) else None,
    )


def _history(
    stages: list[StageFacts], final: Mapping[str, Metrics]
) -> dict[str, list[tuple[int, str, float]]]:
    """Returns each stage's number, task and macro-F1, on the test sets that a source scored."""
    history: dict[str, list[tuple[int, str, float]]] = {}
    for number, stage in enumerate(stages, 1):
        is_last = number == len(stages)
        for test, metrics in (final if is_last else stage.metrics or {}).items():
            if test in history or not is_last:
                history.setdefault(test, []).append((number, stage.task, metrics["macro_f1"]))
    return history


def _scores_on(test: str, comparison: Comparison) -> dict[str, Score]:
    return {row.name: row.scores[test] for row in comparison.rows if test in row.scores}


def _has_mapped_labels(tests: Iterable[str]) -> bool:
    """Tells whether SOLID is scored, since only its classes are mapped from OLID's hierarchy."""
    return any("solid" in name.split("+") for name in tests)
