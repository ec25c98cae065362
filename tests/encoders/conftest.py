import json
import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def folders(tmp_path_factory):
    """What `transformers` wrote, by make_folders.py."""
    root = tmp_path_factory.mktemp("folders")
    shutil.unpack_archive(Path(__file__).with_name("folders.tar.xz"), root, filter="data")
    return root


@pytest.fixture(scope="session")
def expected(folders):
    return json.loads((folders / "expected.json").read_bytes())
