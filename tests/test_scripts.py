"""The experiment scripts: in full as dry runs, and cut down on made-up data and tiny models."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
RUNS_IN_FULL = {
    "preliminary": 5,
    "in_domain": 20,
    "cross_dataset": 15,
    "continued": 10,
    "combined": 5,
    "singh_models": 24,
    "standard_adaptation_grid": 18,
    "label_adjustment_grid": 27,
    "close_the_gap": 19,
}


def script(name, *flags, **narrowing):
    environment = os.environ | {"PYTHON": sys.executable} | narrowing
    command = [ROOT / "scripts" / f"{name}.sh", *flags]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=900)


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="shellcheck is not installed")
def test_shellcheck_passes():
    files = [*ROOT.glob(".ci/*"), *ROOT.glob("scripts/*.sh"), *ROOT.glob("scripts/slurm/*")]
    result = subprocess.run(["shellcheck", "-x", *files], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_every_script_is_tested():
    assert {path.stem for path in ROOT.glob("scripts/*.sh")} == {*RUNS_IN_FULL, "lib"}


@pytest.mark.parametrize("name", RUNS_IN_FULL)
def test_a_dry_run_lists_every_run_with_the_extra_flags(name, tmp_path):
    result = script(name, "--dry_run", f"--runs_dir={tmp_path}/my runs")
    commands = [shlex.split(line) for line in result.stdout.splitlines()]
    trainings = {tuple(each) for each in commands if "--eval_tasks" not in " ".join(each)}
    assert len(trainings) == RUNS_IN_FULL[name]
    assert all(f"_dir={tmp_path}/my runs" in " ".join(command) for command in commands)
    assert not list(tmp_path.iterdir())


def test_a_value_may_follow_its_flag():
    joined = script("close_the_gap", "--dry_run", "--data_dir=/my data", "--runs_dir=x")
    apart = script("close_the_gap", "--dry_run=true", "--data_dir", "/my data", "--runs_dir", "x")
    assert apart.stdout == joined.stdout != ""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "narrowing", "in_table"),
    [
        ("preliminary", {"MODELS": "lr albert_large"}, ["lr", "albert_large"]),
        ("in_domain", {"MODELS": "svm", "TASKS": "founta"}, ["spam"]),
        ("cross_dataset", {"MODELS": "svm", "TASKS": "davidson solid"}, ["davidson", "solid"]),
        ("continued", {"ORDERS": "davidson:founta_star", "TASKS": "davidson"}, ["→ founta_star"]),
        ("combined", {"MODELS": "svm", "TASKS": "solid"}, ["combined", "solid"]),
        ("singh_models", {"MODELS": "svm albert_base", "TASKS": "olid_b"}, ["svm", "(SA)", "(LA)"]),
        ("standard_adaptation_grid", {"TASKS": "olid_b", "RATES": "1e-5:3e-5"}, ["(SA)"]),
        ("label_adjustment_grid", {"TASKS": "olid_c", "RATES": "1e-5:3e-5"}, ["(LA)"]),
    ],
)
def test_each_script_ends_with_its_table(name, narrowing, in_table, invented, tiny_albert):
    flags = [f"--data_dir={invented}", f"--runs_dir={invented / 'runs'}", "--train_step=1"]
    flags += [f"--init_checkpoint={tiny_albert}", "--num_hidden_layers=1"]
    result = script(name, *flags, **{"MODELS": "albert_base"} | narrowing)
    assert result.returncode == 0, result.stderr
    table = result.stdout.rpartition("report.html")[2]
    assert all(word in table for word in in_table), table
    assert "Left out" not in table


@pytest.mark.slow
def test_a_search_in_a_script_takes_its_flags_and_ends_with_its_table(invented, tiny_albert):
    flags = [f"--data_dir={invented}", f"--runs_dir={invented / 'runs'}", "--train_step=1"]
    flags += [f"--init_checkpoint={tiny_albert}", "--num_hidden_layers=1", "--nosoft_labels"]
    result = script("close_the_gap", *flags, STEPS="length")
    assert result.returncode == 0, result.stderr
    rows = [line.split() for line in result.stdout.splitlines()[-2:]]
    assert {row[1] for row in rows} == {"thesis", "thesis_code"}
    assert all((invented / "runs/length" / f"{row[0]}-seed42/model").is_dir() for row in rows)


@pytest.mark.slow
def test_missing_data_is_passed_over_and_listed_and_finished_runs_are_skipped(invented):
    shutil.rmtree(invented / "founta")
    flags = [f"--data_dir={invented}", f"--runs_dir={invented / 'runs'}"]
    narrowing = {"MODELS": "nb", "TASKS": "founta davidson", "OFFENSELAB_CACHE_DIR": str(invented)}
    first, second = (script("in_domain", *flags, **narrowing) for _ in range(2))
    assert first.returncode == second.returncode == 0
    assert first.stdout.endswith("(the reasons are above):\n  --task=founta --model=nb\n")
    assert "Trained in" in first.stdout
    assert "Trained in" not in second.stdout
    assert script("in_domain", "--no_such_flag", **narrowing).returncode == 2
