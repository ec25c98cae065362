"""Tuning keeps the labels of the moderation model that it starts from, on a tiny encoder."""

import pickle

import numpy as np
import onnxruntime
import pytest

import offenselab
import offenselab_lite
from offenselab.data import load_task
from offenselab.data.moderation.corpus import LABELS
from offenselab.export.onnx import early_exit, encoder
from offenselab.export.writing import export_model
from offenselab.models.served import load_export
from offenselab.prediction.answers import PostScorer
from offenselab_lite import store
from offenselab_lite.decisions import DecisionRule, Ruled
from offenselab_lite.model import Model
from offenselab_lite.onnx_engine import OnnxEngine
from tests import tiny
from tests.own_files import demo_rows, write_csv

pytestmark = pytest.mark.slow

POSTS = [post.text + end for post in load_task("demo").dev[:30] for end in ("", " 7777")]
POSTS.append(". ".join(POSTS[:20]))
QUICK = {"early_stopping": False, "eval_tasks": [], "learning_rate": 5e-3}
EXIT_LIMIT = 0.3
JARGON = "утро"  # One piece, which no other post has.


def export(run, export_format="onnx", **options):
    folder = run.with_name(f"{run.name}-{export_format}")
    export_model(run, folder, overwrite=True, export_format=export_format, **options)
    return folder


def base_scores(model):
    return np.array([list(verdict.base_scores.values()) for verdict in model.judge(POSTS)])


@pytest.fixture(scope="module", autouse=True)
def short_posts_get_the_whole_limit():
    """Tiny exit heads are seldom sure enough for the share of it that these posts would get."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoder, "_TOKENS_FOR_THE_WHOLE_LIMIT", np.array(1, np.float32))
        yield


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """Like the ready model: a graph with nine labels, a rule of its own, and an early exit."""
    folder = tmp_path_factory.mktemp("start")
    # Each post comes with both marks, or the tiny encoder would learn the posts and not the marks.
    marks = enumerate(("mine", "7777"))  # The second is what this model calls harm.
    rows = [(text, *[harm] * 9) for harm, mark in marks for text, _ in demo_rows(mark=mark)]
    offenselab.train(
        write_csv(folder / "nine.csv", rows, ("text", *LABELS.names)),
        label_columns=LABELS.names,
        model="multilingual_minilm_l12",
        init_checkpoint=tiny.write_multilingual(folder),
        output_dir=folder / "run",
        blend_linear=False,
        train_step=300,
        **QUICK,
    )
    predictor, about = store.load(export(folder / "run"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(early_exit, "_LIMITS", [EXIT_LIMIT])
        patch.setattr(early_exit, "_is_safe", lambda *_: True)
        patch.setattr(early_exit, "_FEWEST_FLAGS", 0)
        early_exit.let_posts_exit(predictor, POSTS)
    about = {
        "model": about["model"],
        "languages": ["en", "ko"],
        "early_exit": {"limit": EXIT_LIMIT},
    }
    store.save(Ruled(predictor.inner, DecisionRule((0.5,) * 9)), folder / "ready", about)
    return folder / "ready"


def tune(start, folder, **settings):
    """The site removes the posts that have its own jargon."""
    rows = demo_rows(["keep"] * 3) + demo_rows(["remove"] * 3, mark=JARGON)
    log = write_csv(folder / "log.csv", rows)
    offenselab.train(log, init_checkpoint=start, output_dir=folder / "run", **QUICK | settings)
    return folder / "run"


@pytest.fixture(scope="module")
def run(start, tmp_path_factory):
    return tune(start, tmp_path_factory.mktemp("tuned"), train_step=200)


@pytest.fixture(scope="module")
def graph(run):
    return export(run)


def test_a_run_learns_the_sites_labels_and_gives_those_of_its_start_exactly(start, run):
    before, tuned = offenselab.load(start), offenselab.load(run)
    assert (tuned.labels, tuned.base_labels) == (("keep", "remove"), LABELS.names)
    assert tuned.languages == ("en", "ko")
    assert set(before.predict(POSTS)) == {(), LABELS.names}
    assert np.array_equal(base_scores(tuned), before.predict_proba(POSTS))
    assert [verdict.base_labels for verdict in tuned.judge(POSTS)] == before.predict(POSTS)
    for mark, label in {"mine": "keep", JARGON: "remove"}.items():
        assert tuned.predict(f"{post} {mark}" for post in POSTS[:-1:2]).count(label) >= 27  # Of 30.
    assert tuned.judge([]) == []


def test_an_export_gives_both_answers_from_one_pass(start, run, graph, monkeypatch):
    before = offenselab.load(start, early_exit=False).predict_proba(POSTS)
    model = pickle.loads(pickle.dumps(offenselab_lite.load(graph, early_exit=False)))
    assert np.allclose(base_scores(model), before, atol=1e-5)
    expected = offenselab.load(run).predict_proba(POSTS)
    passes, call = [], OnnxEngine.__call__
    monkeypatch.setattr(OnnxEngine, "__call__", lambda *given: passes.append(1) or call(*given))
    found = [list(verdict.scores.values()) for verdict in model.judge(POSTS)]
    assert np.allclose(found, expected, atol=1e-4)
    assert len(passes) == 1
    session = onnxruntime.InferenceSession(graph / "network.onnx")
    outputs = session.run(["logits", "base_logits"], {"input_ids": np.array([1, 9, 2])})
    assert [each.shape for each in outputs] == [(1, 2), (1, 9)]
    content = (graph / "network.onnx").read_bytes()
    assert b"base/transformer/layer_1/" in content
    assert b"base/transformer/layer_0/" not in content
    assert not list((graph / "base").glob("*.[os][na]*"))  # No second graph or word table.


def test_posts_exit_early_without_the_loss_of_a_removal_or_a_change_to_the_base(
    start, graph, monkeypatch
):
    predictor, about = store.load(graph)
    posts = [text for mark in ("mine", JARGON) for text, _ in demo_rows(mark=mark)]
    model = Model(predictor, about)
    whole, base_whole = model.predict_proba(posts), base_scores(model)
    with_margin = early_exit.let_posts_exit(predictor, posts)
    monkeypatch.setattr(early_exit, "_MARGIN_FOR_A_LOG", 1)  # Tiny exit heads are seldom so sure.
    assert early_exit.let_posts_exit(predictor, posts).limit > with_margin.limit
    early = model.predict_proba(posts)
    assert (early != whole).any()
    assert all(
        b == "remove"
        for a, b in zip(*map(model.decide, (whole, early)), strict=True)
        if a == "remove"
    )
    assert not np.allclose(base_scores(model), base_whole, atol=1e-4)
    assert np.allclose(base_scores(model), offenselab.load(start).predict_proba(POSTS), atol=1e-4)


@pytest.mark.usefixtures("untraced")
@pytest.mark.parametrize(("source", "settings"), [("run", {}), ("graph", {"freeze": "none"})])
def test_tuning_again_keeps_the_same_base(source, settings, request, tmp_path):
    first = request.getfixturevalue(source)
    again = tune(first, tmp_path, train_step=3, blend_linear=False, **settings)
    assert np.array_equal(base_scores(offenselab.load(again)), base_scores(offenselab.load(first)))
    expected = base_scores(offenselab_lite.load(request.getfixturevalue("graph")))
    assert np.allclose(base_scores(offenselab_lite.load(export(again))), expected, atol=1e-4)


@pytest.mark.parametrize("source", ["run", "graph"])
def test_a_saved_model_keeps_the_base_as_a_graph(source, request):
    first = request.getfixturevalue(source)
    folder = export(first, "saved_model")
    assert np.array_equal(base_scores(load_export(folder)), base_scores(offenselab.load(first)))
    assert "onnxruntime" in (folder / "requirements.txt").read_text()


@pytest.mark.usefixtures("untraced")
def test_the_base_can_be_dropped(start, tmp_path):
    model = offenselab.load(tune(start, tmp_path, train_step=1, drop_base=True))
    assert (model.base_labels, model.judge(["hello"])[0].base_scores) == ((), None)


def test_an_export_takes_rules_for_the_bases_labels_and_files_get_their_scores(graph, tmp_path):
    (rules := tmp_path / "rules.toml").write_text('[deny]\ninsult = ["noob"]')
    model = offenselab_lite.load(export(graph, rules=rules))
    scorer = PostScorer(model, explain=False)
    cells = dict(zip(scorer.columns(), scorer.answer(["thanks, noob"])[0], strict=True))
    assert (cells["prediction"], cells["base_insult"]) == ("remove", "1.000000")
