import gc
import os
import warnings
from pathlib import Path

import hypothesis
import pytest

import albert_tf
from offenselab.cli.entry import collect_garbage_seldom
from offenselab.console import log
from offenselab_lite.errors import UserError
from tests import tiny
from tests.browser import browser  # noqa: F401 (a fixture)
from tests.invented_data import few_written_posts, invented, write  # noqa: F401 (fixtures)
from tests.invented_runs import write_run  # noqa: F401 (a fixture)

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")
hypothesis.settings.register_profile("brief", hypothesis.settings.default, max_examples=20)
collect_garbage_seldom()
# Only tests that are marked `real` see the real datasets. Any other that uses the ready model would
# read all its corpora, to find the posts that it has learnt.
REAL_DATA_DIR = os.environ.get("OFFENSELAB_DATA_DIR")


def pytest_collection_modifyitems(items):
    """Slow files go first, so that no worker is left with a long one at the end.

    The slowest are those directly in tests/, which run whole commands.
    """
    slow = {item.path for item in items if {"slow", "trains"} & set(item.keywords)}
    items.sort(key=lambda item: (item.path not in slow, len(item.path.parts)))


def pytest_collection_finish():
    """The libraries are imported by now. Without this, each full collection would walk them."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def no_real_data(tmp_path_factory):
    os.environ["OFFENSELAB_DATA_DIR"] = str(tmp_path_factory.mktemp("no_data"))


@pytest.fixture(autouse=True)
def real_data_where_marked(request):
    with pytest.MonkeyPatch.context() as patch:
        if REAL_DATA_DIR and request.node.get_closest_marker("real"):
            patch.setenv("OFFENSELAB_DATA_DIR", REAL_DATA_DIR)
        yield


@pytest.fixture(scope="session")
def real_data_dir():
    if not REAL_DATA_DIR or not Path(REAL_DATA_DIR).is_dir():
        pytest.skip("OFFENSELAB_DATA_DIR does not name a folder with the real datasets")
    return Path(REAL_DATA_DIR)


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
def untraced():
    """Runs networks without a graph, which is quicker for a test that takes only a few steps."""
    from core_tf.runtime import tf

    tf.config.run_functions_eagerly(True)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Even though the `tf.config")  # It is about tf.data.
        yield
    tf.config.run_functions_eagerly(False)


@pytest.fixture
def warnings_logged(monkeypatch):
    messages = []
    monkeypatch.setattr(log, "warning", messages.append)
    return messages
