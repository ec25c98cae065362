import hashlib
import http.server
import socket
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor

import pytest
import urllib3

from core_tf.download import download
from offenselab_lite.errors import UserError

BODY = bytes(range(256)) * 1000
SHA256 = hashlib.sha256(BODY).hexdigest()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        fault, _, times = self.path[1:].partition("/")
        if times and len(self.server.asked) > int(times):
            fault = None
        if fault == "silent":
            self.rfile.read()  # Until the client gives up.
            return
        if fault == "drop":
            return
        if fault in ("404", "429", "500", "503", "522"):
            self.send_error(int(fault))
            return
        self.send_response(200)
        if fault == "cut-chunks":
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            self.wfile.write(b"5\r\nfirst\r\n")
            return
        self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        self.wfile.write(BODY[:1000] if fault in ("cut", "stall") else BODY)
        if fault == "stall":
            self.rfile.read()

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    seconds = []
    monkeypatch.setattr(urllib3.util.retry, "time", types.SimpleNamespace(sleep=seconds.append))
    return seconds


@pytest.fixture
def server():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def kept(folder):
    return [path.name for path in folder.iterdir() if path.suffix != ".lock"]


@pytest.mark.parametrize("sha256", [SHA256, None])
def test_a_file_is_fetched_once_and_quietly(server, tmp_path, capsys, sha256):
    path = tmp_path / "new" / "file"
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: download(f"{server.url}/file", path, sha256), range(4)))
    assert path.read_bytes() == BODY
    assert server.asked == ["/file"]
    assert kept(path.parent) == ["file"]
    assert capsys.readouterr() == ("", "")


def test_a_damaged_file_is_fetched_again(server, tmp_path):
    (tmp_path / "file").write_bytes(BODY[:10])
    download(f"{server.url}/file", tmp_path / "file", SHA256)
    assert (tmp_path / "file").read_bytes() == BODY


@pytest.mark.parametrize(
    ("address", "sha256", "cause"),
    [
        ("/file", "0" * 64, f"has SHA-256 {SHA256}"),
        ("/cut", None, "broke before the end"),
        ("/cut-chunks", None, "broke before the end"),
        ("/404", None, "answered 404"),
        ("/503", None, "answered 503"),
        ("/drop", None, "broke before the end"),
    ],
)
def test_a_failed_download_leaves_nothing(server, tmp_path, address, sha256, cause):
    with pytest.raises(UserError, match=f"{server.url}{address}.*{cause}"):
        download(server.url + address, tmp_path / "file", sha256)
    assert kept(tmp_path) == []


@pytest.mark.parametrize("fault", ["drop", "cut", "cut-chunks", "429", "500", "503", "522"])
def test_a_passing_fault_is_waited_out(server, tmp_path, pauses, fault):
    download(f"{server.url}/{fault}/3", tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == BODY
    assert (len(server.asked), pauses) == (4, [1, 2])


@pytest.mark.parametrize(("fault", "tries"), [("404", 1), ("429", 4), ("cut", 4)])
def test_a_lasting_fault_is_not_tried_for_ever(server, tmp_path, fault, tries):
    with pytest.raises(UserError, match="Cannot download"):
        download(f"{server.url}/{fault}", tmp_path / "file")
    assert len(server.asked) == tries


def test_no_connection(tmp_path):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        with pytest.raises(UserError, match=r"no connection|did not answer"):
            download(f"http://127.0.0.1:{not_listening.getsockname()[1]}/", tmp_path / "file")


def test_a_place_that_cannot_be_written(server, tmp_path):
    (tmp_path / "not_a_folder").touch()
    with pytest.raises(UserError, match=r"Cannot save .*not_a_folder"):
        download(f"{server.url}/file", tmp_path / "not_a_folder" / "file")


def test_a_terminal_shows_progress(server, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    download(f"{server.url}/file", tmp_path / "vectors.zip")
    assert "vectors.zip" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["silent", "stall"])
def test_a_stall_is_tried_again_and_named(server, tmp_path, monkeypatch, fault):
    monkeypatch.setattr("core_tf.download._READ_SECONDS", 0.5)
    with pytest.raises(UserError, match="did not answer in time"):
        download(f"{server.url}/{fault}", tmp_path / "file")
    assert len(server.asked) == 4
