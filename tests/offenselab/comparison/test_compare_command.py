import csv
import io

import pytest

from offenselab import console
from offenselab.cli.main import main
from offenselab.comparison import comparing
from offenselab.report.tables import render
from offenselab.runs.saved import SavedRun


@pytest.fixture
def command(capsys, monkeypatch):
    for name in ("handlers", "level", "propagate"):  # The command switches messages on.
        monkeypatch.setattr(console.log, name, getattr(console.log, name))

    def run(*arguments):
        main(["compare", *map(str, arguments)])
        return capsys.readouterr()

    return run


def records(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_the_table_marks_samples_and_shows_published_figures(write_run, tmp_path, command):
    write_run("a", "ernie_base")
    write_run("b", notes=["Trained on a sample: 5 of the 9 posts."])
    (write_run("c") / "metrics.json").unlink()
    out, err = command(tmp_path)
    _, _, _, ernie, svm, _, note, _, _, *signatures = out.splitlines()
    assert [line.split("|")[2] for line in signatures] == ["model:ernie_base", "model:svm"]
    assert ernie.endswith("0.765, Bulukin (2021)")
    assert svm.endswith(" a")
    assert note.startswith("  (a) Trained on a sample")
    assert f"Skipped: {tmp_path / 'c'}" in err
    assert out == render(comparing.compare([tmp_path]), "terminal") + "\n"


def test_csv_holds_the_exact_figures(write_run, tmp_path, command):
    path = write_run("a")
    command(path, "--per_class", f"--output={tmp_path / 'table.csv'}")
    [record] = records((tmp_path / "table.csv").read_text(encoding="utf-8-sig"))
    metrics = SavedRun.read(path).metrics["davidson"]
    assert [float(record["low"]), float(record["high"])] == metrics["interval"]
    assert float(record["f1_neither"]) == metrics["per_class"]["neither"]["f1"]
    assert record["signature"] == metrics["signature"]


@pytest.mark.parametrize(
    ("view", "figure"),
    [
        (["--matrix"], "solid"),
        (["--t_test=svm,lr", "--per_class"], "t"),
        (["--bootstrap", "--per_class"], "difference"),
    ],
)
def test_every_format_shows_the_same_figures(write_run, command, view, figure):
    tasks = ["davidson", "solid"]
    paths = [write_run(m + t, m, t, tests=tasks) for t in tasks for m in ("svm", "lr")]
    paths = paths[:2] if "--bootstrap" in view else paths
    exact = [
        float(record[figure]) for record in records(command(*paths, *view, "--format=csv").out)
    ]
    assert len(exact) >= 4
    for form in ("terminal", "markdown", "latex"):
        text = command(*paths, *view, f"--format={form}").out
        assert all(f"{abs(value):.3f}" in text for value in exact)
