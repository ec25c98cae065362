import subprocess
import sys

import pytest

BROKEN_NUMPY = """
import sys, types
sys.modules["numpy"] = types.ModuleType("numpy")
"""


@pytest.mark.parametrize(
    ("package", "name"),
    [
        ("offenselab", "Model"),
        ("albert_tf", "load_pretrained"),
        ("ernie_tf", "load_pretrained"),
        ("bert_tf", "load_pretrained"),
        ("baselines", "random_embeddings"),
    ],
)
def test_a_failing_import_names_its_cause_and_a_missing_name_stays_missing(package, name):
    program = f"{BROKEN_NUMPY}import {package}\nassert not hasattr({package}, 'absent')\n"
    program += f"from {package} import {name}"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "module 'numpy' has no attribute" in done.stderr.splitlines()[-1]
