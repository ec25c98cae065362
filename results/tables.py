"""Fills the tables of docs/results.md from the runs kept here: python -m results.tables

A table stands between `<!-- runs: PATTERN … -->` and the next blank line, and has a row for each
folder that a pattern matches. `<!-- grid: COLUMN … -->` has a row for each task instead, and a
column for each `<model>-<recipe>`. `<!-- hatecheck: PATTERN … -->` has a row for each folder that
holds the output of `offenselab audit hatecheck`. `<!-- ready: targets -->`, in the README and
docs/moderation.md, has the ready model's scores.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from offenselab.comparison import SavedRun
from offenselab.data import TASKS
from offenselab_lite.files import read_json

FOLDER = Path(__file__).parent
PAGE = FOLDER.parent / "docs" / "results.md"
PAGES = (PAGE, PAGE.with_name("moderation.md"), FOLDER.parent / "README.md")
READY = FOLDER / "moderation"
HATECHECK_FILE = "hatecheck.json"

_TABLE = re.compile(r"(<!-- (runs|grid|hatecheck|ready): (.+) -->\n)(?:\|.*\n)*")


def filled(page: str) -> str:
    makers = {"runs": _runs, "grid": _grid, "hatecheck": _hatecheck, "ready": _ready}
    return _TABLE.sub(lambda found: found[1] + _markdown(makers[found[2]](found[3].split())), page)


def _folders(patterns: Sequence[str]) -> list[Path]:
    return [path for pattern in patterns for path in sorted(FOLDER.glob(pattern))]


def _runs(patterns: Sequence[str]) -> list[list[str]]:
    runs = [SavedRun.read(path) for path in _folders(patterns)]
    tests = list(dict.fromkeys(test for run in runs for test in run.metrics))
    rows = [[f"`{run.name}`", *(_cell(run.metrics.get(test)) for test in tests)] for run in runs]
    return [["Run", *(f"On `{test}`" for test in tests)], *rows]


def _grid(columns: Sequence[str]) -> list[list[str]]:
    rows = [["Task", *(f"`{column}`" for column in columns)]]
    for task in TASKS:
        paths = [FOLDER / f"{task}-{column}" for column in columns]
        cells = [
            _cell(SavedRun.read(path).metrics[task]) if path.exists() else "" for path in paths
        ]
        if any(cells):
            rows.append([f"`{task}`", *cells])
    return rows


def _hatecheck(patterns: Sequence[str]) -> list[list[str]]:
    rows = [["Run", "Accuracy", "Hateful cases flagged", "Other cases flagged"]]
    for path in _folders(patterns):
        if (path / HATECHECK_FILE).exists():
            overall = read_json(path / HATECHECK_FILE)["overall"]
            rates = [overall["hateful"], overall["non_hateful"]]
            cells = [_with_interval(each["rate"], each["interval"]) for each in rates]
            rows.append([f"`{path.name}`", f"{overall['accuracy']:.3f}", *cells])
    return rows


def _ready(_: Sequence[str]) -> list[list[str]]:
    metrics, cases, changes = (
        read_json(READY / f"{n}.json") for n in ("metrics", "hatecheck", "disguises")
    )
    statements = [
        cases["any_label"]["functionalities"][f"ident_{kind}_nh"]["non_hateful"]
        for kind in ("neutral", "pos")
    ]
    flagged = sum(each["flagged"] for each in statements) / sum(
        each["posts"] for each in statements
    )
    lowest = min(share for row in changes.values() for share in row.values())

    def area(task: str, label: str) -> str:
        return f"{metrics[task]['per_class'][label]['roc_auc']:.3f}"

    return [
        ["", "The ready model", "Our target"],
        ["HateCheck, accuracy by `identity_hate`", f"{cases['overall']['accuracy']:.3f}", "0.90"],
        [
            "The same, on cases that are not hateful",
            f"{1 - cases['overall']['non_hateful']['rate']:.3f}",
            "0.85",
        ],
        [
            "Its neutral and positive statements about a group that get any label",
            f"{flagged:.0%}",
            "At most 5%",
        ],
        ["DynaHate, AUC", area("dynahate", "identity_hate"), "0.89"],
        [
            "Jigsaw's test sample, mean AUC of six labels",
            f"{metrics['jigsaw2018']['roc_auc']:.3f}",
            "0.972",
        ],
        ["Civil Comments, AUC of `toxic`", area("civil_comments", "toxic"), "0.92"],
        [
            "Right answers that stay right, under the worst disguise or in a long post",
            f"{lowest:.0%}",
            "85%",
        ],
    ]


def _with_interval(figure: float, interval: Sequence[float]) -> str:
    return "{:.3f} ({:.3f} to {:.3f})".format(figure, *interval)


def _cell(metrics: dict[str, Any] | None) -> str:
    if not metrics:
        return ""
    cell = _with_interval(metrics["macro_f1"], metrics["interval"])
    if alone := metrics.get("network_alone"):
        cell += f"<br>network alone: {_cell(alone)}"
    if published := metrics.get("published"):
        cell += f"<br>{published['source']}: {published['macro_f1']:.3f}"
    return cell


def _markdown(rows: Iterable[Sequence[str]]) -> str:
    header, *body = (f"| {' | '.join(row)} |\n" for row in rows)
    return "".join([header, "|---" * (header.count("|") - 1) + "|\n", *body])


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
