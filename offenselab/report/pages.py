"""Writes the HTML page of a run or of a comparison, as one file that can load nothing else."""

import base64
import dataclasses
import functools
import hashlib
import re
from collections.abc import Iterable, Mapping
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
from markupsafe import Markup

from offenselab.comparison.comparing import Comparison
from offenselab.console import duration
from offenselab.evaluation.metrics import Metrics
from offenselab.evaluation.scoring import Scored
from offenselab.report import charts
from offenselab.runs.contents import REPORT_FILE
from offenselab.runs.record import StageFacts
from offenselab.runs.saved import SavedRun
from offenselab_lite import __version__
from offenselab_lite.files import open_output, without_folders

_SHOWN = 20
# This finds control characters but tabs and line ends, marks that reorder text, and surrogates.
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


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
            list(scored.labels.marked(scored.truth[row])),
            list(scored.labels.marked(decisions[row])),
            float(confidence[row]),
        )
        for row in rows[np.argsort(-confidence[rows], kind="stable")[:_SHOWN]]
    ]


@dataclasses.dataclass(frozen=True)
class _Test:
    name: str
    metrics: Metrics
    is_sample: bool
    calibration: charts.Calibration
    mistakes: list[Mistake] | None  # It is None if the posts' texts are not at hand.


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
    return _write_page(
        "run.html",
        folder / REPORT_FILE,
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
    figures, rows = [score.macro_f1 for score in comparison.scores], comparison.rows
    return _write_page(
        "comparison.html",
        path,
        overwrite=overwrite,
        comparison=dataclasses.replace(
            comparison, skipped=without_folders(list(comparison.skipped))
        ),
        by_test={
            test: {row.name: row.scores[test] for row in rows if test in row.scores}
            for test in comparison.tests
        },
        matrices=[each for each in comparison.matrices if len(each.rows) * len(each.tests) > 1],
        span=(min(figures), max(figures)),
        has_widget=_has_mapped_labels(comparison.tests),
    )


def _test(run: SavedRun, name: str, texts: Mapping[str, str]) -> _Test:
    scored = run.predictions(name)
    mistakes = surest_mistakes(scored, texts) if all(id_ in texts for id_ in scored.ids) else None
    return _Test(name, run.metrics[name], run.is_sample(name), charts.calibrate(scored), mistakes)


def _history(
    stages: list[StageFacts], final: Mapping[str, Metrics]
) -> dict[str, list[tuple[int, str, float]]]:
    """Returns each stage's number, task and macro-F1, by test set that an earlier stage scored."""
    history: dict[str, list[tuple[int, str, float]]] = {}
    for number, stage in enumerate(stages, 1):
        is_last = number == len(stages)
        for test, metrics in (final if is_last else stage.metrics or {}).items():
            if test in history or not is_last:
                history.setdefault(test, []).append((number, stage.task, metrics["macro_f1"]))
    return history


def _has_mapped_labels(tests: Iterable[str]) -> bool:
    """Tells whether SOLID is scored, since only its classes are mapped from OLID's hierarchy."""
    return any("solid" in name.split("+") for name in tests)


def _write_page(template: str, path: Path, *, overwrite: bool, **values: Any) -> Path:
    with open_output(path, overwrite=overwrite) as file:
        file.write(_environment().get_template(template).render(values).encode())
    return path


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("offenselab.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_spell_out_invisible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style, script = _asset("page.css"), _asset("label_mapping.js")
    environment.globals.update(
        charts=charts,
        version=__version__,
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'",
    )
    environment.filters.update(
        change=lambda difference: f"{difference:+.3f}".replace("-", "−"),
        duration=duration,
        interval=lambda ends: "–".join(map(_score, ends)),
        number="{:,.10g}".format,
        score=_score,
        setting=_setting,
    )
    return environment


def _asset(name: str) -> Markup:
    return Markup((resources.files("offenselab.report") / "templates" / name).read_text("utf-8"))


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _spell_out_invisible(value: object) -> object:
    """Spells out invisible characters in all that a template prints, labels and ids too."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return _INVISIBLE.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", value)
    return value


def _score(value: float | None, digits: int = 3) -> str:
    return "–" if value is None else f"{value:.{digits}f}"


def _setting(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}: {_setting(each)}" for name, each in value.items()) or "–"
    if isinstance(value, list):
        return ", ".join(map(_setting, value)) or "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "–" if value is None else str(value)
