"""One model of OLID's leaves answers every level, with decisions from pooled held-out answers."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import offenselab
from offenselab.data import load_task
from offenselab.evaluation.scoring import Scored
from offenselab.operations import pooling
from offenselab.settings.spec import Fold
from offenselab_lite.errors import UserError
from offenselab_lite.files import read_json
from offenselab_lite.labels import LabelScheme
from tests.plans import build_ensemble, plan_of, run

LEAVES = {
    "olid_a": {"NOT": ["NOT"], "OFF": ["UNT", "IND", "GRP", "OTH"]},
    "olid_b": {"TIN": ["IND", "GRP", "OTH"], "UNT": ["UNT"]},
    "olid_c": {"IND": ["IND"], "GRP": ["GRP"], "OTH": ["OTH"]},
    "solid": {"hateful": ["GRP"], "offensive": ["UNT", "IND", "OTH"], "neither": ["NOT"]},
}


@pytest.fixture
def folds(invented, write):
    """The words of a post tell its leaf, except in every seventh post."""
    levels = ["NOT NULL NULL", "OFF UNT NULL", "OFF TIN IND", "OFF TIN GRP", "OFF TIN OTH"]
    words = ["lovely", "darn", "you", "they", "company"]
    rows = [(n, f"{words[(n + (n % 7 == 0)) % 5]} {n}", *levels[n % 5].split()) for n in range(200)]
    header = ("id", "tweet", "subtask_a", "subtask_b", "subtask_c")
    write("olid/olid-training-v1.0.tsv", [header, *rows])
    plan = plan_of("olid", "nb", None, {"features": "counts", "preprocessing": "none"})
    for number in (1, 2):
        fold = plan.repeated(plan.seed, Fold(number, 2))
        run(fold, invented / "folds" / str(number), data_dir=invented)
    return invented / "folds"


def on_level(leaves, task):
    """The reference: the sums over each label's leaves, given that the post has a label."""
    sums = np.array([leaves[names].sum(axis=1) for names in LEAVES[task].values()]).T
    return sums / sums.sum(axis=1, keepdims=True)


def calibrated(probabilities, folder):
    saved = read_json(folder / "model/model.json")["predictor"]["inner"]
    odds = probabilities ** saved["scale"] * np.exp(saved["biases"])
    return odds / odds.sum(axis=1, keepdims=True)


def test_the_same_models_answer_every_level_by_the_folds_that_they_held_out(folds, invented):
    posts = ["lovely", "they", "darn you"]
    members = [offenselab.load(fold) for fold in folds.iterdir()]
    leaves = [pd.DataFrame(each.predict_proba(posts), columns=each.labels) for each in members]
    held_out = pd.concat(pd.read_csv(path, sep="\t") for path in folds.glob("*/*/olid.tsv"))
    held_out = held_out.set_index("id").rename(columns=lambda name: name.removeprefix("p_"))
    for task, labels in LEAVES.items():
        folder = invented / task
        assert list(build_ensemble([folds], folder, task=task, data_dir=invented)) == [task]
        model = offenselab.load(folder)
        assert list(model.labels) == list(labels)
        mean = np.mean([on_level(each, task) for each in leaves], axis=0)
        np.testing.assert_allclose(model.predict_proba(posts), calibrated(mean, folder))

        pooled = pd.read_csv(folder / "dev_predictions.tsv", sep="\t", index_col="id")
        data = load_task(task, invented)
        truth = {int(e.id): model.labels[np.argmax(e.target)] for e in [*data.train, *data.dev]}
        assert pooled.label.to_dict() == truth
        expected = calibrated(on_level(held_out.loc[pooled.index], task), folder)
        np.testing.assert_allclose(pooled.filter(like="p_"), expected, atol=1e-5)
        assert list(pooled.prediction) == model.decide(expected)
        figure = f1_score(pooled.label, pooled.prediction, average="macro")
        assert read_json(folder / "run.json")["dev_macro_f1"] == pytest.approx(figure)
        assert figure > 0.75


def test_a_task_that_does_not_follow_from_the_members_is_refused(folds, invented):
    with pytest.raises(UserError, match=r"trained on olid.*--task=olid, or one of solid, olid_a"):
        build_ensemble([folds], invented / "out", task="davidson")
    with pytest.raises(UserError, match="pass its run and that task to `offenselab ensemble`"):
        offenselab.train(
            task="olid", model="nb", eval_tasks="olid_b", data_dir=invented, runs_dir=invented
        )
    build_ensemble([folds / "1"], invented / "out", task="olid_b", dev_only=True)
    with pytest.raises(UserError, match="holds a different run"):
        build_ensemble([folds / "1"], invented / "out", task="olid_c", dev_only=True)


def answers(**shares):
    probabilities = np.array([[share, 1 - share] for share in shares.values()])
    truth = np.array([[True, False]] * len(shares))
    return Scored(LabelScheme(("yes", "no")), list(shares), truth, probabilities)


def test_a_fold_counts_for_all_of_its_run_on_the_posts_that_every_run_held_out():
    folds = [answers(a=0.1, b=0.2), answers(c=0.3, d=0.4)]
    pooled = pooling._mean([*folds, answers(c=0.9, a=0.7)], [2, 2, 1])
    assert pooled.ids == ["a", "c"]
    np.testing.assert_allclose(pooled.probabilities[:, 0], [0.9 / 3, 1.5 / 3])
