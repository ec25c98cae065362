"""What a clone holds."""

import subprocess
from pathlib import Path

import pytest

from offenselab.export.writing import export_model
from tests.serving import SVM

ROOT = Path(__file__).parents[1]


def checked_out_on_windows(folder):
    """Each file's bytes, after git has stored it and written it again with `core.autocrlf`."""
    git = ["git", "-C", folder, "-c", "core.autocrlf=true", "-c", "core.safecrlf=false"]
    names = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    for command in ("init --quiet", "add --force .", "checkout-index --all --prefix=clone/"):
        subprocess.run([*git, *command.split()], check=True)
    return {name: (folder / "clone" / name).read_bytes() for name in names}


@pytest.mark.parametrize("content", [b"a\nb\n", b"a\r\nb\n"])
@pytest.mark.parametrize(
    "name", ["offenselab_lite/moderation/vocab.txt", "new/pieces.model", "scripts/lib.sh"]
)
def test_git_converts_no_file_of_ours(tmp_path, name, content):
    (tmp_path / ".gitattributes").write_bytes((ROOT / ".gitattributes").read_bytes())
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).write_bytes(content)
    assert checked_out_on_windows(tmp_path)[Path(name)] == content


def test_git_converts_no_file_of_an_export(tmp_path):
    export_model(SVM, tmp_path / "export", overwrite=False)
    for name, content in checked_out_on_windows(tmp_path / "export").items():
        assert content == (tmp_path / "export" / name).read_bytes()


def test_the_light_install_has_the_same_licence():
    assert (ROOT / "lite/LICENSE").read_bytes() == (ROOT / "LICENSE").read_bytes()
