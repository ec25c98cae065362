import functools
import http.server
import shutil
import threading

import pytest

from core_tf.download import cache_dir, download
from offenselab.data import load_task
from offenselab_lite.errors import UserError


def test_offline_one_error_lists_every_missing_file(invented, offline):
    shutil.rmtree(invented / "solid")
    with pytest.raises(UserError) as raised:
        load_task("solid", invented)
    message = str(raised.value)
    for name in ("test_a_tweets.tsv", "englishA-goldlabels.csv", "test-goldlabels-c.tsv"):
        assert f"/{name}\n    into {invented / 'solid'}\n" in message
    assert "olid-training" not in message
    assert "no connection" in message
    assert "--task=demo" in message
    assert len(offline) == 1


def test_nothing_is_downloaded_while_a_file_must_be_fetched_by_hand(tmp_path, offline):
    with pytest.raises(UserError, match=r"(?s)by hand.*labeled_data\.csv.*zenodo.*olid-training"):
        load_task("combined", tmp_path)
    assert offline == []


def test_the_data_folder_comes_from_the_environment_or_the_cache(invented, monkeypatch):
    monkeypatch.setenv("OFFENSELAB_DATA_DIR", str(invented))
    expected = load_task("davidson")
    monkeypatch.delenv("OFFENSELAB_DATA_DIR")
    shutil.move(invented / "davidson", cache_dir() / "data/davidson")
    assert load_task("davidson") == expected


def test_a_read_only_data_folder_is_completed_in_the_cache(invented, monkeypatch):
    expected = load_task("olid_a", invented)
    labels = invented / "olid/labels-levela.csv"
    content, fetched = labels.read_bytes(), []
    labels.unlink()
    labels.parent.chmod(0o555)

    def fetch(url, path, sha256):
        fetched.append(path)
        path.parent.mkdir(parents=True)
        path.write_bytes(content)

    monkeypatch.setattr("offenselab.data.sources.download", fetch)
    assert load_task("olid_a", invented) == load_task("olid_a", invented) == expected
    assert fetched == [cache_dir() / "data/olid/labels-levela.csv"]


def test_a_file_is_no_data_folder(invented):
    with pytest.raises(UserError, match="is a file"):
        load_task("davidson", invented / "davidson/labeled_data.csv")


@pytest.mark.real
def test_downloads_match_their_checksums(real_data_dir, tmp_path, monkeypatch):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=real_data_dir)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:

        def from_loopback(url, path, sha256):
            name = f"{path.parent.name}/{url.rpartition('/')[2]}"
            download(f"http://127.0.0.1:{server.server_port}/{name}", path, sha256)

        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("offenselab.data.sources.download", from_loopback)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            for name in ("davidson+solid", "olid_a", "olid_b", "olid_c", "abuseval"):
                assert load_task(name, tmp_path).deviations == ()
        finally:
            server.shutdown()
    assert len(list(tmp_path.glob("*/*sv"))) == 14
