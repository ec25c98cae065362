import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize("package", ["offenselab_lite", "offenselab"])
def test_scoring_writes_nothing_under_a_fresh_home(package, tmp_path):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("ORT_", "XDG_", "CI"))}
    program = f"import {package}; print({package}.load('moderation').predict(['lovely day']))"
    scored = subprocess.run(
        [sys.executable, "-c", program],
        env=inherited | {"HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    assert scored.stdout == "[()]\n"
    assert list(tmp_path.rglob("*")) == []
