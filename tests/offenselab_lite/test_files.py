import errno
import os
from pathlib import Path
from unittest import mock

import pytest

from offenselab_lite.errors import UserError, choose
from offenselab_lite.files import append_line, open_output, read_json, staged, without_folders


def test_a_failed_write_leaves_the_old_file_and_no_scraps(tmp_path):
    path = tmp_path / "result.txt"
    path.write_text("old")
    with pytest.raises(OSError, match="disk"), staged(path) as scratch:
        scratch.write_text("half")
        raise OSError("disk full")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("result.txt", "old")]


def test_a_folder_is_replaced_whole(tmp_path):
    for name in ("first", "second"):
        with staged(tmp_path / "model") as scratch:
            scratch.mkdir()
            (scratch / name).touch()
    assert [file.name for file in (tmp_path / "model").iterdir()] == ["second"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_is_read_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "config.json").write_text('{"name":\r\n "café"}', encoding)
    assert read_json(tmp_path / "config.json") == {"name": "café"}


def test_an_unknown_name_is_answered_with_a_guess_and_the_choices():
    with pytest.raises(UserError, match=r"Did you mean 'solid'\? Choose from: demo, solid"):
        choose("task", "sold", {"demo": 1, "solid": 2})


def test_ctrl_c_while_an_old_folder_is_deleted_leaves_the_new_one(tmp_path, monkeypatch):
    def interrupted(_):
        raise KeyboardInterrupt

    (tmp_path / "model").mkdir()
    monkeypatch.setattr("shutil.rmtree", interrupted)
    with pytest.raises(KeyboardInterrupt), staged(tmp_path / "model") as scratch:
        scratch.mkdir()
        (scratch / "new").touch()
    assert (tmp_path / "model/new").exists()


def test_ctrl_c_between_two_renames_brings_the_old_folder_back(tmp_path, monkeypatch):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/old").touch()
    replace = Path.replace

    def interrupted(path, target):
        if path == scratch:
            raise KeyboardInterrupt
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt), staged(tmp_path / "model") as scratch:
        scratch.mkdir()
    assert [path.name for path in tmp_path.rglob("*")] == ["model", "old"]


@pytest.mark.parametrize("has_links", [True, False])
def test_a_file_that_appears_meanwhile_is_kept(tmp_path, monkeypatch, has_links):
    if not has_links:
        monkeypatch.setattr(os, "link", mock.Mock(side_effect=OSError(errno.EPERM, "no links")))
    with open_output(tmp_path / "a", overwrite=False) as file:
        file.write(b"ours")
    with (
        pytest.raises(UserError, match="--overwrite"),
        open_output(tmp_path / "b", overwrite=False),
    ):
        (tmp_path / "b").write_text("theirs")
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {"a": "ours", "b": "theirs"}


def test_a_folder_that_fills_meanwhile_is_kept(tmp_path):
    with pytest.raises(UserError, match="exists"), staged(tmp_path / "a", overwrite=False) as new:
        new.mkdir()
        (tmp_path / "a/theirs").mkdir(parents=True)
    assert [path.name for path in tmp_path.rglob("*")] == ["a", "theirs"]


def test_a_replaced_file_keeps_its_link_and_its_privacy(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    with open_output(tmp_path / "link", overwrite=True) as file:
        file.write(b"new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").read_text() == "new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_only_a_file_is_ever_replaced_by_one(tmp_path, make):
    make(tmp_path / "a")
    with pytest.raises(UserError, match="Name a file"), open_output(tmp_path / "a", overwrite=True):
        pass


@pytest.mark.parametrize("before", ["", "one", "one\n", "one\r\n"])
def test_an_appended_line_stands_alone(tmp_path, before):
    (tmp_path / "a").write_text(before, newline="")
    append_line(tmp_path / "a", "two")
    append_line(tmp_path / "a", "three")
    assert (tmp_path / "a").read_text().splitlines() == [*before.split(), "two", "three"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("/home/ann smith/a, b/log.csv", "log.csv"),
        ("/home/ann/runs/first/model", "first/model"),
        ("Cannot read /home/ann/log.csv: it is gone.", "Cannot read log.csv: it is gone."),
        ("seed=1,start=/home/ann/bert|prep:none", "seed=1,start=bert|prep:none"),
        ("someone/model, and/or 1/2", "someone/model, and/or 1/2"),
    ],
)
def test_paths_lose_their_folders(text, shown):
    assert without_folders({"a": [text, 1]}) == {"a": [shown, 1]}
