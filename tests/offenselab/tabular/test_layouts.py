"""Finding the table in a file: its header, its separator and its rows."""

import pytest

from tests.offenselab.tabular.contents import delimited, table, texts, workbook

HEADER = ["id", "text", "label"]
ROWS = [
    ["1159533701283352577", 'it’s a “café”, or "two"; really', "bad"],
    ["007", "two\nlines", "None"],
    ["1e5", "NA", "1.0"],
]
LAID_OUT = {
    "title": [["Comments"], [], HEADER, *ROWS],
    "padded title": [["Exported", "3 May", ""], ["", "", ""], HEADER, *ROWS],
    "caption": [["Type", "Comments", ""], ["Date", "3 May", ""], [], HEADER, *ROWS],
    "merged band": [["Post", "", "Review"], HEADER, *ROWS],
    "blank rows": [[], HEADER, ROWS[0], [], ["", "", ""], *ROWS[1:], []],
    "repeated header": [HEADER, ROWS[0], HEADER, *ROWS[1:]],
    "empty last column": [[*row, ""] for row in [HEADER, *ROWS]],
}


@pytest.mark.parametrize("layout", LAID_OUT)
@pytest.mark.parametrize("name", ["posts.csv", "posts.txt", "posts.xlsx"])
def test_the_layout_changes_nothing(read, name, layout):
    rows = LAID_OUT[layout]
    content = workbook(posts=rows) if name.endswith("xlsx") else delimited(rows, delimiter=";")
    assert table(read(content, name)) == [HEADER, *ROWS]


def test_rows_are_numbered_as_a_person_would_find_them(read):
    rows = LAID_OUT["title"]
    assert [row.number for row in read(delimited(rows))[1]] == [4, 5, 7]
    assert [row.number for row in read(workbook(posts=rows), "posts.xlsx")[1]] == [4, 5, 6]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("text\nhello, you\ntext\ngreat, comment\n", ["hello, you", "text", "great, comment"]),
        ("Report\n\ntext\nhello\n", ["hello"]),
        ('text,\nhello,\n"a, b",\n', ["hello", "a, b"]),
    ],
)
def test_a_single_column(read, content, expected):
    assert texts(read(content)) == expected


def test_a_row_that_reads_like_a_header_is_a_post(read):
    rows = [["", "message", "type", "language"], ["a", "halo", "text", "id"]]
    assert table(read(delimited(rows))) == rows


@pytest.mark.parametrize("line", ["a,b", "a;comment", "x; text; id"])
@pytest.mark.parametrize("columns", [["text"], ["user", "body"]])
def test_a_first_post_of_many_lines_is_not_taken_for_the_table(read, columns, line):
    rows = [columns, [*columns[:-1], f"{line}\n" * 300], [*columns[:-1], "last"]]
    assert table(read(delimited(rows))) == rows


def test_flags_settle_what_cannot_be_told(read):
    assert texts(read("a,b c\nd,e f\n", header_row=0, text_column="2")) == ["b c", "e f"]
    assert texts(read("x,y\nid,words\n1,hi\n", header_row=2, text_column="Words")) == ["hi"]
    assert texts(read("id~text\n1~a,b\n", separator="~")) == ["a,b"]
    assert texts(read("id,text\n", file_format="lines")) == ["id,text"]
    two = workbook(may=[["text"], ["a"]], june=[["text"], ["b"]])
    assert texts(read(two, "posts.xlsx", sheet="june")) == ["b"]
