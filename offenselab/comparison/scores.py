"""Works out an experiment's score on one test set."""

import dataclasses
import re
import statistics
from collections.abc import Iterable, Sequence

from offenselab.recipes.published import Published
from offenselab.runs.saved import SavedRun
from offenselab.runs.signature import as_line

_NUMBER = re.compile(r"(\d+(?:,\d{3})*)")


@dataclasses.dataclass(frozen=True)
class Score:
    """Holds one run's result on one test set, or the mean over seeds or folds."""

    macro_f1: float
    interval: tuple[float, float] | None  # It covers 95%. A mean has a deviation instead.
    deviation: float | None  # This is the sample standard deviation over the runs.
    runs: int
    per_class: dict[str, float]  # It maps each label to its F1.
    published: Published | None
    notes: list[str]  # They name samples, and other departures from the published experiment.
    signatures: list[str]  # Each run has one.
    joint_signature: str  # It joins those field by field.
    marks: frozenset[str | None]  # Scores on the same posts have the same marks.
    is_sample: bool  # It is True if any run was trained or scored on a sample.


def score_of(runs: Sequence[SavedRun], test: str) -> Score:
    results = [run.metrics[test] for run in runs]
    first, is_mean = results[0], len(results) > 1
    figures = [metrics.macro_f1 for metrics in results]
    by_label: dict[str, list[float]] = {}  # A fold has no F1 for a label that it never knows.
    for metrics in results:
        for label, each in metrics["per_class"].items():
            by_label.setdefault(label, []).append(each["f1"])
    return Score(
        macro_f1=statistics.fmean(figures),
        interval=None if is_mean else first.interval,
        deviation=statistics.stdev(figures) if is_mean else None,
        runs=len(results),
        per_class={label: statistics.fmean(f1) for label, f1 in by_label.items()},
        published=Published(**first["published"]) if "published" in first else None,
        notes=_merge_notes([metrics["notes"] for metrics in results]),
        signatures=[metrics.signature for metrics in results if metrics.signature],
        joint_signature=as_line(*(run.scored_set(test).signature for run in runs)),
        marks=frozenset(run.scored_set(test).mark for run in runs),
        is_sample=any(run.is_sample(test) for run in runs),
    )


def _merge_notes(by_run: Iterable[Sequence[str]]) -> list[str]:
    """Joins the notes that differ only in numbers: "fold 1" and "fold 2" give "fold 1–2"."""
    alike: dict[tuple[object, ...], list[list[str]]] = {}
    for notes in by_run:
        split = [_NUMBER.split(note) for note in notes]
        for place, pieces in enumerate(split):
            earlier = sum(other[::2] == pieces[::2] for other in split[:place])
            alike.setdefault((earlier, *pieces[::2]), []).append(pieces)

    def span(pieces: Sequence[str]) -> str:
        low, *others = sorted(set(pieces), key=lambda number: (len(number), number))
        return f"{low}–{others[-1]}" if others else low

    return ["".join(map(span, zip(*notes, strict=True))) for notes in alike.values()]
