"""The experiment scripts: in full as dry runs, and cut down on made-up data and tiny models."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands import run_command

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
    "best_models": 8,
}
# This stands in for Python. It hands its arguments to the test, and prints the test's answer.
RELAY = """#!/usr/bin/env bash
echo "$(printf '%q ' "$@")" >&{channel}
read -r <&{channel} && cat "$0.answer"
"""


def script(name, *flags, **narrowing):
    environment = os.environ | {"PYTHON": sys.executable} | narrowing
    command = [ROOT / "scripts" / f"{name}.sh", *flags]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=900)


def output_with_relay(folder, name, *flags, **narrowing):
    """Runs a script with its commands inside this process, so that TensorFlow starts only once."""
    relay, (ours, theirs) = folder / "python", socket.socketpair()
    relay.write_text(RELAY.format(channel=theirs.fileno()))
    relay.chmod(0o755)
    with theirs, (folder / "output").open("w") as output:
        process = subprocess.Popen(
            [ROOT / "scripts" / f"{name}.sh", *flags],
            env=os.environ | {"PYTHON": str(relay)} | narrowing,
            stdout=output,
            pass_fds=[theirs.fileno()],
        )
    with process, ours, ours.makefile() as requests:
        for words in map(shlex.split, requests):
            program, *arguments = words[1:] if words[0] == "-m" else words
            (folder / "python.answer").write_text(run_command(Path(program).stem, *arguments))
            ours.sendall(b"\n")
    assert process.returncode == 0
    return (folder / "output").read_text()


@pytest.fixture
def cut_down(invented, tiny_albert, tmp_path_factory, untraced):
    """Runs a script with one step of one layer, and gives what it printed."""
    small = [f"--data_dir={invented}", f"--runs_dir={invented / 'runs'}", "--train_step=1"]
    small += [f"--init_checkpoint={tiny_albert}", "--num_hidden_layers=1"]
    folder = tmp_path_factory.mktemp("relay")
    return lambda name, *flags, **more: output_with_relay(folder, name, *small, *flags, **more)


def assert_ends_with_table(output, words):
    table = output.rpartition("report.html")[2]
    assert all(word in table for word in words), table
    assert "Left out" not in table


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_run_without_a_source_passes_over_the_flags_for_one(tmp_path):
    def baseline_folder(*flags):
        narrowing = {"MODELS": "albert_base", "TASKS": "olid_a"}
        listed = script("singh_models", "--dry_run", f"--runs_dir={tmp_path}", *flags, **narrowing)
        command = shlex.split(listed.stdout.splitlines()[0])
        return subprocess.check_output([*command, "--dry_run"], text=True)

    settings = ["max_source_examples", "max_source_dev_examples", "source_seed", "ewc", "replay"]
    flags = [f"--{name}=48" for name in settings] + ["--source_learning_rate=1e-5"]
    assert baseline_folder(*flags) == baseline_folder() != ""


def test_a_grid_gives_each_rate_to_its_own_stage():
    point = {"MODELS": "albert_base", "TASKS": "olid_c", "RATES": "1e-5:3e-5"}
    command = shlex.split(script("label_adjustment_grid", "--dry_run", **point).stdout)
    assert {"--task=olid_c", "--source_learning_rate=1e-5", "--learning_rate=3e-5"} <= set(command)


def test_no_ensemble_is_made_without_one_of_its_members(tmp_path):
    python = tmp_path / "python"
    python.write_text('#!/bin/sh\ncase "$*" in *=moderation*) exit 3 ;; *) echo "ran $*" ;; esac\n')
    python.chmod(0o755)
    result = script("best_models", PYTHON=str(python), TASKS="olid_a olid_c")
    assert re.findall(r"^=== (\w+)-best$", result.stdout, re.MULTILINE) == ["olid_c"]
    assert "Left out" in result.stdout
    assert "davidson" not in result.stdout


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
    ],
)
def test_each_script_ends_with_its_table(name, narrowing, in_table, cut_down):
    assert_ends_with_table(cut_down(name, **{"MODELS": "albert_base"} | narrowing), in_table)


@pytest.mark.slow
def test_singhs_models_hold_the_best_point_of_each_grid(cut_down):
    models = cut_down("singh_models", MODELS="svm albert_base", TASKS="olid_b")
    assert_ends_with_table(models, ["svm", "(SA)", "(LA)"])
    for name, rates, method in [
        ("standard_adaptation_grid", "1.5e-5:2e-5", "(SA)"),
        ("label_adjustment_grid", "0.25e-5:2e-5", "(LA)"),
    ]:
        grid = cut_down(name, MODELS="albert_base", TASKS="olid_b", RATES=rates)
        assert_ends_with_table(grid, [method])
        assert "Trained in" not in grid


@pytest.mark.slow
def test_a_search_in_a_script_takes_its_flags_and_ends_with_its_table(invented, cut_down):
    output = cut_down("close_the_gap", "--nosoft_labels", STEPS="length")
    rows = [line.split() for line in output.splitlines()[-2:]]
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
