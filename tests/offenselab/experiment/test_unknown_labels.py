"""An unknown label never counts as 0: in the loss, the records, calibration or a metric."""

import dataclasses
import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

import offenselab
from baselines import train_linear
from offenselab.data import load_task
from offenselab.data.examples import Example
from offenselab.data.summary import summarize
from offenselab.evaluation.calibration import fit_each_label
from offenselab.evaluation.offsets import choose_offsets
from offenselab.evaluation.scoring import Scored
from offenselab.runs.saved import SavedRun
from offenselab.training.filling import with_teachers_scores, with_unknown_filled
from offenselab.training.job import Job
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme
from tests.plans import plan_of, run
from tests.serving import SVM

LABELS = LabelScheme(("a", "b", "never known"), multi_label=True)


def scored(seed):
    random = np.random.default_rng(seed)
    shares = random.random((200, 3))
    known = random.random((200, 3)) < [1, 0.5, 0]
    truth = (random.random((200, 3)) < shares) & known
    return Scored(LABELS, list(map(str, range(200))), truth, shares, known=known)


@given(st.integers(0, 100))
def test_figures_are_scikit_learns_on_the_known_posts(seed):
    posts = scored(seed)
    metrics, rows = posts.measured(), posts.known[:, 1]
    truth, shares, figures = posts.truth[rows, 1], posts.probabilities[rows, 1], metrics.per_class
    assert list(figures) == ["a", "b"]
    assert figures["b"].f1 == pytest.approx(f1_score(truth, shares > 0.5))
    assert figures["b"].roc_auc == pytest.approx(roc_auc_score(truth, shares))
    assert figures["b"].average_precision == pytest.approx(average_precision_score(truth, shares))
    assert metrics.macro_f1 == pytest.approx((figures["a"].f1 + figures["b"].f1) / 2)
    assert (metrics.macro_f1, metrics.posts) == (posts.macro_f1, 200)


def test_what_is_said_of_an_unknown_label_changes_no_choice():
    posts = scored(0)
    other = posts.with_probabilities(np.where(posts.known, posts.probabilities, 0.99))
    assert fit_each_label(posts) == fit_each_label(other)
    assert choose_offsets(posts, calibrated=True) == choose_offsets(other, calibrated=True)


@pytest.mark.parametrize("algorithm", ["svm", "nb"])
def test_a_linear_model_learns_nothing_from_an_unknown_label(algorithm):
    rows = [("you fool", (1, np.nan)), ("nice day", (0, np.nan))] * 5
    rows += [("you fool", (np.nan, np.nan))] * 50
    model = train_linear(
        rows, algorithm=algorithm, features="counts", multi_label=True, class_weights=None, seed=0
    )
    [[known, never_known]] = model.predict_proba(["you fool"])
    assert known > 0.6
    assert never_known == 0


@pytest.fixture
def data_dir(write, tmp_path):
    """`toxic` is known only where it is 1, so a model that took unknown for 0 would show it."""
    demo = load_task("demo")
    rows = [
        (post.text, "hate" if post.target[0] else "nothate", split)
        for split in ("train", "dev", "test")
        for post in getattr(demo, split)
    ]
    write("dynahate/dynahate.csv", [("text", "label", "split"), *rows])
    return tmp_path


@pytest.mark.parametrize("model", ["svm", pytest.param("minilm_l6", marks=pytest.mark.slow)])
def test_a_run_on_a_corpus_that_knows_two_labels(model, data_dir, tiny_bert):
    network = {"init_checkpoint": str(tiny_bert), "train_step": 30, "learning_rate": 0.01}
    network |= {"blend_linear": False, "calibrate": False, "decision_offsets": False}
    plan = plan_of("dynahate", model, overrides={} if model == "svm" else network)
    folder = data_dir / "run"
    metrics = run(plan, folder, data_dir=data_dir)["dynahate"]

    assert list(metrics.per_class) == ["toxic", "identity_hate"]
    assert metrics == json.loads((folder / "metrics.json").read_text())["dynahate"]
    assert SavedRun.read(folder).predictions("dynahate").macro_f1 == metrics.macro_f1
    [note] = [n for n in SavedRun.read(folder).about.notes if "both sides" in n]
    assert "of toxic, severe_toxic, obscene, threat, insult, sexual," in note
    trained = offenselab.load(folder)
    assert trained.predict_proba(["what a nice day"])[0, 0] > 0.9
    if model != "svm":
        assert trained.predict(["", " \u200b<br>"]) == [(), ()]


def test_a_label_that_no_post_knows_is_not_filled(data_dir):
    data, plan = load_task("dynahate", data_dir), plan_of("dynahate", "minilm_l6")
    summary = summarize({"train": data.train, "dev": data.dev})
    job = Job(plan.model, plan.target.recipe, data, summary, 0, data_dir)
    assert np.isnan([post.target[1:5] for post in with_unknown_filled(data, job).train]).all()


@pytest.mark.slow
def test_filling_keeps_what_is_known_and_makes_the_hateful_toxic(invented):
    data = load_task("moderation", invented)
    plan, summary = (
        plan_of("moderation", "minilm_l6"),
        summarize({"train": data.train, "dev": data.dev}),
    )
    filled = with_unknown_filled(
        data, Job(plan.model, plan.target.recipe, data, summary, 0, invented)
    )
    before, after = (np.array([post.target for post in each.train]) for each in (data, filled))
    is_filled = np.isnan(before) & ~np.isnan(after)
    assert 0.15 < is_filled.sum() / np.isnan(before).sum() < 0.45
    np.testing.assert_array_equal(after[~is_filled], before[~is_filled])
    assert ((after[is_filled] >= 0) & (after[is_filled] <= 1)).all()
    assert set(after[is_filled[:, 0] & (before[:, 5] == 1), 0]) == {1}
    assert filled.dev is data.dev


def test_a_teacher_scores_only_the_posts_that_know_none_of_its_labels():
    ready, unknown = offenselab.load("moderation"), np.nan
    posts = [
        Example("1", "you are a fool", (unknown, unknown, 1)),
        Example("2", "what a fool", (0, unknown, unknown)),
        Example("3", "a fine day", (unknown, unknown, unknown)),
    ]
    labels = LabelScheme(("insult", "toxic", "off_topic"), multi_label=True)
    data = dataclasses.replace(load_task("demo"), labels=labels, train=posts)
    taught = with_teachers_scores(data, "moderation")
    scores = ready.predict_proba([posts[0].text, posts[2].text])
    first, last = scores[:, [ready.labels.index("insult"), ready.labels.index("toxic")]]
    expected = [[*first, 1], posts[1].target, [*last, unknown]]
    np.testing.assert_allclose([post.target for post in taught.train], expected, atol=1e-4)
    assert taught.dev is data.dev


def test_a_teacher_with_nothing_to_teach_is_refused():
    with pytest.raises(UserError, match="nothing to teach"):
        with_teachers_scores(load_task("demo"), "moderation")


@pytest.fixture
def own_log(tmp_path):
    """The user's posts with the labels insult and off_topic. Every third lacks the first."""
    rows = [f"post number {n},{('', 0, 1)[n % 3]},{n % 2}" for n in range(90)]
    (tmp_path / "log.csv").write_text("\n".join(["text,insult,off_topic", *rows]))
    return {"train_file": tmp_path / "log.csv", "label_columns": "insult,off_topic"}


@pytest.mark.parametrize(
    ("teacher", "settings", "cause"),
    [
        ("missing", {}, "missing holds no trained model"),
        (SVM, {}, "gives one label a post"),
        ("moderation", {"label_map": "insult=rude"}, "label_map"),
        ("moderation", {"label_columns": None, "label_column": "insult"}, "has one label"),
    ],
)
def test_a_teacher_that_cannot_teach_is_refused_before_the_run_begins(
    own_log, tmp_path, teacher, settings, cause
):
    with pytest.raises(UserError, match=cause):
        offenselab.train(
            model="kim_cnn", teacher=teacher, output_dir=tmp_path / "run", **own_log | settings
        )
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
def test_a_run_knows_its_teacher_by_its_contents(own_log, tmp_path):
    teacher = {"model": "nb", "output_dir": tmp_path / "teacher", **own_log}
    teacher["label_columns"] = "insult"
    pupil = {"model": "kim_cnn", "embeddings": "random", "train_step": 1, **own_log}
    pupil |= {"teacher": tmp_path / "teacher", "output_dir": tmp_path / "pupil"}
    offenselab.train(**teacher)
    with pytest.raises(UserError, match="replace its own `teacher`"):
        offenselab.train(**pupil | {"output_dir": tmp_path / "teacher"}, overwrite=True)
    first = offenselab.train(**pupil)
    offenselab.train(**teacher | {"model": "lr"}, overwrite=True)
    with pytest.raises(UserError, match="teacher model was"):
        offenselab.train(**pupil)
    shutil.rmtree(tmp_path / "teacher")  # A finished run needs it no longer.
    assert offenselab.train(**pupil).metrics == first.metrics
