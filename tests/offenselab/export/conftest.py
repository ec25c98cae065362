from pathlib import Path

import pytest

from offenselab.export.writing import export_model

STORED = Path(__file__).parents[2] / "stored/format_1"


@pytest.fixture(scope="session")
def stored():
    return STORED


@pytest.fixture
def svm_export(tmp_path):
    export_model(STORED / "svm", tmp_path / "export", overwrite=False)
    return tmp_path / "export"


@pytest.fixture(scope="session")
def trees(stored):
    from tests.trees import build_trees  # It starts TensorFlow.

    return build_trees(stored)
