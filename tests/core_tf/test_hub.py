import logging
import shutil
import types

import huggingface_hub
import pytest
import requests

import albert_tf
import bert_tf
import ernie_tf
from core_tf.hub import find_file
from offenselab.runs.folder import RunFolder
from tests.plans import plan_of, run

COMMITS = {"main": "a" * 40, "v1": "b" * 40}


def test_a_download_from_the_hub_logs_no_requests(tmp_path, monkeypatch, caplog):
    def download(repository, name):
        for client in ("httpx", "httpx2", "huggingface_hub.file_download"):
            logging.getLogger(client).info("HTTP Request: GET")
        return tmp_path / name

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    caplog.set_level(logging.INFO)  # As absl sets it.
    assert find_file("nobody/nothing", "config.json") == tmp_path / "config.json"
    assert not caplog.records
    assert logging.getLogger("httpx").isEnabledFor(logging.INFO)


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Puts a folder on a hub that has two revisions of it, and gives those that are asked for."""

    def publish(folder):
        asked = set()

        def download(repository, name, revision="main"):
            asked.add((repository, revision))
            snapshot = tmp_path / "hub/snapshots" / COMMITS[revision]
            if not (folder / name).exists():
                raise requests.HTTPError(response=types.SimpleNamespace(status_code=404))
            snapshot.mkdir(parents=True, exist_ok=True)
            return shutil.copy(folder / name, snapshot)

        monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
        return asked

    return publish


@pytest.mark.parametrize(("pin", "revision"), [("", "main"), ("@v1", "v1")])
@pytest.mark.parametrize(
    ("family", "tiny"),
    [
        (albert_tf, "tiny_albert"),
        (ernie_tf, "tiny_bert"),
        (bert_tf, "tiny_bert"),
        (bert_tf, "tiny_roberta"),
    ],
)
def test_every_file_comes_from_the_pinned_revision(publish, request, family, tiny, pin, revision):
    asked = publish(request.getfixturevalue(tiny))
    assert family.load_pretrained(f"nobody/tiny{pin}").revision == COMMITS[revision]
    assert asked == {("nobody/tiny", revision)}


@pytest.mark.usefixtures("untraced")
@pytest.mark.slow
def test_a_run_records_the_commit_that_it_got(publish, tiny_albert, tmp_path):
    publish(tiny_albert)
    settings = {"init_checkpoint": "nobody/tiny@v1", "train_step": 1}
    run(plan_of("demo", "albert_base", "tuned", settings), tmp_path / "run", eval_tasks=[])
    assert RunFolder(tmp_path / "run").read_record().stages[-1].hub_revision == COMMITS["v1"]
