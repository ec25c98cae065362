import os
import subprocess
import sys
from pathlib import Path

import pytest

import offenselab_lite
from offenselab.export.writing import export_model
from tests.serving import serving

ROOT = Path(__file__).parents[2]


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home folder for child processes, which inherit nothing that turns telemetry off."""
    for name in [name for name in os.environ if name.startswith(("ORT_", "HF_", "XDG_", "CI"))]:
        monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def python(*arguments, cwd=ROOT):
    return subprocess.check_output([sys.executable, *arguments], text=True, cwd=cwd)


@pytest.mark.parametrize("package", ["offenselab_lite", "offenselab"])
def test_scoring_writes_nothing_under_a_fresh_home(package, home):
    program = f"import {package}; print({package}.load('moderation').predict(['lovely day']))"
    assert python("-c", program) == "[()]\n"
    assert list(home.rglob("*")) == []


@pytest.mark.slow
def test_nor_does_the_server(home):
    with serving() as server:
        assert server.call("/v1/classify", {"posts": ["lovely day"]})[0] == 200
    assert list(home.rglob("*")) == []


@pytest.mark.slow
def test_nor_does_an_export(tmp_path, request):
    ready = ROOT / "offenselab_lite/moderation"
    export_model(ready, tmp_path / "export", overwrite=False, export_format="onnx")
    home = request.getfixturevalue("home")
    assert '"prediction": []' in python("predict.py", "lovely day", cwd=tmp_path / "export")
    assert list(home.rglob("*")) == []


@pytest.mark.usefixtures("home")
def test_the_peers_of_the_benchmarks_start_with_it_off():
    """Without site-packages, since their environment has none of our libraries."""
    program = "import benchmarks, os; print(*(k for k, v in os.environ.items() if v == '1'))"
    turned_on = python("-S", "-c", program).split()
    assert {"ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"} <= set(turned_on)


def test_it_is_turned_off_in_a_runtime_that_was_imported_before_us(monkeypatch):
    import onnxruntime

    calls, start = [], onnxruntime.InferenceSession
    monkeypatch.setattr(onnxruntime, "disable_telemetry_events", lambda: calls.append("off"))
    monkeypatch.setattr(
        onnxruntime, "InferenceSession", lambda *given: calls.append("session") or start(*given)
    )
    offenselab_lite.load("moderation").predict(["lovely day"])
    assert calls[:2] == ["off", "session"]
