import pytest

import offenselab
from offenselab.cli.main import main
from offenselab.runs.folder import RunFolder
from offenselab_lite.errors import UserError


def test_trials_are_ranked_on_dev_resume_and_score_no_test_set(tmp_path, capsys):
    grid = {"model": ["svm", "nb"], "features": ["counts", "ngrams"]}
    [first] = offenselab.search(grid, tmp_path, trials=1, task="demo")
    trained_at = (first.folders[0] / "model/model.json").stat().st_mtime_ns
    main(
        [
            "search",
            "--vary=model=svm,nb",
            "task=demo",
            "--vary=features=counts,ngrams",
            f"--output_dir={tmp_path}",
            "recipe=tuned",
        ]
    )
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[-4:]]

    runs = [RunFolder(tmp_path / f"{row[0]}-seed42") for row in rows]
    scores = [run.read_record().stages[0].dev_macro_f1 for run in runs]
    assert [row[3] for row in rows] == [f"{score:.3f}" for score in sorted(scores, reverse=True)]
    assert len({tuple(row[1:3]) for row in rows}) == 4
    assert not any(run.read_metrics() for run in runs)
    assert (first.folders[0] / "model/model.json").stat().st_mtime_ns == trained_at


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"recipe": ["tuned", "thesis"]}, "no dev score"),
        ({"balance": ["none", "wieghts"]}, "weights"),
        ({"preprocessing": ["tuned", "redaer"]}, "reader"),
        ({"calibrate": [True, "no"]}, "true or false"),
        ({"learning_rate": [None, 1e-5]}, "learning_rate"),
    ],
)
def test_a_slip_in_a_later_trial_is_found_before_any_is_trained(grid, message, tmp_path):
    with pytest.raises(UserError, match=message):
        offenselab.search(grid, tmp_path, task="demo", model="svm")
    assert not list(tmp_path.iterdir())


def test_changed_shared_settings_are_refused_until_overwritten(tmp_path):
    def search(**more):
        return offenselab.search({"model": ["nb"]}, tmp_path, task="demo", **more)

    search(features="counts")
    with pytest.raises(UserError, match="overwrite=True"):
        search(features="tweet_tfidf")
    [trial] = search(features="tweet_tfidf", overwrite=True)
    assert RunFolder(trial.folders[0]).read_record().settings["features"] == "tweet_tfidf"
