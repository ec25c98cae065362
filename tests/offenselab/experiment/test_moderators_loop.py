"""Policies, review sheets, and one model against another."""

import csv
import json
import re

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score

import offenselab
import offenselab_lite
from offenselab.cli.main import main
from offenselab.console import log
from offenselab.evaluation.policies import Traffic, estimate_base_rate
from offenselab.evaluation.scoring import Scored
from offenselab.export.writing import export_model
from offenselab.operations.diffing import diff_models
from offenselab.operations.policy_setting import _traffic
from offenselab.prediction.job import PredictionJob
from offenselab.prediction.running import predict_file
from offenselab.settings.aim import Aim
from offenselab_lite.decisions import Policy
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme
from tests.own_files import TO_TWO, TWO, demo_rows, own, write_csv
from tests.serving import SVM, serving


def scores(random, abusive, posts):
    """Calibrated where half of the posts are abusive."""
    return 1 / (1 + np.exp(-4 * random.normal(2 if abusive else -2, 1, posts)))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("loop")
    file = write_csv(folder / "log.csv", demo_rows(TWO))
    dev = write_csv(folder / "dev.csv", demo_rows(TWO, "dev"))
    return offenselab.train(file, dev_file=dev, model="svm", output_dir=folder / "run")


@given(st.integers(0, 50))
@settings(max_examples=10)
def test_the_forecast_comes_true_on_rarer_abuse(seed):
    random = np.random.default_rng(seed)
    dev = Traffic(scores(random, True, 20_000), scores(random, False, 20_000), base_rate=0.03)
    review, remove = dev.thresholds(Aim(precision=0.9, recall=0.99))
    abusive, harmless = scores(random, True, 6000), scores(random, False, 194_000)
    right, wrong = (abusive > remove).sum(), (harmless > remove).sum()
    forecast = dev.forecast(review, remove)
    assert right / (right + wrong) == pytest.approx(forecast.precision.value, abs=0.04)
    assert (abusive > review).mean() == pytest.approx(forecast.recall.value, abs=0.01)
    assert forecast.removals.value == pytest.approx((right + wrong) / 20, rel=0.06)
    assert 0.9 <= forecast.precision.low < 0.93
    assert 0.989 < forecast.recall.low < 0.992


def test_a_review_band_takes_its_share_of_traffic():
    random = np.random.default_rng(0)
    dev = Traffic(scores(random, True, 5000), scores(random, False, 5000), base_rate=0.1)
    thresholds = dev.thresholds(Aim(precision=0.95, review_share=0.05))
    assert 480 < dev.forecast(*thresholds).reviews.high <= 505


@pytest.mark.parametrize(
    "aim",
    [Aim(precision=0.9), Aim(precision=0.9, recall=0.95), Aim(precision=0.9, review_share=0.25)],
    ids=str,
)
def test_self_harm_alone_is_forecast_as_a_review_and_backs_no_precision(aim):
    random, scheme = np.random.default_rng(0), LabelScheme(("toxic", "self_harm"), multi_label=True)
    truth = np.repeat([[True, False], [False, True], [False, False]], [2000, 2000, 6000], axis=0)
    probabilities = 1 / (1 + np.exp(-random.normal(np.where(truth, [1, 6], [-1.5, -6]))))
    dev = _traffic(Scored(scheme, [], truth, probabilities), scheme.names)
    policy = Policy(scheme.names, *dev.thresholds(aim))
    outcomes = np.array(policy.outcomes(probabilities, scheme))
    forecast = dev.forecast(policy.review_above, policy.remove_above)
    precision = truth[outcomes == "remove", 0].mean()
    assert 0.9 <= precision == pytest.approx(forecast.precision.value, abs=0.005)
    assert forecast.removals.value == pytest.approx((outcomes == "remove").sum(), abs=3)
    assert forecast.reviews.value == pytest.approx((outcomes == "review").sum(), abs=3)
    assert (outcomes == "review").mean() <= (aim.review_share or 1)
    assert (outcomes[truth.any(axis=1)] != "keep").mean() >= (aim.recall or 0)


def test_no_precision_is_promised_where_self_harm_is_the_only_harm():
    scheme = LabelScheme(("fine", "self_harm"), harmless="fine")
    truth = np.repeat(np.eye(2, dtype=bool), 200, axis=0)
    dev = _traffic(Scored(scheme, [], truth, np.where(truth, 0.9, 0.1)), scheme.harms)
    assert dev.forecast(*dev.thresholds(Aim(recall=0.9))).removals.value < 1
    with pytest.raises(UserError, match="no post is removed"):
        dev.thresholds(Aim(precision=0.9))


def test_the_base_rate_is_estimated_without_labels():
    random = np.random.default_rng(0)
    traffic = np.r_[scores(random, True, 300), scores(random, False, 9700)]
    assert estimate_base_rate(traffic, dev_rate=0.5) == pytest.approx(0.03, abs=0.005)


@pytest.mark.slow
def test_a_policy_shows_in_python_files_exports_and_the_server(trained, tmp_path):
    run, aims = tmp_path / "policy", ["--precision=0.55", "--recall=0.93", "--base_rate=0.5"]
    main(["threshold", str(trained.folder), *aims, f"--output_dir={run}"])
    model, posts = offenselab.load(run), [text for text, _ in demo_rows(TWO, "dev")]
    outcomes = model.moderate(posts)
    assert model.predict(posts) == trained.model.predict(posts)
    assert set(outcomes) == {"keep", "review", "remove"}
    assert (model.predict_proba(posts)[:, 1] < trained.model.predict_proba(posts)[:, 1]).all()

    predict_file(
        run,
        PredictionJob(write_csv(tmp_path / "a.csv", zip(posts), ["text"]), tmp_path / "b.jsonl"),
    )
    assert [json.loads(line)["outcome"] for line in (tmp_path / "b.jsonl").open()] == outcomes
    export_model(run, tmp_path / "export", overwrite=False, export_format="onnx")
    assert offenselab_lite.load(tmp_path / "export").moderate(posts) == outcomes
    with serving(tmp_path / "export") as server:
        assert [
            r["outcome"] for r in server.call("/v1/classify", {"posts": posts})[1]["results"]
        ] == outcomes


@pytest.mark.parametrize("is_like_dev", [True, False])
def test_a_promise_that_the_test_set_breaks_is_a_warning(is_like_dev, tmp_path, warnings_logged):
    posts, labels = zip(*demo_rows(TWO, "test"), strict=True)
    swapped = ["keep" if label == "remove" else "remove" for label in labels]
    test = zip(posts, labels if is_like_dev else swapped, strict=True)
    run = offenselab.train(
        write_csv(tmp_path / "log.csv", demo_rows(TWO)),
        dev_file=write_csv(tmp_path / "dev.csv", demo_rows(TWO, "dev")),
        test_file=write_csv(tmp_path / "test.csv", test),
        model="svm",
        output_dir=tmp_path / "run",
    )
    main(["threshold", str(run.folder), "--precision=0.7"])
    assert any("posts like dev's" in message for message in warnings_logged) != is_like_dev


def test_outcomes_are_counted_and_two_policies_compared(trained, tmp_path, monkeypatch):
    runs, rows = [tmp_path / "lax", tmp_path / "strict"], demo_rows(TWO, "test")
    for run, recall in zip(runs, (0.6, 0.93), strict=True):
        main(["threshold", str(trained.folder), f"--recall={recall}", f"--output_dir={run}"])
    posts, file = [text for text, _ in rows], write_csv(tmp_path / "a.csv", rows)
    old, new = (offenselab.load(run).moderate(posts) for run in runs)
    changed = [post for post, a, b in zip(posts, old, new, strict=True) if a != b]
    assert changed
    assert [row[1] for row in diff_models(*runs, own(test_file=str(file))).changed.rows] == changed

    monkeypatch.setattr(log, "info", (said := []).append)
    predict_file(runs[1], PredictionJob(file, tmp_path / "b.csv"))
    assert re.search(rf"review +{new.count('review')} ", said[-1])


def test_flipped_labels_come_first_and_the_sheet_trains(tmp_path):
    openings = {"keep": "thanks for the lovely", "remove": "you idiot, delete that"}
    rows = [(f"{openings[label]} map {n}", label) for n in range(100) for label in openings]
    flipped = {text for text, _ in rows[::21]}
    other = {"keep": "remove", "remove": "keep"}
    rows = [
        ("=1+1", "keep"),
        *((text, other[label] if text in flipped else label) for text, label in rows),
    ]
    main(["review", str(write_csv(tmp_path / "log.csv", rows))])
    _, *sheet = openpyxl.load_workbook(tmp_path / "log.review.xlsx").active.iter_rows()
    assert sorted((row[1].value, row[2].value) for row in sheet) == sorted(rows)
    assert {row[1].data_type for row in sheet} == {"s"}
    assert sum(row[1].value in flipped for row in sheet[: len(flipped) + 1]) == len(flipped)
    run = offenselab.train(tmp_path / "log.review.xlsx", model="svm", output_dir=tmp_path / "run")
    assert run.model.labels == ("keep", "remove")
    with pytest.raises(SystemExit):  # Someone may have corrected it.
        main(["review", str(tmp_path / "log.csv")])


def test_the_labels_of_a_fasttext_file_are_checked_into_a_sheet_of_its_own_name(tmp_path):
    rows = demo_rows(TWO)[:60]
    lines = (f"__label__{label} {text}\n" for text, label in rows)
    (tmp_path / "log.01.txt").write_text("".join(lines), "utf-8")
    main(["review", str(tmp_path / "log.01.txt")])
    _, *sheet = openpyxl.load_workbook(tmp_path / "log.01.review.xlsx").active.values
    assert sorted(row[1:3] for row in sheet) == sorted(rows)


def test_labels_inside_annotations_are_checked_without_a_flag(tmp_path):
    rows = demo_rows(TWO)[:60]
    votes = [(text, json.dumps([{"user": 1, "value": label}])) for text, label in rows]
    main(["review", str(write_csv(tmp_path / "log.csv", votes, ["text", "responses"]))])
    _, *sheet = openpyxl.load_workbook(tmp_path / "log.review.xlsx").active.values
    assert sorted(row[1:3] for row in sheet) == sorted(votes)
    assert {row[3] for row in sheet} == {label for _, label in rows}


def test_unlabelled_posts_come_by_doubt_without_near_repeats(trained, tmp_path):
    posts = [text for text, _ in demo_rows(TWO, "dev")]
    file = write_csv(
        tmp_path / "new.csv", zip([*posts, *(f"{p.upper()} 2!" for p in posts)]), ["text"]
    )
    main(
        [
            "review",
            str(file),
            f"--model_dir={trained.folder}",
            "--top=10",
            f"--output={tmp_path / 'a.csv'}",
        ]
    )
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as sheet:
        chosen = [row["text"].lstrip("'") for row in csv.DictReader(sheet)]
    assert len({post.lower().removesuffix(" 2!") for post in chosen}) == 10
    sureness = [trained.model.predict_proba(each).max(axis=1).mean() for each in (chosen, posts)]
    assert sureness[0] < sureness[1] - 0.1


def test_two_models_with_other_labels_on_one_file(trained, tmp_path):
    rows = demo_rows(TWO, "test")
    file = write_csv(tmp_path / "a.csv", rows)
    diff = diff_models(SVM, trained.folder, own(test_file=str(file), label_map=TO_TWO))
    posts, truth = zip(*rows, strict=True)
    old = [
        "keep" if label == "neither" else "remove" for label in offenselab.load(SVM).predict(posts)
    ]
    new = trained.model.predict(posts)
    assert diff.leads["macro-F1"].scores == pytest.approx(
        [f1_score(truth, a, average="macro") for a in (new, old)]
    )
    assert {row[1] for row in diff.changed.rows} == {
        p for p, a, b in zip(posts, old, new, strict=True) if a != b
    }
    main(["diff", str(SVM), str(trained.folder), f"--test_file={file}", f"--label_map={TO_TWO}"])
