"""Runs docs/walk-through.md word for word, but that the second tuning is cut short."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import offenselab

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "walk-through.md").read_text(encoding="utf-8")
COMMANDS = {
    "python": "",
    "pip": "-m pip",
    "run_classifier": "-m run_classifier",
    "offenselab": "-m offenselab",
}
INTERPRETERS = {"python": ["python", "-c"], "sh": ["bash", "-euc"]}


@pytest.fixture
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    for name, arguments in COMMANDS.items():
        (folder / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" {arguments} "$@"\n')
        (folder / name).chmod(0o755)
    return os.environ | {
        "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT),
        "HF_HUB_OFFLINE": "1",
        "PIP_NO_INDEX": "1",  # What is installed must already meet the export's requirements.
    }


@pytest.mark.slow
def test_the_walk_through_ends_with_a_model_that_runs_elsewhere(tmp_path, environment):
    page = PAGE.replace('output_dir="runs/second"', 'output_dir="runs/second", train_step=20')
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```$", page, re.DOTALL | re.MULTILINE):
        command = [*INTERPRETERS[language], code]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{code}\n{done.stderr}"

    answers = [json.loads(line)["prediction"] for line in done.stdout.splitlines()]
    assert answers == ["keep", "remove"]
    scored, new = pd.read_excel(tmp_path / "scored.xlsx"), pd.read_csv(tmp_path / "new.csv")
    assert list(scored) == ["id", "body", "prediction", "p_keep", "p_remove", "outcome"]
    model = offenselab.load(tmp_path / "runs" / "first-policy")
    assert scored["outcome"].tolist() == model.moderate(new["body"])
    assert len(pd.read_excel(tmp_path / "log2.xlsx")) == 300
