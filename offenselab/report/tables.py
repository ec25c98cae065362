"""Lays a comparison out as a table: rounded and footnoted for people, or exact for CSV."""

from collections.abc import Sequence
from typing import Any

from offenselab.comparison.comparing import Comparison
from offenselab.comparison.paired import PairedBootstrap, TTest
from offenselab.comparison.scores import Score
from offenselab.evaluation.intervals import RESAMPLES
from offenselab.report.formats import FORMATS, Marks, Table
from offenselab_lite.errors import UserError

Cells = dict[str, Any]  # A row maps headings to cells. Its "notes" are a list of sentences.

_MEANS = "± is the standard deviation over runs that differ only in seed or fold."


def render(
    comparison: Comparison, form: str, *, matrix: bool = False, per_class: bool = False
) -> str:
    """Shows the comparison's significance tests if it has any, or else its matrix or scores."""
    exact = form == "csv"
    if comparison.bootstraps:
        shown = [result for result in comparison.bootstraps if per_class or result.label is None]
        table = _bootstrap_table(shown, comparison, exact)
    elif comparison.t_tests:
        table = _t_test_table(comparison.t_tests[: None if per_class else 1], exact)
    elif matrix and per_class:
        raise UserError("A matrix holds macro-F1 alone. Leave out --matrix or --per_class.")
    elif matrix:
        table = _matrix_table(comparison, exact)
    else:
        table = _score_table(comparison, per_class, exact)
    return FORMATS[form](table)


def _score_table(comparison: Comparison, per_class: bool, exact: bool) -> Table:
    records = []
    for test in comparison.tests:  # This keeps the figures of one test set together.
        for row in comparison.rows:
            if test not in row.scores:
                continue
            score = row.scores[test]
            classes = score.per_class.items() if per_class else ()
            record: Cells = {"run": row.name, "test": test, "notes": score.notes}
            if exact:
                record |= {"model": row.about.model, "trained_on": row.about.trained_on}
                record |= _exact(score)
                record |= {f"f1_{label}": f1 for label, f1 in classes}
            else:
                record |= _rounded(score)
                record |= {_measure(label): f"{f1:.3f}" for label, f1 in classes}
            records.append(record)
    title = f"Macro-F1: {comparison.shared}" if comparison.shared else "Macro-F1"
    return _table(title, records, _legend(comparison), exact, _signatures(comparison))


def _signatures(comparison: Comparison) -> list[str]:
    scores = (row.scores.get(test) for test in comparison.tests for row in comparison.rows)
    return [score.joint_signature for score in scores if score and score.joint_signature]


def _rounded(score: Score) -> Cells:
    published = score.published
    return {
        "macro-F1": _figure(score),
        "95% interval": score.interval and "{:.3f} to {:.3f}".format(*score.interval),
        "runs": score.runs if score.runs > 1 else None,
        "published": published and f"{published.macro_f1:.3f}, {published.source}",
    }


def _exact(score: Score) -> Cells:
    low, high = score.interval or (None, None)
    published, source = score.published or (None, None)
    return {
        "macro_f1": score.macro_f1,
        "low": low,
        "high": high,
        "runs": score.runs,
        "deviation": score.deviation,
        "published": published,
        "published_by": source,
        "signature": "; ".join(score.signatures),
    }


def _matrix_table(comparison: Comparison, exact: bool) -> Table:
    marks = Marks()

    def cell(score: Score | None) -> object:
        if score is None or exact:
            return score and score.macro_f1
        published = f" [{score.published.macro_f1:.3f}]" if score.published else ""
        return _figure(score) + published + (f" ({marks(score.notes)})" if score.notes else "")

    rows = []
    for matrix in comparison.matrices:
        for group in matrix.rows:
            scores = {test: group.scores.get(test) for test in matrix.tests}
            row: Cells = {
                "model": matrix.shared,
                "trained_on" if exact else "trained on": group.name,
            }
            row |= {test: cell(score) for test, score in scores.items()}
            if exact:
                notes = (note for score in scores.values() if score for note in score.notes)
                row["notes"] = list(dict.fromkeys(notes))
            rows.append(row)
    sources = dict.fromkeys(s.published.source for s in comparison.scores if s.published)
    legend = [f"In square brackets: the figure of {' or '.join(sources)}."] if sources else []
    below = [*_legend(comparison), *legend, *marks.footnotes]
    return _table(
        "Macro-F1, with a column for each test set", rows, below, exact, _signatures(comparison)
    )


def _bootstrap_table(
    results: Sequence[PairedBootstrap], comparison: Comparison, exact: bool
) -> Table:
    rows = []
    for result in results:
        scores = (row.scores[result.test] for row in comparison.rows)
        notes = list(dict.fromkeys(note for score in scores for note in score.notes))
        row: Cells = {"test": result.test, "measure": _measure(result.label), "notes": notes}
        if exact:
            row |= {"first": result.first, "second": result.second}
            figures = (*result.scores, result.difference, *result.interval, result.p_value)
            names = ("first_f1", "second_f1", "difference", "low", "high", "p")
            row |= dict(zip(names, figures, strict=True))
        else:
            row |= {
                "A": f"{result.scores[0]:.3f}",
                "B": f"{result.scores[1]:.3f}",
                "A - B": f"{result.difference:+.3f}",
                "95% interval": "{:+.3f} to {:+.3f}".format(*result.interval),
                "p": _p_value(result.p_value),
            }
        rows.append(row)
    title = f"Paired bootstrap of A ({results[0].first}) against B ({results[0].second})"
    has_seeds = any(max(result.seeds) > 1 for result in results)
    legend = [
        f"p is two-tailed, from {RESAMPLES:,} resamples of the test posts.",
        "The seeds are resampled too, but a few of them understate the luck of training."
        if has_seeds
        else "It leaves out the luck of training, which --seeds shows.",
    ]
    return _table(title, rows, legend, exact, _signatures(comparison))


def _t_test_table(results: Sequence[TTest], exact: bool) -> Table:
    rows = []
    for result in results:
        row: Cells = {"measure": _measure(result.label), "datasets": ", ".join(result.datasets)}
        row["notes"] = result.notes
        if exact:
            row |= {"first": result.first, "second": result.second}
            row |= {"difference": result.difference, "t": result.t, "p": result.p_value}
        else:
            row |= {
                "mean A - B": f"{result.difference:+.3f}",
                "t": "undefined" if result.t is None else f"{result.t:.3f}",
                "p": "undefined" if result.p_value is None else _p_value(result.p_value),
            }
        rows.append(row)
    title = f"Paired two-tailed t-test of A ({results[0].first}) against B ({results[0].second})"
    return _table(title, rows, [], exact)


def _table(
    title: str,
    records: Sequence[Cells],
    legend: list[str],
    exact: bool,
    signatures: Sequence[str] = (),
) -> Table:
    """Makes the table. An exact one keeps its empty columns, and others turn notes into letters."""
    marks = Marks()
    shown = " ".join if exact else marks
    records = [record | {"notes": shown(record.get("notes", ()))} for record in records]
    headings = [
        heading
        for heading in dict.fromkeys(heading for record in records for heading in record)
        if exact or any(record.get(heading) for record in records)
    ]
    headings.sort(key=lambda heading: heading in ("notes", "signature"))
    rows = [
        ["" if record.get(heading) is None else record[heading] for heading in headings]
        for record in records
    ]
    return Table(title, headings, rows, [*legend, *marks.footnotes], signatures)


def _legend(comparison: Comparison) -> list[str]:
    return [_MEANS] if any(score.runs > 1 for score in comparison.scores) else []


def _figure(score: Score) -> str:
    spread = "" if score.deviation is None else f" ± {score.deviation:.3f}"
    return f"{score.macro_f1:.3f}{spread}"


def _measure(label: str | None) -> str:
    return "macro-F1" if label is None else f"F1 {label}"


def _p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.4f}"
