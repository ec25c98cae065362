import csv
import datetime
import decimal
import gzip
import json
import logging
import random
import resource
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import offenselab
from core_tf.errors import UserError
from offenselab.console import log
from offenselab.models.model import Model
from offenselab.prediction import Job, default_destination, predict_file, predict_texts, scoring
from offenselab.prediction.workspace import Workspace
from offenselab.tabular import FileOptions, workbook_writing

STORED = Path(__file__).parents[2] / "stored/format_1"
SVM = STORED / "svm"
FRAME = pd.DataFrame(
    {
        "id": ["1159533701283352577", "007", "1e5", "4", "5", "6", "7"],
        "text": ['it’s a “café”, or "two"', "you\nidiot", "NA", "", " ", "@you fool", "-1"],
    }
)
AS_TEXT = {"dtype": str, "keep_default_na": False}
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
LOAD = {
    "csv": lambda path: pd.read_csv(path, **AS_TEXT),
    "tsv.gz": lambda path: pd.read_csv(path, sep="\t", **AS_TEXT),
    "jsonl": lambda path: pd.read_json(path, lines=True, dtype=False),
    "xlsx": lambda path: pd.read_excel(path, **AS_TEXT),
    "parquet": pd.read_parquet,
}


@pytest.fixture(scope="module")
def model():
    return offenselab.load(SVM)


@pytest.fixture
def messages(caplog, monkeypatch):
    monkeypatch.setattr(log, "handlers", [caplog.handler])
    monkeypatch.setattr(log, "propagate", False)
    caplog.set_level(logging.INFO, log.name)
    return caplog


@pytest.fixture
def posts(tmp_path):
    SAVE["csv"](tmp_path / "posts.csv")
    return tmp_path / "posts.csv"


def score(source, name, model_dir=SVM, overwrite=False, **settings):
    destination = source.parent / name
    predict_file(model_dir, Job(source, destination, **settings), overwrite=overwrite)
    return destination


def written(path, content):
    path.write_text(content, encoding="utf-8")
    return path


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def assert_scored(found, model):
    columns = [f"p_{label}" for label in model.labels]
    assert list(found.columns) == ["id", "text", "prediction", *columns]
    assert list(found.id) == list(FRAME.id)
    assert [text.replace("\r\n", "\n") for text in found.text] == list(FRAME.text)
    assert list(found.prediction) == model.predict(FRAME.text)
    expected = model.predict_proba(FRAME.text)
    np.testing.assert_allclose(found[columns].astype(float), expected, atol=1e-6)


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
    assert [row[0] for row in rows_of(score(source, "out.csv"))[1:]] == texts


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


def test_a_post_past_the_limit_is_marked_and_named(tmp_path, model, messages):
    texts = ["a " * 50_000, "a, " * 50_000, "hello"]
    pd.DataFrame({"text": texts}).to_csv(tmp_path / "a.csv")
    found = pd.read_parquet(score(tmp_path / "a.csv", "out.parquet"))
    assert list(found.text) == texts
    assert found.prediction[1] == "unscored: over 100,000 characters"
    assert list(found[f"p_{model.labels[0]}"].isna()) == [False, True, False]
    assert "the input's row 3." in messages.messages[-1]


def test_the_limits_of_xlsx_are_told(tmp_path, posts, monkeypatch, messages):
    out = score(written(tmp_path / "a.txt", "hi\n" + "😂 " * 12_000), "out.xlsx")
    cut = openpyxl.load_workbook(out).active["A3"].value
    assert cut.endswith("[cut to fit the cell]") and len(cut.encode("utf-16-le")) <= 2 * 32_767
    assert "was cut, and marked, in the input's row 2." in messages.text
    monkeypatch.setattr(workbook_writing, "MAX_ROWS", 6)
    with pytest.raises(UserError, match="holds 6 rows, and there are 7"):
        score(posts, "big.xlsx")


def test_the_prediction_is_the_models_decision(posts, monkeypatch):
    monkeypatch.setattr(Model, "decide", lambda _, rows: [("rude", "threat")] * len(rows))
    assert set(LOAD["csv"](score(posts, "out.csv")).prediction) == {"rude, threat"}


def test_explanations_are_the_models(posts, model):
    expected = [", ".join(word for word, _ in words) for words in model.explain(FRAME.text)]
    assert any(expected)
    assert list(LOAD["csv"](score(posts, "out.csv", explain=True)).explanation) == expected


def test_texts_make_a_table(model):
    texts = ["you\nidiot", "long " * 30]
    header, *lines = predict_texts(SVM, texts).splitlines()
    assert header.split() == ["text", "prediction", *(f"p_{label}" for label in model.labels)]
    assert [line.split()[-1 - len(model.labels)] for line in lines] == model.predict(texts)


@pytest.mark.parametrize("count", [3, 9])
def test_shards_join_into_the_whole(posts, count):
    shards = [score(posts, f"{n}.csv", num_shards=count, shard_index=n) for n in range(count)]
    joined = [row for shard in shards for row in rows_of(shard)[1:]]
    assert joined == rows_of(score(posts, "whole.csv"))[1:]


def test_default_names():
    assert default_destination(Path("d/a.b.csv.gz"), 1, 0) == Path("d/a.b.predictions.csv.gz")
    assert default_destination(Path("a.txt"), 4, 1) == Path("a.predictions-00001-of-00004.tsv")
    assert default_destination(None, 1, 0) is None


@pytest.mark.parametrize("link", [None, Path.symlink_to, Path.hardlink_to])
def test_the_input_is_never_overwritten(posts, link):
    if link:
        link(posts.with_name("link.csv"), posts)
    with pytest.raises(UserError, match="is the input itself"):
        score(posts, "link.csv" if link else posts.name, overwrite=True)


def test_an_output_is_replaced_only_on_request(posts):
    out = written(posts.with_name("out.csv"), "mine")
    with pytest.raises(UserError, match="exists already"):
        score(posts, out.name)
    assert out.read_text() == "mine"
    assert len(rows_of(score(posts, out.name, overwrite=True))) == 1 + len(FRAME)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("out.dat", {}, "names no format"),
        ("out.xlsx.gz", {}, "names no format"),
        (".", {}, "is a folder"),
        ("posts.csv/out.csv", {}, "Cannot write"),
        ("out.jsonl", {"spreadsheet_safe": True}, "is for CSV and TSV"),
        ("out.csv", {"num_shards": 2, "shard_index": 2}, "must be below 2"),
    ],
)
def test_a_job_that_cannot_work_is_refused(posts, name, settings, message):
    with pytest.raises(UserError, match=message):
        score(posts, name, **settings)


def test_a_bad_last_row_leaves_nothing_behind(tmp_path):
    source = written(tmp_path / "a.csv", "id,text\n" + "1,a\n" * 600 + "2,b,c\n")
    with pytest.raises(UserError, match="line 602"):
        score(source, "out.csv")
    assert list(tmp_path.iterdir()) == [source]


def test_two_jobs_cannot_share_an_output(posts):
    with Workspace(posts.with_name("out.csv")).locked():  # noqa: SIM117
        with pytest.raises(UserError, match="Another job"):
            score(posts, "out.csv")


@pytest.fixture
def scored_texts(monkeypatch):
    """Batches hold two posts, and the third batch is interrupted."""
    batches, original = [], Model.predict_proba

    def predict_proba(self, texts):
        batches.append(texts)
        if len(batches) == 3:
            raise KeyboardInterrupt
        return original(self, texts)

    monkeypatch.setattr(scoring, "_BATCH_ROWS", 2)
    monkeypatch.setattr(Model, "predict_proba", predict_proba)
    return batches


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "xlsx", "parquet"])
def test_an_interrupted_job_goes_on_where_it_stopped(posts, model, scored_texts, suffix):
    out = written(posts.with_name(f"out.{suffix}"), "old")
    with pytest.raises(KeyboardInterrupt):
        score(posts, out.name, overwrite=True)
    assert out.read_text() == "old"
    with next(posts.parent.rglob("answers.jsonl")).open("a") as journal:
        journal.write('[["torn')
    score(posts, out.name)
    assert [text for batch in scored_texts[3:] for text in batch] == list(FRAME.text[4:])
    assert_scored(LOAD[suffix](out), model)


@pytest.mark.parametrize("change", ["model", "input", "--text_column", "shard"])
def test_another_job_does_not_take_over_its_answers(posts, scored_texts, change):
    with pytest.raises(KeyboardInterrupt):
        score(posts, "out.csv")
    other = {
        "model": {"model_dir": STORED / "nb"},
        "--text_column": {"options": FileOptions(text_column="id")},
        "shard": {"num_shards": 2},
    }.get(change, {})
    if change == "input":
        posts.write_bytes(posts.read_bytes().replace(b"fool", b"hero"))
    with pytest.raises(UserError, match=f"differs from this one in its {change}"):
        score(posts, "out.csv", **other)
    afresh = score(posts, "out.csv", overwrite=True, **other)
    assert rows_of(afresh) == rows_of(score(posts, "clean.csv", **other))


def test_a_file_that_appears_meanwhile_is_kept(posts, monkeypatch):
    original, out = Model.decide, posts.with_name("out.csv")
    monkeypatch.setattr(Model, "decide", lambda *a: shutil.copy(posts, out) and original(*a))
    with pytest.raises(UserError, match="written by something else"):
        score(posts, out.name)
    assert out.read_bytes() == posts.read_bytes()


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_job_that_ran_out_of_space_goes_on(tmp_path, suffix):
    texts = [random.Random(number).randbytes(100).hex() for number in range(600)]
    source = written(tmp_path / "a.txt", "\n".join(texts))
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, usual[1]))
    try:
        with pytest.raises((OSError, UserError), match=r"too large|Free some space"):
            score(source, f"out.{suffix}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert list(LOAD[suffix](score(source, f"out.{suffix}")).text) == texts
