import csv
import datetime
import gzip
import io
import json
import random
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core_tf.errors import UserError
from offenselab.tabular import FileOptions, cell_text, open_posts

HEADER = ["id", "text", "label"]
ROWS = [
    ["1159533701283352577", 'it’s a “café”, or "two"; really', "bad"],
    ["007", "two\nlines", "None"],
    ["1e5", "NA", "1.0"],
]
ANY_TEXT = st.text(
    st.characters(codec="utf-8", exclude_categories=["Cc"], exclude_characters="\ufeff")
)
POSTS = st.lists(st.text('ab é,;|"\n\r\x85\u2028', max_size=8) | ANY_TEXT, min_size=1, max_size=6)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("reading")


@pytest.fixture(scope="module")
def read(folder):
    def read(content, name="posts.csv", labelled=False, **options):
        """The posts, with their rows in a list. With no content, the file is there already."""
        if content is not None:
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        with open_posts(folder / name, FileOptions(**options), labelled=labelled) as posts:
            return posts, list(posts.rows)

    return read


def table(found):
    posts, rows = found
    return [posts.columns, *([cell_text(cell) for cell in row.cells] for row in rows)]


def texts(found):
    posts, rows = found
    return [cell_text(row.cells[posts.text_column]) for row in rows]


def delimited(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def zipped(content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("posts.csv", content)
    return file.getvalue()


@given(POSTS, st.sampled_from(",;|\t"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_what_the_csv_module_writes_is_read_back(read, posts, delimiter, quoting):
    for rows in (
        [["n", "text"], *([f"n{n}", post] for n, post in enumerate(posts))],
        [["text", "n"], *([post, f"n{n}"] for n, post in enumerate(posts))],
    ):
        assert table(read(delimited(rows, delimiter=delimiter, quoting=quoting))) == rows


@given(POSTS)
def test_a_single_column_keeps_its_empty_posts(read, posts):
    assert texts(read(delimited([["text"], *zip(posts)]), header_row=1, separator=",")) == posts


@given(st.lists(st.text('a\t"\n', max_size=6), max_size=5))
def test_csv_with_tabs_trusts_its_quotes(read, posts):
    rows = [["n", "text"], *([str(n), post] for n, post in enumerate(posts))]
    assert table(read(delimited(rows, delimiter="\t"), file_format="csv")) == rows


@given(POSTS, st.booleans())
def test_what_the_json_module_writes_is_read_back(read, posts, ensure_ascii):
    lines = (json.dumps({"id": 2**63, "body": p}, ensure_ascii=ensure_ascii) + "\n" for p in posts)
    _, rows = read("".join(lines), "posts.jsonl")
    assert [row.cells for row in rows] == [[2**63, post] for post in posts]


@settings(max_examples=15)
@given(POSTS, st.sampled_from(["parquet", "xlsx"]))
def test_what_pandas_writes_is_read_back(read, folder, posts, suffix):
    posts = [post.replace("\r", "").replace("\ufffe", "").replace("\uffff", "") for post in posts]
    frame = pd.DataFrame({"n": range(len(posts)), "text": posts})
    if suffix == "parquet":
        frame.to_parquet(folder / "posts.parquet")
    else:
        frame.to_excel(folder / "posts.xlsx", index=False, engine="openpyxl")
    assert texts(read(None, f"posts.{suffix}")) == posts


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


@pytest.mark.parametrize(
    "lines",
    [
        ["hello, you", "", '"so" he said', "a\x85b", "nice,post"],
        ["well, yes", "well, no", "well, maybe"],
        ["thanks, post"],
    ],
)
def test_every_plain_line_is_a_post(read, lines):
    assert texts(read("\r\n".join(lines), "posts.txt")) == lines


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Tweet ID,Comment Text,Verdict", (0, 1, 2)),
        ("class,comment,text,label", (None, 2, 3)),
        ("category,body,ID", (2, 1, 0)),
    ],
)
def test_obvious_columns_are_found(read, header, expected):
    posts, _ = read(f"{header}\n", labelled=True)
    assert (posts.id_column, posts.text_column, posts.label_column) == expected


def test_a_row_that_reads_like_a_header_is_a_post(read):
    rows = [["", "message", "type", "language"], ["a", "halo", "text", "id"]]
    assert table(read(delimited(rows))) == rows


def test_a_count_of_comments_is_no_rival_to_the_text(read):
    assert texts(read("comments,message\n5,a b\n0,c\n")) == ["a b", "c"]
    assert texts(read("text,message\n5,a b\n0,c\n")) == ["5", "0"]


def test_a_named_column_of_objects_is_refused(read):
    with pytest.raises(UserError, match="objects or lists"):
        read('{"data": {"text": "a"}}', "posts.jsonl", text_column="data")


def test_a_carriage_return_ends_a_plain_line_only_where_nothing_else_does(read):
    assert texts(read("a\rb\nc\r\r\nd\re", "posts.txt")) == ["a\rb", "c", "d\re"]
    assert texts(read("a\rb\r", "posts.txt")) == ["a", "b"]


def test_json_may_hold_a_raw_tab(read):
    assert texts(read('{"text": "a\tb"}', "posts.jsonl")) == ["a\tb"]


def test_flags_settle_what_cannot_be_told(read):
    assert texts(read("a,b c\nd,e f\n", header_row=0, text_column="2")) == ["b c", "e f"]
    assert texts(read("x,y\nid,words\n1,hi\n", header_row=2, text_column="Words")) == ["hi"]
    assert texts(read("id~text\n1~a,b\n", separator="~")) == ["a,b"]
    assert texts(read("id,text\n", file_format="lines")) == ["id,text"]
    two = workbook(may=[["text"], ["a"]], june=[["text"], ["b"]])
    assert texts(read(two, "posts.xlsx", sheet="june")) == ["b"]


FOREIGN = {
    "shift_jis": "こんにちは、テストです",
    "euc_jp": "こんにちは",
    "gbk": "你好世界",
    "big5": "你好，這是測試",
    "euc_kr": "안녕하세요",
    "cp1251": "привет, мир",
    "koi8_r": "да",
    "cp1253": "καλημέρα",
    "cp1256": "مرحبا بالعالم",
    "cp1250": "zażółć gęślą",
    "mac_roman": "it’s a café",
}


@pytest.mark.parametrize("encoding", FOREIGN)
def test_another_encoding_is_refused_until_it_is_named(read, encoding):
    posts = ["plain"] * 200 + [FOREIGN[encoding]]
    content = delimited([["id", "text"], *enumerate(posts)]).encode(encoding)
    with pytest.raises(UserError, match=r"line 202: .*--encoding"):
        read(content)
    assert texts(read(content, encoding=encoding)) == posts


def test_windows_1252_is_read(read):
    posts = ["it’s 5 € – “so”…", "¿Qué? ¡Ñandú!", "créée à l’été", "não, ação", "Größe", "hääyö"]
    assert texts(read("\n".join(posts).encode("cp1252"), "posts.txt")) == posts


def test_json_keys_may_come_and_go(read):
    lines = ['{"text": "a \\ud83d"}'] * 100 + ['{"late": 1.50, "text": null}', "{}"]
    found = table(read("\n".join(lines), "posts.jsonl"))
    assert found[0] == ["text", "late"]
    assert found[-3:] == [["a \ufffd"], ["", "1.50"], ["", ""]]


def test_a_workbook_keeps_its_types_and_posts_saved_as_formulas(read, folder):
    day = datetime.datetime(2024, 1, 2)
    with pd.ExcelWriter(folder / "posts.xlsx", engine="xlsxwriter") as writer:
        pd.DataFrame({"about": ["notes"]}).to_excel(writer, sheet_name="cover", index=False)
        sheet = writer.book.add_worksheet("posts")
        sheet.write_row(0, 0, ["text", "likes", "day"])
        sheet.write_row(1, 0, ["a\x01b", 3])
        sheet.write_datetime(1, 2, day, writer.book.add_format({"num_format": "yyyy-mm-dd"}))
        sheet.write(2, 0, "=you fool")
        sheet.write_formula(2, 1, "=B2+1", None, 4)
    _, rows = read(None, "posts.xlsx")
    assert [row.cells for row in rows] == [["a\x01b", 3, day], ["=you fool", 4, None]]


@pytest.mark.parametrize("line", ["a,b", "a;comment", "x; text; id"])
@pytest.mark.parametrize("columns", [["text"], ["user", "body"]])
def test_a_first_post_of_many_lines_is_not_taken_for_the_table(read, columns, line):
    rows = [columns, [*columns[:-1], f"{line}\n" * 300], [*columns[:-1], "last"]]
    assert table(read(delimited(rows))) == rows


def test_a_quoted_post_may_pass_the_csv_modules_limit(read):
    limit = csv.field_size_limit()
    assert texts(read(f'id,text\n1,"{"a" * (limit + 1)}"\n')) == ["a" * (limit + 1)]
    assert csv.field_size_limit() == limit


MANY = delimited([["id", "text"], *((n, f"post {n * n}") for n in range(20_000))]).encode()
ERRORS = {
    "unobvious": ("a.csv", "id,words\n1,a b\n", "columns are 'id', 'words'. Pass --text_column"),
    "rivals": ("a.csv", "body,comment\na,b\n", "text in 'body' or 'comment'.*--text_column"),
    "no header": ("a.csv", "1,hello you\n2,bye\n", "--header_row"),
    "no header, and kinds": ("a.csv", "al,comment,a b\nbo,post,c\ncy,post,d\n", "--header_row"),
    "unobvious, unnamed": ("a.txt", "n,words\n1,a b\n2,c d\n", "--text_column"),
    "two separators": ("a.csv", "a,b;c\nd,e;f\n", "Pass --separator"),
    "ids": ("a.csv", "tweet_id,label\n849667487180259329,spam\n", "ids, but no text.*publisher"),
    "bare ids": ("a.txt", "849667487180259329\n849667487180259330\n", "ids, but no text"),
    "ragged": ("a.csv", "id,text\n1,a\n2,b, c\n", "line 3: a row should have 2 cells"),
    "open quote": ("a.csv", 'id,text\n1,"a\n2,b\n', "line 2: a double quote is not balanced"),
    "one column": ("a.csv", 'text\n"so" he said\n', r"line 2: .*\(text follows it\)"),
    "array": ("a.json", '[\n {"text": "a"}\n]', "is a JSON array"),
    "bad JSON": ("a.jsonl", '{"text": "a"}\n{"text": "b', "line 2: this is not valid JSON"),
    "nested": ("a.jsonl", '{"n": 1, "post": {"text": "a b"}}', "objects or lists, not posts"),
    "by column": ("a.json", '{"text": {"0": "a", "1": "b"}}', "objects or lists.*records"),
    "counts": ("a.csv", "comments,caption\n5,a b\n0,c d\n", "no obvious text column"),
    "links": ("a.csv", "post,words\nhttp://a.b/1,a b\nhttp://a.b/2,c\n", "no obvious text column"),
    "web page": ("a.xls", "\n<html><table><tr><td>text", "is a web page"),
    "cut gzip": ("a.csv.gz", gzip.compress(MANY)[:-500], "cut short"),
    "cut xlsx": ("a.xlsx", workbook(a=[["text"]])[:-500], "not a whole xlsx"),
    "cut Parquet": ("a.parquet", b"PAR1\x15\x04", "not valid Parquet"),
    "zip": ("a.zip", zipped("text\na\n"), "unpack it"),
    "xls": ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old .xls"),
    "binary": ("a.csv", random.Random(0).randbytes(2000), "is not text"),
    "sheets": ("a.xlsx", workbook(a=[["text"]], b=[["text"]]), "'a', 'b'. Pass --sheet"),
    "empty": ("a.csv", "", "is empty"),
    "blank": ("a.csv", "\n\n", "is empty"),
}


@pytest.mark.parametrize("case", ERRORS)
def test_errors_name_the_file_and_the_cause(read, case):
    name, content, message = ERRORS[case]
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        read(content, name)


def test_a_missing_label_column_file_or_a_folder_is_named(read):
    with pytest.raises(UserError, match=r"'text', 'mood'\. Pass --label_column"):
        read("text,mood\na,b\n", labelled=True)
    with pytest.raises(UserError, match=r"Cannot read .*nothing\.csv"):
        read(None, "nothing.csv")
    with pytest.raises(UserError, match="is a folder"):
        read(None, ".")


@pytest.mark.parametrize(
    "options",
    [{"encoding": "klingon"}, {"encoding": "hex"}, {"separator": "::"}, {"header_row": -1}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(UserError, match=f"--{next(iter(options))}"):
        FileOptions(**options)


@pytest.mark.real
@pytest.mark.parametrize("name", ["davidson/labeled_data.csv", "olid/olid-training-v1.0.tsv"])
def test_real_files_are_read_as_pandas_reads_them(real_data_dir, name):
    separator = "\t" if name.endswith("tsv") else ","
    frame = pd.read_csv(real_data_dir / name, sep=separator, dtype=str, keep_default_na=False)
    with open_posts(real_data_dir / name, FileOptions(), labelled=False) as posts:
        assert [row.cells for row in posts.rows] == frame.to_numpy().tolist()
