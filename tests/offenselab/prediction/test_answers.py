import numpy as np
import pandas as pd

from offenselab.models import loading
from offenselab.prediction.job import PredictionJob
from offenselab.prediction.running import predict_texts
from offenselab_lite.decisions import DecisionRule
from tests.offenselab.prediction.files import FRAME, LOAD, SVM, score
from tests.offenselab_lite.test_bases import tuned


def test_the_prediction_is_the_models_decision(posts, model, monkeypatch):
    monkeypatch.setattr(DecisionRule, "decide", lambda _, rows, labels: np.ones(rows.shape, bool))
    assert set(LOAD["csv"](score(posts, "out.csv")).prediction) == {", ".join(model.labels)}


def test_explanations_are_the_models(posts, model):
    expected = [", ".join(word for word, _ in words) for words in model.explain(FRAME.text)]
    assert any(expected)
    assert list(LOAD["jsonl"](score(posts, "out.jsonl", explain=True)).explanation) == expected


def test_a_post_past_the_limit_is_marked_and_named(tmp_path, model, messages):
    texts = ["a " * 50_000, "a, " * 50_000, "hello"]
    pd.DataFrame({"text": texts}).to_csv(tmp_path / "a.csv")
    found = pd.read_parquet(score(tmp_path / "a.csv", "out.parquet"))
    assert list(found.text) == texts
    assert found.prediction[1] == "unscored: over 100,000 characters"
    assert list(found[f"p_{model.labels[0]}"].isna()) == [False, True, False]
    assert "the input's row 3." in messages.messages[-1]


def test_texts_make_a_table(model):
    texts = ["you\nidiot", "long " * 30]
    header, *lines = predict_texts(SVM, texts, PredictionJob()).splitlines()
    assert header.split() == ["text", "prediction", *(f"p_{label}" for label in model.labels)]
    assert [line.split()[-1 - len(model.labels)] for line in lines] == model.predict(texts)


def test_the_explanation_stands_before_all_figures_even_a_bases(monkeypatch):
    monkeypatch.setattr(loading, "load", lambda _: (tuned(), None))
    header, row = predict_texts(SVM, ["please remove"], PredictionJob(explain=True)).splitlines()
    bases = ["base_toxic", "base_threat", "base_self_harm", "base_spam"]
    assert header.split() == ["text", "prediction", "explanation", "p_keep", "p_remove", *bases]
    assert row.split()[2:5] == ["remove", "remove", "0.020"]
