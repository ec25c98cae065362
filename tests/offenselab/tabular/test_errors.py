import gzip
import random

import pytest

from offenselab.settings.files import FileOptions
from offenselab_lite.errors import UserError
from tests.offenselab.tabular.contents import delimited, workbook, zipped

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
    "array": ("a.json", '[\n "a"\n]', "is a JSON array, but not of objects"),
    "bad JSON": ("a.jsonl", '{"text": "a"}\n{"text": "b', "line 2: this is not valid JSON"),
    "nested": ("a.jsonl", '{"n": 1, "post": {"words": "a b"}}', "not posts.*post.words"),
    "by column": ("a.json", '{"text": {"0": "a", "1": "b"}}', "objects or lists.*records"),
    "counts": ("a.csv", "comments,caption\n5,a b\n0,c d\n", "no obvious text column"),
    "links": ("a.csv", "post,words\nhttp://a.b/1,a b\nhttp://a.b/2,c\n", "no obvious text column"),
    "web page": ("a.xls", "\n<html><table><tr><td>text", "is a web page"),
    "cut gzip": ("a.csv.gz", gzip.compress(MANY)[:-500], "cut short"),
    "cut xlsx": ("a.xlsx", workbook(a=[["text"]])[:-500], "not a whole xlsx"),
    "zip of the future": (
        "a.xlsx",
        zipped({"a": ""}).replace(b"\x03\x14", b"\x03\xce"),
        "not a whole",
    ),
    "cut Parquet": ("a.parquet", b"PAR1\x15\x04", "not valid Parquet"),
    "zip": ("a.zip", zipped({"a.csv": "", "b.json": ""}), "a.csv.*b.json.*Unpack it"),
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
        FileOptions.from_dict(options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "punycode"}, "Check --encoding"),
        ({"header_row": 0, "text_column": "9" * 5000}, "no column named"),
    ],
)
def test_options_that_fit_no_file(read, options, message):
    with pytest.raises(UserError, match=message):
        read("id,text\n1,a\n", **options)
