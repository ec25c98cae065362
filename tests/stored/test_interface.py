"""Programs that follow the released manual still work, but for the breaks in CHANGELOG.md."""

import json
import pkgutil
import shlex
from pathlib import Path

import dask.dataframe
import pandas as pd
import pytest

import offenselab
import offenselab_lite
from offenselab.data import load_task
from tests.commands import run_command
from tests.stored.make_interface import arguments, flags_of, options_of

RELEASED = json.loads((Path(__file__).parent / "interface_0.1.0.json").read_text())
# --model is still albert_base, unless --init_checkpoint names a trained model of another kind.
CHANGED_DEFAULTS = {"spreadsheet_safe", "model"}

# The manual's quick commands in an order that can run, each with a file that it must write.
# Its long runs are given the demo or a linear model, and its policy asks for less.
QUICK_COMMANDS = {
    'offenselab score "you absolute clown" "lovely day"': None,
    "run_classifier --model_dir=moderation --predict_file=posts.csv": "posts.predictions.csv",
    "run_classifier --model_dir=moderation --predict_file=new.csv "
    "--predictions_file=scored.parquet --explain": "scored.parquet",
    "run_classifier --model_dir=moderation --predict_file=posts.csv "
    "--num_shards=4 --shard_index=0": "posts.predictions-00000-of-00004.csv",
    "run_classifier --train_file=posts.xlsx --model=svm": "runs/custom-svm/report.html",
    "run_classifier --model_dir=runs/custom-svm --test_file=held_out.csv": None,
    "offenselab threshold runs/custom-svm --label=remove --precision=0.55": None,
    "offenselab threshold runs/custom-svm --recall=0.7 "
    "--base_rate=0.5": "runs/custom-svm-policy/model/model.json",
    "offenselab review posts.csv": "posts.review.xlsx",
    "offenselab review new.csv --model_dir=runs/custom-svm-policy --top=50": "new.review.xlsx",
    "offenselab diff moderation runs/custom-svm --test_file=held_out.csv "
    "--label_map=toxic=remove,identity_hate=remove": None,
    "offenselab audit repeats --train_file=posts.csv": None,
    "run_classifier --model_dir=runs/custom-svm-policy --export_dir=exported "
    "--export_format=onnx": "exported/predict.py",
    "run_classifier --task=demo --model=svm": "runs/demo-svm/metrics.json",
    "run_classifier --task=demo --model=nb": "runs/demo-nb/metrics.json",
    "offenselab compare runs --html=runs.html": "runs.html",
    "offenselab compare runs/demo-svm runs/demo-nb --bootstrap": None,
    "offenselab ensemble runs/demo-svm runs/demo-nb --output_dir=runs/both": "runs/both/run.json",
}


def accepts(now, then):
    """Whether every call that fitted the arguments `then` fits those of `now`."""

    def by_position(listed):
        stars = [place for place, name in enumerate(listed) if name[0] == "*"]
        return [name.rstrip("=") for name in listed[: min(stars, default=len(listed))]]

    same_order = by_position(now)[: len(by_position(then))] == by_position(then)
    kept = all(name in now or f"{name}=" in now for name in then if name != "*")
    nothing_more_needed = all(name in then or name[0] == "*" or name[-1] == "=" for name in now)
    return same_order and kept and nothing_more_needed


@pytest.mark.parametrize(
    ("now", "fits"),
    [
        (["a", "b=", "c=", "*", "k="], True),
        (["a=", "b=", "k="], True),
        (["b=", "a", "*", "k="], False),
        (["a", "b", "*", "k="], False),
        (["a", "*", "b=", "k="], False),
        (["a", "b=", "*", "k=", "new"], False),
        (["a", "b="], False),
    ],
)
def test_a_break_is_told_from_an_addition(now, fits):
    assert accepts(now, ["a", "b=", "*", "k="]) == fits


@pytest.mark.parametrize("name", RELEASED["python"])
def test_python_names_and_their_arguments(name):
    value, released = pkgutil.resolve_name(name), RELEASED["python"][name]
    assert released is None or accepts(arguments(value), released)


@pytest.mark.parametrize("script", RELEASED["flags"])
def test_flags_keep_their_type_default_and_choices(script):
    now = flags_of(script)
    for name, (kind, default, *choices) in RELEASED["flags"][script].items():
        assert now[name][0] == kind, name
        assert now[name][1] == default or name in CHANGED_DEFAULTS, name
        assert set(choices) <= set(now[name][2:]), name


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_commands_keep_their_options_and_choices(command):
    now = options_of(command)
    for option, choices in RELEASED["commands"][command].items():
        assert set(choices) <= set(now[option]), option


@pytest.fixture
def log():
    """A moderators' log, made as the released walk-through makes it."""
    demo = load_task("demo")
    posts = pd.DataFrame([*demo.train, *demo.dev, *demo.test]).rename(columns={"text": "body"})
    posts["verdict"] = ["keep" if neither else "remove" for *_, neither in posts.pop("target")]
    return posts


@pytest.mark.slow
def test_the_quick_commands_run(log, tmp_path, monkeypatch):
    log[:400].to_excel(tmp_path / "posts.xlsx", index=False)
    log[:400].to_csv(tmp_path / "posts.csv", index=False)
    log[400:460][["id", "body"]].to_csv(tmp_path / "new.csv", index=False)
    log[500:].to_csv(tmp_path / "held_out.csv", index=False)
    monkeypatch.chdir(tmp_path)
    for command, written in QUICK_COMMANDS.items():
        output = run_command(*shlex.split(command))
        assert (tmp_path / written).is_file() if written else output, command


@pytest.mark.parametrize("package", [offenselab, offenselab_lite], ids=["full", "light"])
def test_the_examples_with_the_ready_model_run(package):
    model, posts = package.load("moderation"), ["you absolute clown", "lovely day"]
    probabilities = model.predict_proba(posts)
    assert probabilities.shape == (2, len(model.labels))
    rude, kind = model.predict(posts)
    assert "toxic" in rude and kind == ()
    assert model.decide(probabilities) == [rude, kind]
    assert (model.multi_label, model.policy, model.language) == (True, None, "en")
    assert (model.scheme.multi_label, model.harmless_label) == (True, None)
    start, end, word, weight = model.highlight(posts)[0][0]
    assert posts[0][start:end] == word
    assert (word, weight) in model.explain(posts, top=5)[0]


def test_the_examples_with_tables_run():
    posts = {"body": ["you absolute clown"]}
    scored = offenselab.score_frame(pd.DataFrame(posts), text_column="body")
    assert "toxic" in scored["prediction"][0].split(", ")
    parts = dask.dataframe.from_dict(posts, npartitions=1)
    in_parts = offenselab.score_dask(parts, "moderation", text_column="body").compute()
    assert in_parts["p_toxic"].tolist() == scored["p_toxic"].tolist()


@pytest.mark.trains
def test_the_examples_that_train_run(log, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rude = ["Shut up, you brainless idiot"]
    run = offenselab.train(log, text_column="body", label_column="verdict", model="svm")
    assert run.model.predict(rude) == ["remove"]
    assert offenselab.load(run.folder).name == "custom-svm"
    scores, stored = run.metrics["custom"], json.loads((run.folder / "metrics.json").read_text())
    assert scores.labels == ("keep", "remove")
    assert scores.macro_f1 == scores["macro_f1"] == stored["custom"]["macro_f1"]
    assert all(hasattr(scores, name) for name in ("interval", "accuracy", "per_class", "confusion"))

    classifier = offenselab.TextClassifier("svm").fit(log["body"], log["verdict"])
    assert classifier.predict(rude).tolist() == ["remove"]

    best, other = offenselab.search({"model": ["svm", "nb"]}, "runs/search", task="demo")
    assert {best.settings["model"], other.settings["model"]} == {"svm", "nb"}
    assert best.mean >= other.mean
