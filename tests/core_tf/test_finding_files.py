import logging

import huggingface_hub

from core_tf.pretrained import find_file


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
