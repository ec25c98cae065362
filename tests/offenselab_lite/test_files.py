import pytest

from offenselab_lite.errors import UserError, choose
from offenselab_lite.files import read_json, staged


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
