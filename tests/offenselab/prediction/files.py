"""Files to score, and ways to read the answers."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd

from offenselab.prediction.job import PredictionJob
from offenselab.prediction.running import predict_file

STORED = Path(__file__).parents[2] / "stored/format_1"
SVM = STORED / "svm"
FRAME = pd.DataFrame(
    {
        "id": ["1159533701283352577", "007", "1e5", "4", "5", "6", "7"],
        "text": ['it’s a “café”, or "two"', "you\nidiot", "NA", "", " ", "@you fool", "-1"],
    }
)
AS_TEXT = {"dtype": str, "keep_default_na": False}
GUARDED = {"'@you fool": "@you fool"}
LOAD = {
    "csv": lambda path: pd.read_csv(path, **AS_TEXT).replace({"text": GUARDED}),
    "tsv.gz": lambda path: pd.read_csv(path, sep="\t", **AS_TEXT).replace({"text": GUARDED}),
    "jsonl": lambda path: pd.read_json(path, lines=True, dtype=False),
    "xlsx": lambda path: pd.read_excel(path, **AS_TEXT),
    "parquet": pd.read_parquet,
}


def score(source, name, model_dir=SVM, overwrite=False, **settings):
    destination = source.parent / name
    predict_file(model_dir, PredictionJob(source, destination, **settings), overwrite=overwrite)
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
