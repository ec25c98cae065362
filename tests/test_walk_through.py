"""Runs docs/walk-through.md word for word, but on a free port, with a short tuning and export."""

import contextlib
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

import offenselab_lite

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "walk-through.md").read_text(encoding="utf-8")
COMMANDS = {
    "python": "",
    "run_classifier": "-m tests.with_short_export",
    "offenselab": "-m offenselab",
}
INTERPRETERS = {"python": ["python", "-c"], "sh": ["bash", "-euc"]}
SHORT_TUNING = "--train_step=20 --num_hidden_layers=3"
POST = "That was a silly thing to say"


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
        "OFFENSELAB_DATA_DIR": str(folder / "no corpora"),
        "no_proxy": "127.0.0.1",
    }


@pytest.fixture
def folder(tmp_path):
    yield tmp_path
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # The page stops it too.
        os.kill(int((tmp_path / "server.pid").read_text()), signal.SIGTERM)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for_load(log, number):
    """Waits, as the page tells its reader to, until the server has loaded so many models."""
    for _ in range(1200):
        text = log.read_text() if log.exists() else ""
        assert not re.search("Not reloaded|Error", text), text
        if len(re.findall(r"^(Serving|Reloaded)", text, re.MULTILINE)) == number:
            return
        time.sleep(0.1)
    pytest.fail(f"The server did not load its model.\n{text}")


def toxicity(answer):
    return answer["attributeScores"]["TOXICITY"]["summaryScore"]["value"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("curl"), reason="It needs curl.")
def test_one_server_goes_from_the_ready_model_to_a_tuned_one_on_the_old_scale(folder, environment):
    page = PAGE.replace("8000", str(free_port()))
    page = page.replace("--output_dir=runs/tuned", f"--output_dir=runs/tuned {SHORT_TUNING}")
    answers, loads = [], 0
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```$", page, re.DOTALL | re.MULTILINE):
        command = [*INTERPRETERS[language], code]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{code}\n{done.stderr}"
        if code.startswith("curl"):
            answers.append(json.loads(done.stdout))
        if "offenselab serve" in code or "-HUP" in code:
            wait_for_load(folder / "server.log", loads := loads + 1)

    first, with_rules, tuned, last = answers
    ready, matched = (
        offenselab_lite.load(model).predict_proba([POST])[0, 0]
        for model in ("moderation", folder / "runs" / "matched")
    )
    assert toxicity(first) == pytest.approx(ready, abs=1e-4)
    assert abs(toxicity(last) - matched) < abs(toxicity(last) - ready)  # Early exit may differ.
    for allowed, denied in (with_rules["results"], tuned["results"]):
        assert "allow: kill the boss" in allowed["decided_by"] and allowed["outcome"] != "remove"
        assert "deny.insult: noob*" in denied["decided_by"] and denied["outcome"] == "remove"
    assert list(tuned["results"][0]["scores"]) == ["keep", "remove"]
