import tarfile
import tempfile

import pytest

from ernie_tf import load_pretrained
from offenselab_lite.errors import UserError


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Archives are unpacked inside `tmp_path`, where whatever they leave behind is seen."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def test_unpacking_leaves_nothing_behind(fixtures, tmp_path):
    load_pretrained(fixtures / "release.tar.gz")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("../marker", tarfile.REGTYPE),
        ("params/../../marker", tarfile.REGTYPE),
        ("{tmp_path}/marker", tarfile.REGTYPE),
        ("link", tarfile.SYMTYPE),
        ("link", tarfile.LNKTYPE),
        ("pipe", tarfile.FIFOTYPE),
    ],
)
def test_an_archive_cannot_write_outside_its_folder(tmp_path, name, kind):
    member = tarfile.TarInfo(name.format(tmp_path=tmp_path))
    member.type, member.linkname = kind, str(tmp_path)
    path = tmp_path / "release.tar"
    with tarfile.open(path, "w") as archive:
        archive.addfile(member)
        archive.addfile(tarfile.TarInfo("link/marker"))
    with pytest.raises(UserError, match="not a plain file inside"):
        load_pretrained(path)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"<html>",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-4],
        lambda data: data[:-8] + bytes(4) + data[-4:],
    ],
    ids=["a page", "half", "nearly all", "checksum"],
)
def test_a_damaged_archive_is_refused(fixtures, tmp_path, damage):
    path = tmp_path / "release.tar.gz"
    path.write_bytes(damage((fixtures / "release.tar.gz").read_bytes()))
    with pytest.raises(UserError, match="cut short, or is not a tar archive"):
        load_pretrained(path)


def test_an_archive_of_something_else_is_refused(tmp_path):
    with tarfile.open(tmp_path / "other.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("notes.txt"))
    with pytest.raises(UserError, match="should hold one model"):
        load_pretrained(tmp_path / "other.tar")
