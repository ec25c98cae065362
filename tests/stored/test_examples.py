"""What the released commands wrote still opens, gives the same answers, and can be built on.

The tests use only the commands and `offenselab.load`, as a user does.
"""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest

import offenselab
import offenselab_lite
from offenselab.cli.main import main
from tests.commands import run_command
from tests.stored.make_examples import COMMANDS, MADE_IN

MODELS = [name for name in COMMANDS if name not in ("records", "unfinished")]
RUNS = ["own_file", "multi_label", "policy", "network"]


@pytest.fixture(autouse=True)
def expected(tmp_path, monkeypatch):
    """Unpacks the examples into the working folder, as though they had been made there."""
    with tarfile.open(Path(__file__).with_name("examples_0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    for record in tmp_path.glob("*/run.json"):
        record.write_text(record.read_text().replace(str(MADE_IN), str(tmp_path)))
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("expected.json").read_text())


def assert_answers(model, expected, name):
    answers, texts = expected["answers"][name], expected["texts"]
    tolerance = 2e-3 if name == "onnx_export" else 1e-4  # Processors round int8 differently.
    probabilities = model.predict_proba(texts)
    np.testing.assert_allclose(probabilities, answers["probabilities"], atol=tolerance)
    assert json.loads(json.dumps(model.decide(probabilities))) == answers["predictions"]
    assert (model.outcomes(probabilities) if model.policy else None) == answers["outcomes"]


def macro_f1(run):
    [scores] = json.loads(Path(run, "metrics.json").read_text()).values()
    return scores["macro_f1"]


def files_in(folder, pattern="*"):
    """A file that was written again has another time, even if its bytes are the same."""
    return {path: path.stat().st_mtime_ns for path in Path(folder).glob(pattern)}


@pytest.mark.parametrize("name", MODELS)
def test_each_model_and_export_gives_its_old_answers(name, expected):
    assert_answers(offenselab.load(name), expected, name)


@pytest.mark.parametrize("name", ["policy", "linear_export", "onnx_export"])
def test_the_light_install_gives_the_same_answers(name, expected):
    assert_answers(offenselab_lite.load(name), expected, name)


@pytest.mark.parametrize("run", RUNS)
def test_each_run_is_compared_and_reported(run, capsys):
    score = f"{macro_f1(run):.3f}"
    main(["compare", run])
    assert score in capsys.readouterr().out
    main(["report", run])
    assert score in Path(run, "report.html").read_text("utf-8")


@pytest.mark.trains
@pytest.mark.parametrize("run", ["own_file", "multi_label", "network"])
def test_the_command_that_made_a_run_finds_it_finished(run, expected):
    model, score = files_in(f"{run}/model"), macro_f1(run)
    run_command(*expected["commands"][run])
    assert files_in(f"{run}/model") == model
    assert macro_f1(run) == pytest.approx(score)


@pytest.mark.parametrize(("run", "label"), [("own_file", "remove"), ("multi_label", "rude")])
def test_a_threshold_is_set_on_a_run_of_the_users_file(run, label, expected):
    main(["threshold", run, f"--label={label}", "--recall=0.7", "--output_dir=strict"])
    probabilities = offenselab.load("strict").predict_proba(expected["texts"])
    np.testing.assert_allclose(probabilities, expected["answers"][run]["probabilities"], atol=1e-4)


@pytest.mark.trains
def test_a_policy_is_exported_again_over_its_old_export(expected):
    run_command(*expected["commands"]["linear_export"], "--overwrite")
    assert_answers(offenselab.load("linear_export"), expected, "policy")


@pytest.mark.trains
def test_an_unfinished_run_goes_on_to_the_model_that_the_release_reached(expected):
    assert "Resuming at step 6 of 36" in run_command(*expected["commands"]["unfinished"])
    assert_answers(offenselab.load("unfinished"), expected, "network")


@pytest.mark.trains
def test_stored_records_are_trained_on_as_they_are(expected):
    records = files_in("records", "*.tfrecord")
    shutil.rmtree("network")
    run_command(*expected["commands"]["network"], "--records_dir=records")
    assert files_in("records", "*.tfrecord") == records
    assert_answers(offenselab.load("network"), expected, "network")
