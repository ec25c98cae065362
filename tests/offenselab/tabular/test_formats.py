"""What each format's writers save is read back."""

import csv
import datetime
import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offenselab.settings.files import FileOptions
from offenselab.tabular.posts import open_posts
from tests.offenselab.tabular.contents import delimited, table, texts

ANY_TEXT = st.text(
    st.characters(codec="utf-8", exclude_categories=["Cc"], exclude_characters="\ufeff")
)
POSTS = st.lists(st.text('ab é,;|"\n\r\x85\u2028', max_size=8) | ANY_TEXT, min_size=1, max_size=6)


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


def test_a_quoted_post_may_pass_the_csv_modules_limit(read):
    limit = csv.field_size_limit()
    assert texts(read(f'id,text\n1,"{"a" * (limit + 1)}"\n')) == ["a" * (limit + 1)]
    assert csv.field_size_limit() == limit


@given(POSTS, st.booleans())
def test_what_the_json_module_writes_is_read_back(read, posts, ensure_ascii):
    lines = (json.dumps({"id": 2**63, "body": p}, ensure_ascii=ensure_ascii) + "\n" for p in posts)
    _, rows = read("".join(lines), "posts.jsonl")
    assert [row.cells for row in rows] == [[2**63, post] for post in posts]


def test_json_may_hold_a_raw_tab(read):
    assert texts(read('{"text": "a\tb"}', "posts.jsonl")) == ["a\tb"]


def test_json_keys_may_come_and_go(read):
    lines = ['{"text": "a \\ud83d"}'] * 100 + ['{"late": 1.50, "text": null}', "{}"]
    found = table(read("\n".join(lines), "posts.jsonl"))
    assert found[0] == ["text", "late"]
    assert found[-3:] == [["a \ufffd"], ["", "1.50"], ["", ""]]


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


def test_a_carriage_return_ends_a_plain_line_only_where_nothing_else_does(read):
    assert texts(read("a\rb\nc\r\r\nd\re", "posts.txt")) == ["a\rb", "c", "d\re"]
    assert texts(read("a\rb\r", "posts.txt")) == ["a", "b"]


@pytest.mark.real
@pytest.mark.parametrize("name", ["davidson/labeled_data.csv", "olid/olid-training-v1.0.tsv"])
def test_real_files_are_read_as_pandas_reads_them(real_data_dir, name):
    separator = "\t" if name.endswith("tsv") else ","
    frame = pd.read_csv(real_data_dir / name, sep=separator, dtype=str, keep_default_na=False)
    with open_posts(real_data_dir / name, FileOptions(), labelled=False) as posts:
        assert [row.cells for row in posts.rows] == frame.to_numpy().tolist()
