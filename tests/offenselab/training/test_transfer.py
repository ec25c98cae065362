import dataclasses
import json

import numpy as np
import pytest

from core_tf import weights
from core_tf.runtime import tf
from offenselab.data.examples import Example, TaskData
from offenselab.experiment import stage_data, test_sets
from offenselab.settings.spec import Fold
from offenselab.training import neural
from offenselab.training.consolidation import fisher_information
from offenselab.training.freezing import frozen_names
from offenselab_lite.arrays import read_arrays
from offenselab_lite.errors import UserError
from tests.networks import ALBERT, ERNIE, classifier, padded, sequences
from tests.plans import plan_of, run

pytestmark = pytest.mark.trains

# The second task's posts hold the first task's cues under other labels, so learning it plainly
# overwrites the first. Its own cues would be enough for it, so a model can serve both.
CUES = ["people", "idiot", "lovely"]
SECOND_CUES = ["never", "always", "today"]


def conflicting_task(name, *_, **__):
    labels = plan_of(name, "svm").target.labels
    posts = []
    for label, target in enumerate(np.eye(len(labels.names)).tolist()):
        cues = CUES[label] if name == "davidson" else f"{SECOND_CUES[label]} {CUES[label - 1]}"
        posts += [Example(f"{label}-{n}", f"{cues} {'so ' * n}", tuple(target)) for n in range(5)]
    test = [post._replace(text=f"{post.text} ") for post in posts]
    if name == "davidson":  # Some doubt, as in real labels: a sure model has no Fisher information.
        doubts = [post._replace(target=posts[n - 5].target) for n, post in enumerate(posts)]
        posts = posts * 4 + doubts
    return TaskData(name, labels, posts, [], test, {})


@pytest.fixture(scope="module")
def adapt(tiny_bert, tmp_path_factory):
    """Runs share a folder, and so their source stage."""
    runs = tmp_path_factory.mktemp("runs")

    def adapt(name, task="solid", adaptation=None, model="bert_base", **overrides):
        start = (
            {"embeddings": "random"}
            if model == "kim_cnn"
            else {"init_checkpoint": str(tiny_bert), "learning_rate": 3e-3}
        )
        settings = {"early_stopping": False, "decision_offsets": False, "train_step": 120}
        transfer = {"source_task": ["davidson"], "adaptation": adaptation}
        transfer["source_learning_rate"] = start.get("learning_rate")
        plan = plan_of(task, model, "tuned", start | settings | overrides, **transfer)
        with pytest.MonkeyPatch.context() as patch:
            for module in (stage_data, test_sets):
                patch.setattr(module, "load", lambda task, *_, **__: conflicting_task(task.name))
            patch.setattr(
                stage_data, "load_as_source", lambda task, *_: conflicting_task(task.name)
            )
            metrics = run(plan, runs / name)
        [source] = runs.glob(f"sources/davidson-{model}-*")
        before, after = (
            read_arrays(each / "model/weights.safetensors") for each in (source, runs / name)
        )
        return metrics, before, after, runs / name

    return adapt


@pytest.fixture(scope="module")
def plain(adapt):
    return adapt("plain")


def moved(before, after):
    return {name for name in before if not np.array_equal(before[name], after[name])}


@pytest.mark.slow
def test_each_stage_is_scored_so_that_forgetting_shows(plain):
    metrics, _, _, folder = plain
    source, target = json.loads((folder / "run.json").read_text())["stages"]
    assert (source["task"], target["task"]) == ("davidson", "solid")
    assert source["metrics"]["davidson"]["macro_f1"] == metrics["solid"]["macro_f1"] == 1
    assert metrics["davidson"]["macro_f1"] < 0.8


@pytest.mark.slow
@pytest.mark.usefixtures("plain")
def test_a_finished_source_stage_is_not_trained_again(adapt, monkeypatch):
    trained, train = [], neural.train
    monkeypatch.setattr(neural, "train", lambda job: trained.append(job.data.name) or train(job))
    _, before, after, _ = adapt("frozen", freeze="1,pooler")
    assert trained == ["solid"]
    still = {name for name in before if not name.startswith(("head/", "transformer/layer_1/"))}
    assert moved(before, after) == set(before) - still


@pytest.mark.slow
def test_replay_and_ewc_each_forget_less_than_plain_training(adapt, plain):
    for metrics, *_ in (adapt("replay", replay=1.0), adapt("ewc", ewc=1e4)):
        assert metrics["davidson"]["macro_f1"] > plain[0]["davidson"]["macro_f1"] + 0.2
        assert metrics["solid"]["macro_f1"] > 0.9


@pytest.mark.parametrize(("adaptation", "head_is_kept"), [("labels", True), ("standard", False)])
@pytest.mark.slow
def test_label_adjustment_keeps_the_head_and_standard_adaptation_replaces_it(
    adapt, adaptation, head_is_kept
):
    _, before, after, _ = adapt(adaptation, adaptation=adaptation, learning_rate=1e-12)
    changed = {name for name in before if not np.allclose(before[name], after[name], atol=1e-7)}
    assert changed == (set() if head_is_kept else {"head/output/kernel", "head/output/bias"})


def test_the_cnn_takes_on_new_words_and_a_head_of_another_size(adapt):
    metrics, before, after, _ = adapt(
        "cnn", "olid_a", model="kim_cnn", train_step=20, freeze="all", ewc=1.0
    )
    assert list(metrics) == ["olid_a"]
    assert (before["output/bias"].shape, after["output/bias"].shape) == ((3,), (2,))
    np.testing.assert_array_equal(after["filters_3/kernel"], before["filters_3/kernel"])
    np.testing.assert_array_equal(
        after["tuned_embeddings/embeddings"][:-2], before["tuned_embeddings/embeddings"]
    )


def test_the_fisher_information_of_the_output_bias_is_p_times_one_minus_p():
    network, posts = classifier(ALBERT), sequences(1) * 400
    head = network.head_variables
    pooled = network.encoder(padded(posts[:1]))["pooled_output"]
    p = tf.nn.softmax(pooled @ head["head/output/kernel"] + head["head/output/bias"]).numpy()[0]
    fisher = fisher_information(network, posts, multi_label=False, seed=0)
    np.testing.assert_allclose(fisher["head/output/bias"], p * (1 - p), atol=0.04)


def test_freezing_says_what_can_be_frozen():
    albert, ernie = (weights.layout(dataclasses.replace(c, num_layers=12)) for c in (ALBERT, ERNIE))
    assert frozen_names("all", [*albert, "head/output/bias"]) == set(albert)
    assert {name.split("/")[1] for name in frozen_names("layer_2", ernie)} == {"layer_1"}
    with pytest.raises(UserError, match=r"embeddings, layers, pooler\. ALBERT's layers share"):
        frozen_names("6", albert)
    with pytest.raises(UserError, match="layer_1 to layer_12"):
        frozen_names("13", ernie)


@pytest.mark.parametrize(
    ("adaptation", "rate", "name"), [(None, 1.5e-5, "SA"), ("labels", 0.25e-5, "LA")]
)
def test_singhs_best_rates_are_the_defaults(adaptation, rate, name):
    plan = plan_of("olid_b", "albert_large", source_task=["toxcom"], adaptation=adaptation)
    source, target = (stage.recipe for stage in plan.stages)
    assert (source.learning_rate, source.num_train_epochs, target.learning_rate) == (rate, 1, 2e-5)
    assert source.balance == ("none" if name == "SA" else "weights")
    assert (plan.trained_on, plan.changes) == (f"toxcom → olid_b ({name})", {})


def test_continued_training_gives_each_stage_its_own_recipe():
    plan = plan_of("founta_star", "albert_base", source_task=["davidson"])
    assert plan.adaptation == "labels"
    assert [stage.recipe for stage in plan.stages] == [
        plan_of(task, "albert_base").target.recipe for task in ("davidson", "founta_star")
    ]


@pytest.mark.parametrize(
    ("model", "transfer", "overrides", "message"),
    [
        (
            "albert_base",
            {"source_task": ["davidson"], "adaptation": "labels"},
            {},
            "cannot be converted to TIN, UNT",
        ),
        ("albert_base", {"source_task": ["toxcom"]}, {"replay": 0.5}, "--adaptation=labels"),
        ("albert_base", {}, {"ewc": 10.0}, "Add --source_task"),
        ("svm", {"source_task": ["toxcom"]}, {}, "for neural models"),
    ],
)
def test_what_cannot_work_is_refused_before_training(model, transfer, overrides, message):
    with pytest.raises(UserError, match=message):
        plan_of("olid_b", model, None, overrides, **transfer)


@pytest.mark.real
def test_a_source_that_trains_on_the_targets_dev_set_is_refused(real_data_dir, tmp_path):
    plan = plan_of("solid", "albert_base", "tuned", source_task=["olid_a"])
    source = dataclasses.replace(
        plan.stages[0], recipe=plan_of("olid_a", "albert_base").target.recipe
    )
    with pytest.raises(UserError, match=r"All 1,324 dev posts of solid"):
        run(dataclasses.replace(plan, stages=(source, plan.target)), tmp_path / "run")
    assert not list(tmp_path.iterdir())


@pytest.mark.usefixtures("untraced")
@pytest.mark.slow
def test_a_folds_score_never_lands_in_the_source_that_folds_share(tiny_bert, tmp_path, invented):
    settings = {"init_checkpoint": str(tiny_bert), "train_step": 1, "num_hidden_layers": 1}
    settings |= {"early_stopping": False, "decision_offsets": False}
    plan = plan_of(
        "davidson", "bert_base", "tuned", settings, source_task=["demo"], max_train_examples=60
    )
    run(plan.repeated(plan.seed, Fold(1, 2)), tmp_path / "run", data_dir=invented)
    [source] = (tmp_path / "sources").iterdir()
    assert list(json.loads((source / "metrics.json").read_text())) == ["demo"]
