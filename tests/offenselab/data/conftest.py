import pytest

from offenselab_lite.errors import UserError


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path_factory):
    """No test may try a real address, or touch the user's cache. Yields the addresses asked for."""
    asked = []

    def refuse(url, path, sha256):
        asked.append(url)
        raise UserError(f"Cannot download {url}: no connection to the server.")

    monkeypatch.setattr("offenselab.data.sources.download", refuse)
    monkeypatch.setenv("OFFENSELAB_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    return asked
