"""The input's rows, columns and types come out again, in every format."""

import datetime
import decimal
import gzip
import itertools
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offenselab.tabular import workbook_writing
from offenselab_lite.errors import UserError
from tests.offenselab.prediction.files import FRAME, LOAD, assert_scored, rows_of, score, written

SAVE = {
    "csv": lambda path: FRAME.to_csv(path, index=False),
    "csv.gz": lambda path: FRAME.to_csv(path, index=False),
    "excel.csv": lambda path: FRAME.to_csv(path, index=False, sep=";", encoding="cp1252"),
    "bom.csv": lambda path: FRAME.to_csv(path, index=False, encoding="utf-8-sig"),
    "crlf.csv": lambda path: path.write_text(FRAME.to_csv(index=False), "utf-8", newline="\r\n"),
    "unicode.txt": lambda path: FRAME.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "tsv": lambda path: FRAME.to_csv(path, index=False, sep="\t"),
    "jsonl": lambda path: FRAME.to_json(path, lines=True, orient="records"),
    "jsonl.gz": lambda path: FRAME.to_json(path, lines=True, orient="records"),
    "xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=2),
    "parquet": lambda path: FRAME.to_parquet(path),
    "parquet.gz": lambda path: path.write_bytes(gzip.compress(FRAME.to_parquet())),
}


@pytest.mark.parametrize("form", SAVE)
def test_the_way_a_file_is_saved_changes_no_prediction(tmp_path, model, form):
    SAVE[form](tmp_path / f"posts.{form}")
    assert_scored(LOAD["csv"](score(tmp_path / f"posts.{form}", "out.csv")), model)


@pytest.mark.parametrize("suffix", LOAD)
def test_every_format_is_written(posts, model, suffix):
    assert_scored(LOAD[suffix](score(posts, f"out.{suffix}")), model)
    assert {path.name for path in posts.parent.iterdir()} == {"posts.csv", f"out.{suffix}"}


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_header_alone_gives_a_header(tmp_path, suffix):
    found = LOAD[suffix](score(written(tmp_path / "a.csv", "id,text\n"), f"out.{suffix}"))
    assert (len(found), list(found.columns[:3])) == (0, ["id", "text", "prediction"])


@settings(max_examples=20)
@given(st.lists(st.text('a =,"\t\r\n😂', max_size=6), min_size=1, max_size=5))
def test_text_comes_out_exactly(tmp_path_factory, texts):
    lines = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    source = written(tmp_path_factory.mktemp("exact") / "a.jsonl", lines)
    assert [row[0] for row in rows_of(score(source, "a.csv", spreadsheet_safe=False))[1:]] == texts


@settings(max_examples=40)
@given(st.lists(st.text("a1 =+-@',\"\t\r\n", max_size=5), min_size=1, max_size=5))
def test_csv_holds_no_formula_and_reads_back_as_it_was(tmp_path_factory, texts):
    texts = ["-1", *texts]
    lines = "".join(json.dumps({"text": text, "@id": "=1"}) + "\n" for text in texts)
    out = score(written(tmp_path_factory.mktemp("safe") / "a.jsonl", lines), "out.csv")
    for cell in itertools.chain.from_iterable(rows_of(out)):
        assert not cell.lstrip().startswith(tuple("=+-@")) or float(cell) < 0
    again = [json.loads(line) for line in score(out, "again.jsonl").read_text().splitlines()]
    assert [(row["text"], row["@id"]) for row in again] == [(text, "=1") for text in texts]


def test_text_that_no_xlsx_cell_holds_reads_back_whole(tmp_path):
    texts = ["=😂 _x0041_\x01 " * 9_000, "short", "a " * 20_000]
    source = written(tmp_path / "a.jsonl", "\n".join(json.dumps({"text": t}) for t in texts))
    again = score(score(source, "out.xlsx"), "again.jsonl").read_text().splitlines()
    assert [json.loads(line)["text"] for line in again] == texts


def test_json_keeps_its_digits_gaps_and_late_keys(tmp_path):
    lines = ['{"text": "a \\ud83d", "n": 1.10, "user": {"tags": [1e5, null, true]}}'] * 101
    lines += ['{"text": null, "late": 12345678901234567890123}']
    out = score(written(tmp_path / "a.jsonl", "\n".join(lines)), "out.jsonl")
    found = out.read_text(encoding="utf-8").splitlines()
    assert [line.partition(', "prediction"')[0] + "}" for line in found] == lines


def test_json_types_reach_parquet(tmp_path):
    rows = [
        {"text": "a", "id": 1, "score": 1, "mixed": 1, "user": {"tags": []}, "none": {}},
        {"text": "b", "id": 2**62 + 1, "score": 0.5, "mixed": "x", "user": {"tags": [True]}},
    ]
    source = written(tmp_path / "a.jsonl", "\n".join(map(json.dumps, rows)))
    found = pq.read_table(score(source, "out.parquet"), columns=list(rows[0])).to_pylist()
    assert found == [rows[0] | {"mixed": "1", "none": "{}"}, rows[1] | {"none": None}]


def test_parquet_keeps_its_types(tmp_path):
    table = pa.table(
        {
            "text": pa.array(["a", None], pa.large_string()),
            "id": pa.array([2**64 - 1, None], pa.uint64()),
            "at": pa.array([1_700_000_000_123_456_789, None], pa.timestamp("ns", "UTC")),
            "day": [datetime.date(2024, 1, 2), None],
            "share": pa.array([0.1, None], pa.float32()),
            "price": [decimal.Decimal("1.10"), None],
            "kind": pa.array(["x", "y"]).dictionary_encode(),
            "tags": [["a"], []],
            "counts": pa.array([[("a", 1)], None], pa.map_(pa.string(), pa.int8())),
            "raw": [b"\xff", None],
        }
    )
    source = tmp_path / "a.parquet"
    pq.write_table(table, source)
    found = pq.read_table(score(source, "out.parquet"), columns=table.column_names)
    assert found.equals(pq.read_table(source))
    first = [
        "a",
        str(2**64 - 1),
        "2023-11-14T22:13:20.123456789+00:00",
        "2024-01-02",
        "0.1",
        "1.10",
    ]
    assert rows_of(score(source, "out.csv"))[1][:6] == first
    cells = openpyxl.load_workbook(score(source, "out.xlsx")).active[2]
    assert [cell.value for cell in cells[:6]] == [
        *first[:3],
        datetime.datetime(2024, 1, 2),
        0.1,
        1.1,
    ]


def test_no_column_is_lost_to_another_of_its_name(tmp_path, model):
    source = written(tmp_path / "a.csv", "text,note,note,prediction\nhi,a,b,old\n")
    found = json.loads(score(source, "out.jsonl").read_text())
    assert [found["note"], found["note_2"], found["prediction"]] == ["a", "b", "old"]
    assert list(found)[4:] == ["prediction_2", *(f"p_{label}_2" for label in model.labels)]


def test_posts_never_become_formulas(tmp_path):
    texts = ["=1+1", "+1 you", "-ish", "@you", "#N/A", "a\x01b"]
    source = written(tmp_path / "a.txt", "\n".join(texts))
    cells = openpyxl.load_workbook(score(source, "out.xlsx")).active["A"][1:]
    assert {cell.data_type for cell in cells} == {"s"}
    assert [cell.value for cell in cells] == [*texts[:5], "a_x0001_b"]
    safe = rows_of(score(source, "safe.csv", spreadsheet_safe=True))
    assert [row[0] for row in safe] == ["\ufefftext", *(f"'{t}" for t in texts[:4]), *texts[4:]]


def test_the_limits_of_xlsx_are_told(tmp_path, posts, monkeypatch, messages):
    out = score(written(tmp_path / "a.txt", "hi\n" + "😂 " * 12_000), "out.xlsx")
    cut = openpyxl.load_workbook(out).active["A3"].value
    assert cut.endswith("[cut to fit the cell]") and len(cut.encode("utf-16-le")) <= 2 * 32_767
    assert "was cut, and marked, in the input's row 2." in messages.text
    monkeypatch.setattr(workbook_writing, "MAX_ROWS", 6)
    with pytest.raises(UserError, match="holds 6 rows, and there are 7"):
        score(posts, "big.xlsx")
