import numpy as np
import pytest
from sklearn.metrics import f1_score

from offenselab.data.tasks import find_task
from offenselab.evaluation.scoring import Scored
from offenselab.runs.folder import RunFolder
from offenselab.runs.saved import SavedRun, find_runs
from offenselab_lite.errors import UserError
from offenselab_lite.predictor import decide


@pytest.mark.parametrize("task", ["davidson", "toxcom"])
def test_predictions_give_back_the_stored_score(write_run, task):
    run = SavedRun.read(write_run("run", task=task))
    scored = run.predictions(task)
    decisions = decide(scored.probabilities, scored.labels)
    assert scored.labels == find_task(task).labels
    assert scored.ids[7] == "007"
    assert f1_score(scored.truth, decisions, average="macro", zero_division=0) == pytest.approx(
        run.metrics[task]["macro_f1"]
    )


def test_rounding_does_not_change_an_answer(write_run):
    path, labels = write_run("run"), find_task("olid_a").labels
    scored = Scored(labels, ["1"], np.array([[False, True]]), 0.5 + np.array([[-1e-9, 1e-9]]))
    metrics = scored.measured() | {"notes": []}
    RunFolder(path).add_results("olid_a", scored, metrics)
    assert SavedRun.read(path).predictions("olid_a").decisions.argmax() == 1


@pytest.mark.parametrize("lines_kept", [0, 1, 30])
def test_predictions_that_were_cut_short_are_refused(write_run, lines_kept):
    path = write_run("run")
    file = path / "predictions" / "davidson.tsv"
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:lines_kept]))
    with pytest.raises(UserError, match="missing or damaged"):
        SavedRun.read(path).predictions("davidson")


def test_a_parent_gives_each_finished_run_once_and_names_the_others(write_run, tmp_path):
    first = write_run("a")
    write_run("grid/b")
    write_run("sources/stage")
    (write_run("unfinished") / "metrics.json").unlink()
    (write_run("damaged") / "run.json").write_text("{")
    (tmp_path / "loop").symlink_to(tmp_path)
    runs, (damaged, unfinished) = find_runs([tmp_path, first])
    assert [run.name for run in runs] == ["a", "b"]
    assert "not valid JSON" in damaged
    assert "unfinished has no scores" in unfinished


def test_finding_nothing_is_an_error(tmp_path):
    with pytest.raises(UserError, match="no finished run"):
        find_runs([tmp_path])
    with pytest.raises(UserError, match="does not exist"):
        find_runs([tmp_path / "typo"])
