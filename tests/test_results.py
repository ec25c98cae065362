"""The kept runs, and the page that is made from them."""

import json

import pytest

from offenselab.experiment.planning import make_plan
from offenselab.experiment.run import run
from offenselab.runs.folder import RunFolder
from offenselab_lite.errors import UserError
from results import tables
from results.keep import keep


def test_the_tables_of_results_are_those_of_the_kept_runs():
    for page in (path.read_text(encoding="utf-8") for path in tables.PAGES):
        assert tables.filled(page) == page
    assert tables.filled("<!-- runs: olid_a-svm-thesis -->\n").count("Singh (2020): 0.690") == 1


def test_every_kept_run_is_on_the_page():
    page = tables.PAGE.read_text(encoding="utf-8")
    for path in set(tables.FOLDER.glob("*/metrics.json")) - {tables.READY / "metrics.json"}:
        scores = json.loads(path.read_text(encoding="utf-8")).values()
        cells = (f"{each['macro_f1']:.3f} ({each['interval'][0]:.3f} to" for each in scores)
        assert any(cell in page for cell in cells), path


def test_a_run_is_kept_without_the_folders_of_its_files(tmp_path):
    metrics = run(make_plan("demo", "nb"), tmp_path / "run")
    RunFolder(tmp_path / "run").update_run(
        paths=["/my data/posts.csv", "recipe:tuned,embeddings=/data/glove.txt|seed:1", "olid/a.tsv"]
    )
    keep(tmp_path / "run", tmp_path / "kept")
    kept = RunFolder(tmp_path / "kept")
    assert sorted(path.name for path in kept.path.iterdir()) == ["metrics.json", "run.json"]
    assert kept.read_metrics()["demo"]["macro_f1"] == metrics["demo"]["macro_f1"]
    paths = ["posts.csv", "recipe:tuned,embeddings=glove.txt|seed:1", "olid/a.tsv"]
    assert kept.read_run()["paths"] == paths
    with pytest.raises(UserError, match="not a run's folder"):
        keep(tmp_path, tmp_path / "nothing")
