"""The Dockerfile's steps, run in a folder, so that no image need be built."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.serving import serving

ROOT = Path(__file__).parents[3]


@pytest.mark.real  # It needs a package index.
@pytest.mark.slow
def test_the_steps_give_a_server_with_the_ready_model(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("PIP_COMPILE", "false")  # Compiling every library is slow.
    steps = [line.partition(" ")[::2] for line in (ROOT / "Dockerfile").read_text().splitlines()]
    for instruction, arguments in steps:
        if instruction == "COPY":
            source, target = arguments.split()
            shutil.copytree(ROOT / source, tmp_path / target)
        elif instruction == "RUN":
            subprocess.run(
                ["sh", "-c", arguments.replace("python", sys.executable, 1)],
                cwd=tmp_path,
                check=True,
            )
    command = json.loads(dict(steps)["ENTRYPOINT"])
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    for name in ("ORT_DISABLE_TELEMETRY", "XDG_CACHE_HOME", "CI"):
        monkeypatch.delenv(name, raising=False)
    with serving("--host=127.0.0.1", keys="k", command=command, cwd=tmp_path) as server:
        _, answer, _ = server.call(
            "/v1/moderations?key=k", {"input": ["you stupid idiot", "hello"]}
        )
        assert [result["flagged"] for result in answer["results"]] == [True, False]
        assert server.call("/", Host="container:8000")[0] == 200
    assert not list(home.iterdir()), "ONNX Runtime's telemetry would write there"
    assert list(tmp_path.glob("venv/**/offenselab_lite-*.dist-info/**/LICENSE"))
