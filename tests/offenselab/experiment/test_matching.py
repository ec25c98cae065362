"""`offenselab match`, against old services whose scores are a known function of a model's."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit

import offenselab
import offenselab_lite
from offenselab.cli.main import main
from offenselab.data import load_task
from offenselab.data.own.old_scores import read_old_scores
from offenselab.evaluation.old_scale import fit_map
from offenselab.settings.aim import Aim
from offenselab.settings.files import FileOptions
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme
from offenselab_lite.networks import without_early_exit
from offenselab_lite.store import load
from tests.plans import export_run, set_threshold
from tests.serving import serving

DEMO = load_task("demo")
POSTS = [*DEMO.train, *DEMO.dev, *DEMO.test]
TEXTS = [post.text for post in POSTS]
LABELS = ("toxic", "severe_toxic", "threat", "self_harm")
SCHEME = LabelScheme(LABELS, multi_label=True)


def old_service(scores):
    return expit(0.6 * logit(scores) + 1.2)


@pytest.fixture(scope="module")
def linear(tmp_path_factory):
    rows = [(post.text, 1 - post.target[2], post.target[0]) for post in POSTS[:200]]
    return offenselab.train(
        pd.DataFrame(rows, columns=["text", "toxic", "identity_hate"]),
        label_columns="toxic,identity_hate",
        model="lr",
        output_dir=tmp_path_factory.mktemp("linear"),
    )


@pytest.fixture(scope="module")
def log(linear):
    logits = logit(linear.model.predict_proba(TEXTS[200:]))
    old = expit(2 * (logits - logits.mean(axis=0)) / logits.std(axis=0))
    return pd.DataFrame({"text": TEXTS[200:], "toxicity": old[:, 0], "identity_attack": old[:, 1]})


@pytest.fixture(scope="module")
def from_ready(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ready")
    old = old_service(offenselab.load("moderation").predict_proba(TEXTS[:60])[:, 0])
    frame = pd.DataFrame({"text": TEXTS[:60], "toxicity": old})
    return offenselab.match(frame, "toxicity", output_dir=folder)


def invented(posts, seed=0):
    """Returns a model's scores, and an old service's that also count its `threat` as toxic."""
    generator = np.random.default_rng(seed)
    logits = generator.normal(-2, 3, (posts, len(LABELS)))
    return expit(logits), expit(logits @ [0.5, 0, 0.3, 0] + generator.normal(0, 0.3, posts))


def test_on_new_posts_the_map_flags_the_same_posts_and_as_many():
    fitted, (ours, old) = fit_map(*invented(2000), SCHEME, "toxic"), invented(20_000, seed=1)
    for level in (0.1, 0.5, 0.7, 0.9):
        now, then = fitted.scores(ours) >= level, old >= level
        assert (now == then).mean() > 0.93
        assert now.mean() == pytest.approx(then.mean(), abs=0.01)


@pytest.mark.parametrize("kept", [lambda old: old < 0.3, lambda old: old > 0.6])
def test_a_file_with_one_end_of_the_scale_still_reaches_the_other(kept):
    ours, old = invented(3000)
    fitted = fit_map(ours[kept(old)], old[kept(old)], SCHEME, "toxic")
    harmless, abusive = fitted.scores(np.array([[0.001] * 4, [0.999] * 4]))
    assert harmless < 0.05 and abusive > 0.95


def test_rounded_scores_reach_the_level_that_they_equal():
    ours, old = invented(2000)
    new = fit_map(ours, old.round(1), SCHEME, "toxic").scores(ours)
    assert (new >= 0.5).mean() == pytest.approx((old.round(1) >= 0.5).mean(), abs=0.002)


@settings(max_examples=25, deadline=None)
@given(st.lists(st.floats(0, 1), min_size=25, max_size=60), st.integers(0, len(LABELS) - 1))
def test_whatever_the_old_scores_more_harm_never_scores_lower(old, label):
    ours, _ = invented(len(old))
    fitted, raised = fit_map(ours, np.array(old), SCHEME, "toxic"), ours.copy()
    raised[:, label] = (1 + raised[:, label]) / 2
    assert (fitted.scores(raised) >= fitted.scores(ours) - 1e-9).all()


def test_self_harm_never_counts_as_abuse_even_if_the_old_service_counted_it():
    ours, _ = invented(500)
    fitted = fit_map(ours, ours[:, [0, 3]].max(axis=1), SCHEME, "toxic")
    calm, in_distress = fitted.scores(np.array([[0.01] * 4, [0.01, 0.01, 0.01, 0.99]]))
    assert calm == in_distress


def read(path, score_column=None, **options):
    old = read_old_scores(path, score_column, FileOptions(**options), LABELS)
    posts = sorted(old.fitting + old.held_out, key=lambda post: int(post.id))
    return np.array([post.target for post in posts]), old


def answer(**scores):
    """Returns an answer in the layout of Perspective's."""
    return {
        "attributeScores": {
            name: {"spanScores": [{"score": {"value": 0.5}}], "summaryScore": {"value": value}}
            for name, value in scores.items()
        }
    }


@pytest.mark.parametrize("score_column", [None, "toxicity,SEVERE_TOXICITY"])
@pytest.mark.parametrize("form", ["jsonl", "json in a cell", "flattened", "plain"])
def test_attributes_are_found_wherever_a_site_keeps_them(tmp_path, form, score_column):
    pairs = [(0.25, 0.125), (0.75, 0.5), (0.5, 0.25)]
    rows = [
        {"text": text, "reply": answer(TOXICITY=toxic, SEVERE_TOXICITY=severe, FLIRTATION=0.3)}
        for text, (toxic, severe) in zip(TEXTS, pairs, strict=False)
    ]
    rows.append({"text": "not scored", "reply": {"error": {"code": 429}}})
    plain = pd.DataFrame(pairs, columns=["Toxicity score", "perspective_severe_toxicity"])
    contents = {
        "jsonl": "\n".join(map(json.dumps, rows)),
        "json in a cell": pd.DataFrame(
            [(row["text"], json.dumps(row["reply"])) for row in rows], columns=["text", "reply"]
        ).to_csv(index=False),
        "flattened": pd.json_normalize(rows).to_csv(index=False),
        "plain": plain.assign(text=TEXTS[:3], threat=[0, 1, 0]).to_csv(index=False),
    }
    (path := tmp_path / "scores.csv").write_text(contents[form])
    scores, old = read(path, score_column)
    assert scores[:, :2].tolist() == list(map(list, pairs))
    assert list(old.columns) == ["toxic", "severe_toxic"]


def test_of_two_texts_in_a_record_the_scores_beside_the_chosen_one_count(tmp_path):
    record = {"prompt": {"text": "a", "toxicity": 0.25}, "reply": {"text": "b", "toxicity": 0.75}}
    (path := tmp_path / "scores.jsonl").write_text(f"{json.dumps(record)}\n" * 2)
    assert read(path, "toxicity", text_column="reply.text")[0][:, 0].tolist() == [0.75, 0.75]


@pytest.mark.parametrize(
    ("cells", "expected", "warning"),
    [
        (["25", "0.5", "75", "100"], [0.25, 0.005, 0.75, 1], "percentages"),
        (["25%", "0,5 %", "0.75"], [0.25, 0.005, 0.75], None),
        (["0,25", "", "N/A", "-1", "5e-1"], [0.25, 0.5], None),
        (["0.25", "7", "timeout", "inf", "0.5"], [0.25, 0.5], "rows 3, 4, 5"),
    ],
)
def test_scores_are_read_however_they_are_spelled(tmp_path, cells, expected, warning):
    path = tmp_path / "scores.csv"
    pd.DataFrame({"text": TEXTS[: len(cells)], "score": cells}).to_csv(path, index=False)
    scores, old = read(path, "score")
    assert scores[:, 0].tolist() == pytest.approx(expected)
    assert not warning or warning in " ".join(old.warnings)


def test_the_command_reports_the_agreement_on_the_rows_that_it_held_out(linear, log, tmp_path):
    file, out = tmp_path / "old.csv", tmp_path / "out"
    gaps = log.assign(identity_attack=log.identity_attack.where(log.index % 3 > 0))
    gaps.to_csv(file, index=False)
    command = ["match", str(file), f"--model_dir={linear.folder}", f"--output_dir={out}"]
    main(command)

    rows = pd.read_csv(out / "predictions" / "old_scores.tsv", sep="\t")["id"] - 2
    assert len(rows) == pytest.approx(0.15 * len(log), abs=3)
    new = offenselab_lite.load(out).predict_proba(log.text[rows])
    figures = json.loads((out / "metrics.json").read_text())["old_scores"]["agreement"]
    assert [each["level"] for each in figures] == [0.5, 0.7, 0.9] * 2
    for each in figures:
        place = linear.model.labels.index(each["label"])
        old = gaps.iloc[rows, 1 + place]
        now, then = new[old.notna(), place] >= each["level"], old.dropna() >= each["level"]
        assert each["agreement"] == (now == then).mean() > 0.9
        assert (each["old_share"], each["new_share"]) == (then.mean(), now.mean())

    page = (out / "report.html").read_text()
    main(["report", str(out)])
    main(command)
    assert "Agreement with the old service" in page == (out / "report.html").read_text()
    with pytest.raises(UserError, match="different run"):
        offenselab.match(file, "toxicity", model_dir=linear.folder, output_dir=out)


def test_matching_again_replaces_a_labels_map_and_keeps_the_others(linear, log, tmp_path):
    first = offenselab.match(log, model_dir=linear.folder, output_dir=tmp_path / "first")
    stricter = log.assign(rudeness=expit(logit(log.toxicity) - 1))
    second = offenselab.match(
        stricter, {"rudeness": "toxic"}, model_dir=first.folder, output_dir=tmp_path / "second"
    )
    before, after = (run.model.predict_proba(log.text) for run in (first, second))
    assert np.abs(after[:, 0] - stricter.rudeness).mean() < 0.02
    assert (after[:, 1] == before[:, 1]).all()


@pytest.mark.parametrize(
    ("change", "column", "message"),
    [
        (lambda log: log[:20], "toxicity", "25 are the least"),
        (lambda log: log.round(), "toxicity", "verdicts, not scores"),
        (lambda log: log.assign(toxicity=1 - log.toxicity), "toxicity", "do not rise"),
        (lambda log: log.assign(toxicity=None), "toxicity", "No post in .* has a score"),
        (lambda log: log, "toxicty", "no column 'toxicty'"),
        (lambda log: log.assign(flirtation=log.toxicity), "flirtation", "names no label"),
        (lambda log: log, "toxicity=rude", "Unknown label 'rude'"),
        (lambda log: log, "toxicity,identity_attack=toxic", "Two columns stand for toxic"),
        (lambda log: log[["text"]].assign(likes=3), None, "no obvious scores"),
    ],
)
def test_what_cannot_be_matched_is_refused_and_leaves_nothing(
    linear, log, tmp_path, change, column, message
):
    change(log).to_csv(file := tmp_path / "old.csv", index=False)
    with pytest.raises(UserError, match=message):
        offenselab.match(file, column, model_dir=linear.folder, output_dir=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_policy_needs_judged_posts_and_not_old_scores(linear, log, tmp_path):
    offenselab.match(log, model_dir=linear.folder, output_dir=tmp_path / "out")
    with pytest.raises(UserError, match="tune it on posts that people judged"):
        set_threshold(tmp_path / "out", Aim(precision=0.7))


def test_a_model_is_refused_if_matching_would_harm_it(linear, log, tmp_path):
    copy = shutil.copytree(linear.folder, tmp_path / "copy")
    with pytest.raises(UserError, match="the model to start from"):
        offenselab.match(log, model_dir=copy, output_dir=copy, overwrite=True)
    (rules := tmp_path / "rules.toml").write_text("[thresholds]\ntoxic = 0.3")
    export_run(copy, tmp_path / "export", export_format="onnx", quantize=False, rules=rules)
    with pytest.raises(UserError, match="for its present scale"):
        offenselab.match(log, model_dir=tmp_path / "export", output_dir=tmp_path / "out")


@pytest.mark.slow
def test_the_ready_model_keeps_all_else_and_its_export_serves_the_old_scale(from_ready, tmp_path):
    ready, matched, posts = offenselab.load("moderation"), from_ready.model, TEXTS[60:80]
    before, after = ready.predict_proba(posts), matched.predict_proba(posts)
    assert np.abs(after[:, 0] - old_service(before[:, 0])).mean() < 0.05
    assert (after[:, 1:] == before[:, 1:]).all()
    assert (matched.labels, matched.languages) == (ready.labels, ready.languages)

    export_run(from_ready.folder, tmp_path, export_format="onnx")
    assert "scale of another service" in (tmp_path / "README.md").read_text()
    request = {"comment": {"text": posts[0]}, "requestedAttributes": {"TOXICITY": {}}}
    with serving(str(tmp_path)) as server:
        _, reply, _ = server.call("/v1alpha1/comments:analyze", request)
    served = reply["attributeScores"]["TOXICITY"]["summaryScore"]["value"]
    assert served == pytest.approx(after[0, 0], abs=1e-5)


@pytest.mark.slow
def test_a_run_that_holds_the_ready_model_can_be_replaced(from_ready, linear, log, tmp_path):
    folder = shutil.copytree(from_ready.folder, tmp_path / "run")
    run = offenselab.match(log, model_dir=linear.folder, output_dir=folder, overwrite=True)
    assert run.model.labels == linear.model.labels


@pytest.mark.slow
def test_a_threshold_that_an_early_exit_could_pass_turns_the_exit_off(from_ready, tmp_path):
    """The threshold is above the exit's limit, but under what that becomes on the old scale."""
    predictor, manifest = load(from_ready.folder)
    posts = ["Thanks, see you tomorrow", "What a lovely day"]
    whole, early = (
        each.predict_proba(posts) for each in (without_early_exit(predictor), predictor)
    )
    assert (whole != early).any()
    for level, expected in ((manifest["early_exit"]["limit"] * 1.5, whole), (0.9, early)):
        (rules := tmp_path / "rules.toml").write_text(f"[thresholds]\ntoxic = {level}")
        assert (offenselab.load(from_ready.folder, rules).predict_proba(posts) == expected).all()
