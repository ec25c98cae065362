"""Presets and hub ids, with a loopback server as the hub.

Each load is a process of its own, because the hub's client reads its address when it is imported.
"""

import hashlib
import http.server
import json
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from ernie_tf import load_pretrained
from ernie_tf.pretrained import BASE, write_checkpoint

pytestmark = pytest.mark.slow

LOAD = """
import json, sys, time
import huggingface_hub.constants  # Before us, so that it reads its settings with telemetry on.
from offenselab_lite.errors import UserError
from ernie_tf import load_pretrained, load_tokenizer, pretrained

source, url = sys.argv[1:]
time.sleep = lambda seconds: None  # The hub's client waits between its retries.
pretrained._RELEASES = dict.fromkeys(pretrained._RELEASES, url)
try:
    load_tokenizer(source)
    loaded = load_pretrained(source)
except UserError as error:
    print(json.dumps({"error": str(error)}))
else:
    bias = loaded.weights["pooler_transform/bias"].tolist()
    print(json.dumps({"epsilon": loaded.config.layer_norm_epsilon, "bias": bias}))
assert "tensorflow" not in sys.modules
"""
ARCHIVE = "/release.tar.gz"


class Handler(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        body = self.server.files.get(Path(self.path).name)
        self.send_response(self.server.refusal if body is None else 200)
        if body is None and self.server.refusal == 404:
            self.send_header("X-Error-Code", "EntryNotFound")
        body = body or b""
        self.send_header("X-Repo-Commit", "1" * 40)
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(fixtures, copy_of):
    port = copy_of("transformers", layer_norm_eps=1e-12)
    paths = [*port.iterdir(), fixtures / "baidu" / "vocab.txt"]
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {path.name: path.read_bytes() for path in paths}
        server.asked, server.refusal = [], 404
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def load(server, tmp_path, pytestconfig):
    url = f"http://127.0.0.1:{server.server_port}"
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "HUGGING"))} | {
        "HF_ENDPOINT": url,
        "HF_HOME": str(tmp_path / "hub"),
        "OFFENSELAB_CACHE_DIR": str(tmp_path / "cache"),
        "no_proxy": "127.0.0.1",
    }

    def run(source):
        server.asked.clear()
        command = [sys.executable, "-c", LOAD, source, url + ARCHIVE]
        return json.loads(
            subprocess.check_output(command, env=environment, cwd=pytestconfig.rootpath)
        )

    return run


def summary(source, epsilon):
    return {
        "epsilon": epsilon,
        "bias": load_pretrained(source).weights["pooler_transform/bias"].tolist(),
    }


@pytest.mark.parametrize(("source", "epsilon"), [("ernie_base", 1e-5), ("someone/port", 1e-12)])
def test_the_hubs_safetensors_come_first(server, load, fixtures, source, epsilon):
    expected = summary(fixtures / "transformers", epsilon)
    assert load(source) == expected
    repository = BASE if source == "ernie_base" else source
    assert f"/{repository}/resolve/main/model.safetensors" in server.asked
    assert all("/resolve/" in path for path in server.asked), "it asks for nothing but files"
    assert load(source) == expected
    assert server.asked == []


def test_a_pinned_ernie_has_paddles_epsilon_too(load):
    assert load(f"{BASE}@v1")["epsilon"] == 1e-5


def test_without_them_baidus_archive_is_left_to_the_user(server, load):
    del server.files["model.safetensors"]
    error = load("ernie_large")["error"]
    assert "has no model.safetensors" in error
    assert error.endswith(ARCHIVE)
    assert ARCHIVE not in server.asked


def test_an_archive_that_was_converted_into_the_cache_is_still_used(
    server, load, fixtures, tmp_path
):
    folder = tmp_path / "cache/ernie/ernie-2.0-base-en"
    folder.parent.mkdir(parents=True)
    write_checkpoint(load_pretrained(fixtures / "baidu"), folder)
    assert load("ernie_base") == summary(fixtures / "baidu", 1e-5)
    assert server.asked == []


@pytest.mark.parametrize(
    ("status", "cause"),
    [
        (401, "401 Unauthorized.*Check the name"),
        (403, "403 Forbidden.*HF_TOKEN"),
        (429, "429 Too Many Requests.*Wait"),
        (503, "503 Service Unavailable.*later"),
    ],
)
def test_a_refusal_by_the_hub_is_named(server, load, status, cause):
    server.files.clear()
    server.refusal = status
    assert re.search(cause, load("bert_base")["error"])


def test_a_hub_that_does_not_answer_cannot_be_reached(server, load):
    server.shutdown()
    server.server_close()
    assert "cannot be reached" in load("bert_base")["error"]


def test_bert_has_no_archive_to_fall_back_on(server, load):
    del server.files["model.safetensors"]
    assert "has no model.safetensors" in load("bert_base")["error"]


def test_albert_is_refused_before_its_weights_are_fetched(server, load):
    server.files["config.json"] = b'{"model_type": "albert"}'
    assert "type albert" in load("someone/albert")["error"]
    assert not [path for path in server.asked if path.endswith(".safetensors")]
