import os
from pathlib import Path

import hypothesis
import pytest

import albert_tf
from offenselab.cli.entry import collect_garbage_seldom
from offenselab.console import log
from offenselab_lite.errors import UserError
from tests import tiny
from tests.browser import browser  # noqa: F401 (a fixture)
from tests.invented_data import invented, write  # noqa: F401 (fixtures)
from tests.invented_runs import write_run  # noqa: F401 (a fixture)

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")
collect_garbage_seldom()


def pytest_collection_modifyitems(items):
    """Slow files go first, so that no worker is left with a long one at the end."""
    slow = {item.path for item in items if {"slow", "trains"} & set(item.keywords)}
    items.sort(key=lambda item: item.path not in slow)


@pytest.fixture(scope="session")
def real_data_dir():
    folder = os.environ.get("OFFENSELAB_DATA_DIR")
    if not folder or not Path(folder).is_dir():
        pytest.skip("OFFENSELAB_DATA_DIR does not name a folder with the real datasets")
    return Path(folder)


@pytest.fixture(scope="session")
def albert_base():
    """Google's weights, from the Hugging Face cache or hub."""
    try:
        return albert_tf.load_pretrained("albert_base")
    except UserError as error:
        pytest.skip(f"ALBERT's weights are not to be had: {error}")


@pytest.fixture(scope="session")
def tiny_albert(tmp_path_factory):
    return tiny.write_albert(tmp_path_factory.mktemp("tiny_albert"))


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    return tiny.write_bert(tmp_path_factory.mktemp("tiny_bert"))


@pytest.fixture(scope="session")
def tiny_roberta(tmp_path_factory):
    return tiny.write_roberta(tmp_path_factory.mktemp("tiny_roberta"))


@pytest.fixture
def warnings_logged(monkeypatch):
    messages = []
    monkeypatch.setattr(log, "warning", messages.append)
    return messages
