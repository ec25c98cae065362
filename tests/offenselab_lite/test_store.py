from importlib import metadata
from pathlib import Path

import pytest

from offenselab_lite import store


@pytest.mark.parametrize("library", ["emoji", "confusable-homoglyphs"])
def test_other_tables_of_characters_get_a_warning(library, monkeypatch, warnings_logged):
    saved = store.load(Path("moderation"))[1]["predictor"]
    while "libraries" not in saved:
        saved = saved["inner"]
    installed = saved["libraries"] | {library: "99.0"}
    monkeypatch.setattr(metadata, "version", installed.get)
    warnings_logged.clear()

    store.load(Path("moderation"))

    [warning] = warnings_logged
    assert "99.0 is installed" in warning
    assert f"pip install {library}=={saved['libraries'][library]}" in warning
