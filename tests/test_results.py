"""The kept runs, and the figures that are made from them."""

import json
import re
import subprocess

import pytest

from offenselab.runs.folder import RunFolder
from offenselab.runs.saved import SavedRun
from offenselab_lite.errors import UserError
from offenselab_lite.files import write_json
from results import tables
from results.adaptation import keep_seeds
from results.keep import keep
from results.manual import PAGES, ROOT
from tests.plans import plan_of, run

RESULTS = (ROOT / "docs/results.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_no_figure_is_stale(path):
    page = path.read_text(encoding="utf-8")
    assert tables.filled(page) == page, "Run python -m results.manual"


def test_a_stale_table_is_replaced_and_gets_its_published_figures():
    page = tables.filled("<!-- theses: davidson olid_b -->\n| stale |\n\nText\n")
    assert "stale" not in page
    assert page.endswith(
        "| 0.748 | 0.756 |\n| Published: the thesis's best model | 0.765 | 0.811 |\n\nText\n"
    )
    assert tables.filled("<!-- runs: olid_a-svm-thesis -->\n").count("published: 0.690") == 1


def test_a_benchmark_is_shown_only_while_its_output_is_saved(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "BENCHMARKS", tmp_path)
    empty = "<!-- benchmark: scoring -->\n\n```text\nOther text\n```\n"
    assert tables.filled(empty) == empty
    (tmp_path / "scoring.txt").write_text("2 cores\n\n  us  3\n")
    shown = tables.filled(empty)
    assert shown == empty.replace("-->\n", "-->\n```text\n2 cores\n\n  us  3\n```\n")
    (tmp_path / "scoring.txt").unlink()
    assert tables.filled(shown) == empty


def test_every_saved_benchmark_is_on_the_page():
    saved = {path.stem for path in tables.BENCHMARKS.glob("*.txt")}
    assert saved <= set(re.findall(r"<!-- benchmark: (\w+) -->", RESULTS))


def test_an_adaptations_gain_is_that_of_the_mean_over_its_seeds(write_run, tmp_path, monkeypatch):
    def seeds(name, numbers=(1, 2), **flags):
        flags = {"bias_correction": True} | flags
        return [write_run(f"{name}{n}", "albert_base", "olid_c", seed=n, **flags) for n in numbers]

    plain = seeds("plain")
    standard, labels = (
        seeds(kind, source_task="toxcom", adaptation=kind) for kind in ("standard", "labels")
    )
    with pytest.raises(UserError, match="Pass the seeds of olid_c-albert_base-thesis beside"):
        keep_seeds(standard, tmp_path / "kept")
    for flag in ("num_hidden_layers", "max_train_examples"):
        with pytest.raises(UserError, match=f"departs from its recipe in {flag}"):
            keep_seeds([*standard, *seeds(flag, **{flag: 4})], tmp_path / "kept")
    with pytest.raises(UserError, match="lacks --bias_correction"):
        keep_seeds([*standard, *seeds("uncorrected", bias_correction=False)], tmp_path / "kept")
    assert not (tmp_path / "kept").exists()

    [third] = seeds("plain", [3])
    keep_seeds([*plain, third, *standard], tmp_path / "kept")  # The last call replaces these.
    with pytest.raises(UserError, match="Pass the seeds of olid_c-albert_base-thesis-standard"):
        keep_seeds([*plain, *labels], tmp_path / "kept")
    keep_seeds([*labels, *plain, *standard], tmp_path / "kept")
    monkeypatch.setattr(tables, "FOLDER", tmp_path / "kept")
    ours, theirs = (
        [RunFolder(path).read_metrics()["olid_c"]["macro_f1"] for path in paths]
        for paths in (standard, plain)
    )
    row = tables.filled("<!-- adaptation: olid_c -->\n").splitlines()[4]
    assert row.startswith(f"|  | `standard` | {ours[0]:.3f}, {ours[1]:.3f} | {sum(ours) / 2:.3f} |")
    assert f"| {(sum(ours) - sum(theirs)) / 2:+.3f} (" in row
    assert row.endswith("| +0.065 |")  # 0.679 in Singh's Table 9, less his plain 0.614.


def test_every_kept_run_is_on_the_page():
    for path in tables.FOLDER.glob("*-*/metrics.json"):
        scores = json.loads(path.read_text(encoding="utf-8")).values()
        cells = (f"{each['macro_f1']:.3f} ({each['interval'][0]:.3f}–" for each in scores)
        if "-seed" in path.parent.name:  # These tables show every seed of what they name.
            task, name = path.parent.name.split("-")[0], path.parent.name.partition("-seed")[0]
            assert re.search(rf"<!-- (adaptation:.* {task}|seeds:.* {name}) ", RESULTS)
        else:
            assert any(cell in RESULTS for cell in cells), path


def test_davidsons_best_run_leads_on_dev():
    best, albert = (
        SavedRun.read(tables.FOLDER / f"davidson-{name}").record.dev_score
        for name in ("best", "albert_base-tuned")
    )
    assert best > albert


@pytest.mark.parametrize("task", ["olid_a", "olid_b", "olid_c", "solid", "davidson+solid"])
def test_the_other_best_runs_were_trained_with_the_flags_of_their_script(task):
    listed = subprocess.check_output([ROOT / "scripts/best_models.sh", "--dry_run", "--bfloat16"])

    def gives(command, name, value):
        given = re.search(rf"--(no)?{name}(?:=(\S+))?", command)
        return given and value == (type(value)(given[2]) if given[2] else not given[1])

    about = SavedRun.read(tables.FOLDER / f"{task}-best").about
    commands = [each for each in listed.decode().splitlines() if f"={about.trained_on} " in each]
    for origin in about.all_origins:
        assert origin.changes["bfloat16"]
        flags = origin.changes
        if "init_checkpoint" not in flags:
            flags = flags | {"model": origin.model}
        assert any(all(gives(each, *flag) for flag in flags.items()) for each in commands)


def test_a_run_is_kept_without_the_folders_of_its_files(tmp_path):
    metrics = run(plan_of("demo", "nb"), tmp_path / "run")
    RunFolder(tmp_path / "run").update_record(
        paths=["/my data/posts.csv", "recipe:tuned,embeddings=/data/glove.txt|seed:1", "olid/a.tsv"]
    )
    write_json(tmp_path / "kept" / tables.HATECHECK_FILE, {"of": "an earlier run"})
    keep(tmp_path / "run", tmp_path / "kept")
    kept = RunFolder(tmp_path / "kept")
    assert sorted(path.name for path in kept.path.iterdir()) == ["metrics.json", "run.json"]
    assert kept.read_metrics()["demo"]["macro_f1"] == metrics["demo"]["macro_f1"]
    paths = ["posts.csv", "recipe:tuned,embeddings=glove.txt|seed:1", "olid/a.tsv"]
    assert kept.read_record().paths == paths
    with pytest.raises(UserError, match="not a run's folder"):
        keep(tmp_path, tmp_path / "nothing")
