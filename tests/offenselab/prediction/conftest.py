import logging

import pytest

import offenselab
from offenselab.console import log
from tests.offenselab.prediction.files import FRAME, SVM


@pytest.fixture(scope="module")
def model():
    return offenselab.load(SVM)


@pytest.fixture
def messages(caplog, monkeypatch):
    monkeypatch.setattr(log, "handlers", [caplog.handler])
    monkeypatch.setattr(log, "propagate", False)
    caplog.set_level(logging.INFO, log.name)
    return caplog


@pytest.fixture
def posts(tmp_path):
    FRAME.to_csv(tmp_path / "posts.csv", index=False)
    return tmp_path / "posts.csv"
