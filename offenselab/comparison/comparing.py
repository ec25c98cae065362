"""From runs' folders to a `Comparison`."""

import re
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path

from offenselab.comparison import paired
from offenselab.comparison.findings import Comparison, GroupResult, Matrix, Score
from offenselab.comparison.grouping import (
    Group,
    group_runs,
    name_groups,
    name_training,
    tell_tests_apart,
)
from offenselab.recipes.published import Published
from offenselab.runs.saved import SavedRun, find_runs

_NUMBER = re.compile(r"(\d+(?:,\d{3})*)")


def compare(
    paths: Iterable[Path], *, bootstrap: bool = False, t_test: Sequence[str] | None = None
) -> Comparison:
    """Compares the runs in `paths`, which are runs' folders or folders of them.

    `bootstrap` tests two runs, or two rows of seeds, and `t_test` two models across datasets.
    """
    runs, skipped = find_runs(paths)
    runs = tell_tests_apart(runs)
    groups = group_runs(runs)
    names, shared = name_groups(groups)
    rows = [_row(name, group) for name, group in zip(names, groups, strict=True)]
    models = dict.fromkeys(row.model for row in rows)
    return Comparison(
        shared,
        rows,
        _tests(rows),
        [_matrix([group for group in groups if group.about.model == name]) for name in models],
        skipped,
        paired.bootstraps(runs, rows) if bootstrap else [],
        paired.t_tests(t_test, runs, rows) if t_test else [],
    )


def _row(name: str, group: Group) -> GroupResult:
    tests = dict.fromkeys(test for run in group.runs for test in run.metrics)
    return GroupResult(
        name,
        group.about.model,
        group.about.task,
        group.about.trained_on,
        [run.path for run in group.runs],
        {test: _score([run for run in group.runs if test in run.metrics], test) for test in tests},
    )


def _score(runs: Sequence[SavedRun], test: str) -> Score:
    results = [run.metrics[test] for run in runs]
    first, is_mean = results[0], len(results) > 1
    figures = [metrics["macro_f1"] for metrics in results]
    return Score(
        macro_f1=statistics.fmean(figures),
        interval=tuple(first["interval"]) if "interval" in first and not is_mean else None,
        deviation=statistics.stdev(figures) if is_mean else None,
        runs=len(results),
        per_class={
            label: statistics.fmean(metrics["per_class"][label]["f1"] for metrics in results)
            for label in first["per_class"]
        },
        published=Published(**first["published"]) if "published" in first else None,
        notes=_merge_notes([metrics["notes"] for metrics in results]),
        signatures=[metrics["signature"] for metrics in results if "signature" in metrics],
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


def _tests(rows: Sequence[GroupResult]) -> list[str]:
    """Orders the test sets like the training tasks, so that in-domain scores form a diagonal."""
    tests = dict.fromkeys(test for row in rows for test in row.scores)
    return list(dict.fromkeys([*(row.task for row in rows if row.task in tests), *tests]))


def _matrix(groups: Sequence[Group]) -> Matrix:
    rows = [_row(name, group) for name, group in zip(name_training(groups), groups, strict=True)]
    rows.sort(key=lambda row: row.trained_on not in row.scores)  # Merges and transfers last.
    tests = _tests(rows)
    cells = [[row.scores.get(test) for test in tests] for row in rows]
    return Matrix(rows[0].model, [row.name for row in rows], tests, cells)
