import openpyxl
import pytest

from offenselab.settings.files import FileOptions
from offenselab.tabular.posts import open_posts, options_that_fit
from offenselab_lite.errors import UserError

POSTS = ["привет, мир", "b c", "d e", "f"]
PLAIN = "\n".join(POSTS)
ONE_COLUMN = "\n".join(f'"{post}"' for post in ["text", *POSTS])
HEADLESS = "".join(f"n;{post}\n" for post in POSTS)
TABLE = f"user;text\n{HEADLESS}"


def texts(path, **flags):
    options = options_that_fit(FileOptions(**flags), path, labelled=False)
    with open_posts(path, options, labelled=False) as posts:
        return list(map(posts.text, posts.rows))


@pytest.mark.parametrize(
    "flags",
    [
        {"text_column": "body"},
        {"text_column": "body", "header_row": 3, "separator": "~", "encoding": "cp1251"},
        {"header_row": 3},
        {"encoding": "cp1251"},
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", TABLE), ("a.csv", ONE_COLUMN), ("a.txt", PLAIN)]
)
def test_flags_for_another_file_change_nothing(tmp_path, name, content, encoding, flags):
    (tmp_path / name).write_text(content, encoding)
    assert texts(tmp_path / name, **flags) == POSTS


def test_flags_that_fit_hold_beside_one_that_does_not(tmp_path):
    (path := tmp_path / "a.csv").write_text(f"text;words\n{HEADLESS}", "cp1251")
    assert texts(path, text_column="words", encoding="cp1251", separator="~") == POSTS


@pytest.mark.parametrize("content", [TABLE, HEADLESS])
def test_a_header_is_not_taken_for_a_post(tmp_path, content):
    (path := tmp_path / "a.csv").write_text(content, "utf-8")
    assert texts(path, header_row=0, text_column="2", separator=";") == POSTS


def test_a_workbook_need_not_have_the_sheet(tmp_path):
    book = openpyxl.Workbook()
    for post in ["text", *POSTS]:
        book.active.append([post])
    book.save(tmp_path / "a.xlsx")
    assert texts(tmp_path / "a.xlsx", sheet="May") == POSTS


def test_where_nothing_fits_the_error_is_about_the_flag(tmp_path):
    (path := tmp_path / "a.csv").write_text("n,words\n1,a b\n")
    with pytest.raises(UserError, match="no column named 'body'"):
        texts(path, text_column="body")
