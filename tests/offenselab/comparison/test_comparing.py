import json

import numpy as np
import pytest
from scipy import stats

from offenselab.comparison.comparing import compare
from offenselab.recipes.published import find_published
from offenselab.runs.folder import RunFolder
from offenselab.runs.saved import SavedRun
from offenselab_lite.errors import UserError


def stored(path, test="davidson"):
    return SavedRun.read(path).metrics[test]


def test_a_score_has_its_interval_signature_and_published_figure(write_run):
    path = write_run("run", "ernie_base")
    [row] = compare([path]).rows
    score = row.scores["davidson"]
    assert score.interval[0] < score.macro_f1 < score.interval[1]
    assert score.published == (0.765, "Bulukin (2021)")
    test, rest = score.signatures[0].split("|", 1)
    assert test.startswith("test:davidson@")
    assert rest.startswith(
        "posts:60|model:ernie_base|train:davidson|recipe:thesis|prep:none|seed:1|resamples:10000|"
    )
    assert test not in stored(write_run("fewer", posts=59))["signature"]


def test_a_grid_is_named_and_ordered_by_what_differs(write_run, tmp_path):
    write_run("a", learning_rate=3e-5)
    write_run("b")
    write_run("c", learning_rate=2.5e-6)
    comparison = compare([tmp_path])
    assert [row.name for row in comparison.rows] == [
        f"learning_rate={rate}" for rate in ("2.5e-06", "2e-05", "3e-05")
    ]
    assert comparison.shared == "svm, on davidson, thesis recipe"


def test_seeds_give_a_mean_and_a_deviation(write_run):
    paths = [write_run(f"run{seed}", seed=seed) for seed in range(3)]
    figures = [stored(path)["macro_f1"] for path in paths]
    [row] = compare(paths).rows
    score = row.scores["davidson"]
    assert (score.runs, score.interval) == (3, None)
    assert (score.macro_f1, score.deviation) == pytest.approx(
        (np.mean(figures), stats.tstd(figures))
    )


def test_folds_are_grouped_apart_from_the_test_set(write_run, tmp_path):
    write_run("plain")
    for fold in (1, 2, 10):
        write_run(f"fold{fold}", folds=10, fold=fold, notes=[f"Fold {fold} of 10."])
    notes = {row.name: row.scores["davidson"].notes for row in compare([tmp_path]).rows}
    assert notes == {"plain": [], "folds=10": ["Fold 1–10 of 10."]}


@pytest.mark.parametrize("lacking", [0, 1])
def test_a_label_is_averaged_over_the_folds_that_know_it(write_run, lacking):
    paths = [write_run(f"fold{fold}", task="jigsaw2018", folds=2, fold=fold) for fold in (1, 2)]
    file = paths[lacking] / "metrics.json"
    metrics = json.loads(file.read_text())
    del metrics["jigsaw2018"]["per_class"]["threat"]  # As if no post of this fold had it known.
    file.write_text(json.dumps(metrics))
    [row] = compare(paths).rows
    known = stored(paths[1 - lacking], "jigsaw2018").per_class["threat"]
    assert row.scores["jigsaw2018"].per_class["threat"] == known.f1


def test_a_copy_of_a_run_is_not_another_seed(write_run):
    rows = compare([write_run("here"), write_run("there")]).rows
    assert [row.name for row in rows] == ["here", "there"]


def test_the_matrix_has_a_row_for_each_training_set(write_run):
    merged = write_run("merged", task="davidson+solid", tests=["davidson"])
    paths = [
        write_run(task, task=task, tests=["solid", "davidson"]) for task in ("davidson", "solid")
    ]
    [matrix] = compare([merged, *paths]).matrices
    assert [row.name for row in matrix.rows] == ["davidson", "solid", "davidson+solid"]
    assert matrix.tests == ["davidson", "solid"]
    assert matrix.rows[0].scores["solid"].macro_f1 == stored(paths[0], "solid")["macro_f1"]
    assert "solid" not in matrix.rows[2].scores


def test_the_bootstrap_compares_the_stored_scores(write_run):
    paths = [write_run("a", "svm"), write_run("b", "lr")]
    overall, hateful, *_ = compare(paths, bootstrap=True).bootstraps
    assert (overall.first, overall.second, hateful.label) == ("svm", "lr", "hateful")
    assert overall.scores == pytest.approx([stored(path)["macro_f1"] for path in paths])


def test_the_bootstrap_compares_the_means_of_two_experiments_seeds(write_run):
    svm = [write_run(f"svm{seed}", "svm", seed=seed) for seed in range(3)]
    lr = [write_run(f"lr{seed}", "lr", seed=seed) for seed in range(2)]
    overall = compare([svm[0], *lr, *svm[1:]], bootstrap=True).bootstraps[0]
    assert (overall.first, overall.second) == ("svm", "lr")
    means = [np.mean([stored(path)["macro_f1"] for path in paths]) for paths in (svm, lr)]
    assert overall.scores == pytest.approx(means)
    with pytest.raises(UserError, match="3 runs of 1 experiment\\."):
        compare(svm, bootstrap=True)
    with pytest.raises(UserError, match="6 runs of 3 experiments"):
        compare([*svm, *lr, write_run("nb", "nb")], bootstrap=True)
    with pytest.raises(UserError, match=r"svm0 and \S+short were not scored on the same posts"):
        compare([*svm, *lr, write_run("short", "lr", seed=5, posts=30)], bootstrap=True)


def test_only_seeds_are_resampled_as_seeds(write_run):
    seeds = [write_run(f"svm{seed}", seed=seed) for seed in range(2)]
    with pytest.raises(UserError, match="copy repeats a score"):
        compare([*seeds, write_run("copy", seed=1)], bootstrap=True)
    folds = [write_run(f"{m}-{n}", m, folds=2, fold=n) for m in ("svm", "lr") for n in (1, 2)]
    with pytest.raises(UserError, match="cannot pool folds"):
        compare(folds, bootstrap=True)
    again = write_run("again", folds=2, fold=1, seed=2)
    assert compare([again, *folds[::2]], bootstrap=True).bootstraps[0].seeds == (2, 1)
    scorings = [write_run(f"scoring{n}", seed=n, trained_model=str(n)) for n in range(4)]
    with pytest.raises(UserError, match="add the runs that trained their models"):
        compare(scorings, bootstrap=True)


def test_a_bootstrap_counts_the_seeds_of_its_own_test_set(write_run):
    paths = [
        write_run("svm1", tests=["davidson", "solid"]),
        write_run("svm2", seed=2),
        write_run("lr", "lr", tests=["davidson", "solid"]),
    ]
    seeds = {result.test: result.seeds for result in compare(paths, bootstrap=True).bootstraps}
    assert seeds == {"davidson": (2, 1), "solid": (1, 1)}


@pytest.mark.parametrize(
    ("other", "cause"), [({"posts": 30}, "same posts"), ({"task": "solid"}, "share no test set")]
)
def test_the_bootstrap_refuses_other_posts(write_run, other, cause):
    with pytest.raises(UserError, match=cause):
        compare([write_run("a"), write_run("b", **other)], bootstrap=True)


def test_the_t_test_gives_bulukins_figures(write_run, tmp_path):
    models, tasks = ("ernie_base", "albert_large"), ("davidson", "founta", "solid")
    hateful = {model: [] for model in models}
    for model in models:
        for task in tasks:
            figure = find_published(model, "thesis", [task], "", task).macro_f1
            path = write_run(f"{task}-{model}", model, task, macro_f1=figure)
            hateful[model].append(stored(path, task)["per_class"]["hateful"]["f1"])
    results = {result.label: result for result in compare([tmp_path], t_test=models).t_tests}
    assert (round(results[None].t, 3), round(results[None].p_value, 4)) == (12.625, 0.0062)
    expected = stats.ttest_rel(*hateful.values())
    assert (results["hateful"].t, results["hateful"].p_value) == pytest.approx(tuple(expected))
    assert results["offensive"].datasets == ["davidson", "solid"]
    assert "spam" not in results


def test_the_t_test_refuses_what_it_cannot_pair(write_run, tmp_path):
    for model in ("svm", "lr"):
        write_run(model, model, tests=["davidson", "solid"])
    with pytest.raises(UserError, match="only davidson"):
        compare([tmp_path], t_test=("svm", "lr"))
    with pytest.raises(UserError, match="Choose from: lr, svm"):
        compare([tmp_path], t_test=("svm", "nb"))
    write_run("faster", learning_rate=1.0)
    with pytest.raises(UserError, match="different experiments"):
        compare([tmp_path], t_test=("svm", "lr"))


def test_a_run_from_before_a_setting_existed_repeats_one_that_has_it_off(write_run):
    runs = [write_run("old", seed=1), write_run("off", seed=2), write_run("on", seed=3)]
    for path, value in zip(runs[1:], (False, True), strict=True):
        folder = RunFolder(path)
        folder.update_record(settings=folder.read_record().settings | {"calibrate": value})
    assert [len(compare([runs[0], other]).rows) for other in runs[1:]] == [1, 2]
