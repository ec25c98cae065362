"""Files that are misread easily, or that lie past a limit."""

import json
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import offenselab
from offenselab.data.own.labels import LabelMap
from offenselab.prediction.job import PredictionJob
from offenselab.prediction.running import predict_file
from offenselab.settings.files import FileOptions
from offenselab.tabular import decoding, delimited, records, workbooks
from offenselab.tabular.posts import open_posts
from offenselab_lite.errors import UserError
from tests.own_files import TO_TWO
from tests.serving import SVM


def posts(path):
    with open_posts(path, FileOptions(), labelled=False) as table:
        return [table.text(row) for row in table.rows]


def workbook(path, *edits):
    """One post, with replacements in the XML."""
    book = openpyxl.Workbook()
    for row in (["text"], ["POST"]):
        book.active.append(row)
    book.active["XFD2"].font = openpyxl.styles.Font(bold=True)
    book.save(path)
    with zipfile.ZipFile(path) as plain:
        parts = {name: plain.read(name).decode() for name in plain.namelist()}
    with zipfile.ZipFile(path, "w") as edited:
        for name, content in parts.items():
            for old, new in edits:
                content = content.replace(old, new)
            edited.writestr(name, content)
    return path


def test_a_style_in_the_last_column_does_not_pad_its_row(tmp_path):
    """This rests on openpyxl's private `_get_row`, which is why setup.py caps its version."""
    with workbook(tmp_path / "a.xlsx").open("rb") as file:
        sheet = workbooks._load(file, data_only=False).active
        assert list(sheet.iter_rows(values_only=True)) == [("text",), ("POST",)]


def test_quotes_swallow_no_posts_in_a_tsv_of_one_column(tmp_path):
    (tmp_path / "a.tsv").write_text('text\n"one\ntwo\nthree"\n')
    assert posts(tmp_path / "a.tsv") == ['"one', "two", 'three"']


def test_a_workbooks_escapes_and_its_strict_form(tmp_path):
    usual, strict = "schemas.openxmlformats.org", "purl.oclc.org/ooxml"
    edits = [
        (f"{usual}/{kind}/2006/", f"{strict}/{kind}/")
        for kind in ("spreadsheetml", "officeDocument")
    ]
    assert posts(workbook(tmp_path / "a.xlsx", ("POST", "_x00E9__xD83D__xDE21_"), *edits)) == [
        "é😡"
    ]


def test_a_row_beyond_any_sheet(tmp_path):
    with pytest.raises(UserError, match="1,048,576 rows"):
        posts(workbook(tmp_path / "a.xlsx", ('r="2"', 'r="2000000000"')))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"text": "a", "b": ' + "[" * 500 + "]" * 500 + "}", "nested over 100 deep"),
        (
            "".join(f'{{"text": "a", "k{n}": 1}}\n' for n in range(2001)),
            "over 2,000 different keys",
        ),
        (json.dumps({"text": "a" * 6000}), "5,000 characters at most"),
    ],
    ids=["deep", "keys", "line"],
)
def test_a_limit_is_named(tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(decoding, "MAX_LINE_CHARACTERS", 5000)
    (tmp_path / "a.jsonl").write_text(content)
    with pytest.raises(UserError, match=cause):
        posts(tmp_path / "a.jsonl")


def test_the_limit_on_a_post_holds_in_python_and_in_training(tmp_path):
    post = "a" * 100_001
    with pytest.raises(ValueError, match="over 100,000"):
        offenselab.load(SVM).predict([post])
    (tmp_path / "a.csv").write_text(f"text,label\n{post},ok\nidiot,rude\n")
    with pytest.raises(UserError, match="row 2: the post is over 100,000"):
        offenselab.train(tmp_path / "a.csv", model="svm", output_dir=tmp_path / "run")


def test_times_that_python_lacks_pass_through(tmp_path):
    late, fine = pa.array([2**50, None], pa.timestamp("ms")), pa.array([1, None], pa.time64("ns"))
    listed = pa.array([[2], None], pa.list_(pa.time64("ns")))
    zoned = pa.array([1, None], pa.timestamp("ms", "Nowhere/Known"))
    table = pa.table([["a", "b"], late, fine, listed, zoned], ["text", "a", "b", "c", "d"])
    pq.write_table(table, tmp_path / "a.parquet")
    for name in ("b.parquet", "b.csv"):
        predict_file(SVM, PredictionJob(tmp_path / "a.parquet", tmp_path / name))
    assert pq.read_table(tmp_path / "b.parquet").select(table.column_names).equals(table)
    assert "00:00:00.000000001,[ 00:00:00.000000002 ]" in (tmp_path / "b.csv").read_text()


@pytest.mark.parametrize(
    ("content", "output", "cause"),
    [
        ("data,Comments\nhello there,\n", "b.csv", "empty in every row.*data, Comments"),
        ("text" + ",c" * 16_383 + "\na" + ",1" * 16_383, "b.xlsx", "16,384 columns"),
    ],
    ids=["empty", "wide"],
)
def test_what_is_refused_before_scoring(tmp_path, content, output, cause):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(UserError, match=cause):
        predict_file(SVM, PredictionJob(tmp_path / "a.csv", tmp_path / output))


def test_json_in_cells_is_refused_and_an_idle_option_is_warned_of(tmp_path, warnings_logged):
    paths = tmp_path / "a.csv", tmp_path / "b.csv"
    paths[0].write_text('id,text\n1,"{""words"": ""hi""}"\n')
    with pytest.raises(UserError, match=r"holds JSON.*--text_column"):
        predict_file(SVM, PredictionJob(*paths))
    predict_file(SVM, PredictionJob(*paths, FileOptions("text", sheet="May")))
    assert "--sheet does nothing" in warnings_logged[0]


def test_the_label_map_renames_the_answers(tmp_path):
    (tmp_path / "a.txt").write_text("you stupid idiot\n")
    predict_file(
        SVM,
        PredictionJob(tmp_path / "a.txt", tmp_path / "b.jsonl", label_map=LabelMap.parse(TO_TWO)),
    )
    row = json.loads((tmp_path / "b.jsonl").read_text())
    assert (row["prediction"], row["p_keep"] + row["p_remove"]) == ("remove", pytest.approx(1))


def test_an_object_with_a_text_of_its_own_is_one_post(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"text": "hi", "to": [{"text": "bob"}]}, indent=1))
    assert posts(tmp_path / "a.json") == ["hi"]


def test_a_style_in_the_last_column_widens_no_row(tmp_path):
    with open_posts(workbook(tmp_path / "a.xlsx"), FileOptions(), labelled=False) as table:
        assert [row.cells for row in table.rows] == [["POST"]]
    with (tmp_path / "a.xlsx").open("rb") as file:
        assert list(map(len, workbooks._load(file, data_only=False).active.iter_rows())) == [1, 1]


@pytest.mark.parametrize("cell", [",a", ',"a"'])
def test_columns_have_a_limit(tmp_path, monkeypatch, cell):
    for module in (records, delimited):
        monkeypatch.setattr(module, "MAX_COLUMNS", 50)
    (tmp_path / "a.csv").write_text(f"text{cell * 49}\nhello{cell * 49}\n")
    assert posts(tmp_path / "a.csv") == ["hello"]
    (tmp_path / "a.csv").write_text(f"text{cell * 60}\nhello{cell * 60}\n")
    with pytest.raises(UserError, match="over 50 columns"):
        posts(tmp_path / "a.csv")


def test_carriage_returns_do_not_lift_the_limit_on_a_line(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_LINE_CHARACTERS", 5000)
    (tmp_path / "a.txt").write_bytes(b"first\n" + b"more\r" * 1001)
    with pytest.raises(UserError, match=r"line 2: .*5,000 characters"):
        posts(tmp_path / "a.txt")


def test_objects_with_keys_without_end_go_into_parquet_as_text(tmp_path):
    likes = [{f"user{n}_{k}": 1 for k in range(700)} for n in range(3)]
    (tmp_path / "a.json").write_text(json.dumps([{"text": "a", "likes": each} for each in likes]))
    predict_file(SVM, PredictionJob(tmp_path / "a.json", tmp_path / "b.parquet"))
    assert (
        list(map(json.loads, pq.read_table(tmp_path / "b.parquet")["likes"].to_pylist())) == likes
    )


def test_a_format_that_the_file_is_not_in_is_warned_of(tmp_path, warnings_logged):
    (tmp_path / "a.csv").write_text("id,text\n1,hi\n")
    predict_file(
        SVM, PredictionJob(tmp_path / "a.csv", tmp_path / "b.csv", FileOptions(file_format="xlsx"))
    )
    assert "--file_format does nothing" in warnings_logged[0]
