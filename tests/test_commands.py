"""The scripts, as processes."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from offenselab_lite.arrays import read_arrays
from tests.commands import run_command

ROOT = Path(__file__).parents[1]
OUR_OWN_LINE = re.compile(r"[A-Z][\w ]+: +\d+%|Warning: The model gives")  # Progress, mostly.


def start(*flags, script="run_classifier.py", python=(), **environment):
    command = [sys.executable, *python, str(ROOT / script), *map(str, flags)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    return subprocess.Popen(command, env=inherited | environment, **pipes)


def finish(process):
    try:
        output, errors = process.communicate(timeout=600)
    finally:
        process.kill()
    return process.returncode, output, errors


def assert_quiet_success(process):
    status, output, errors = finish(process)
    assert status == 0, errors
    assert [line for line in errors.splitlines() if not OUR_OWN_LINE.match(line)] == []
    return output


def wait_for_checkpoint(folder, process):
    while not (folder / "checkpoint.safetensors").exists():
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--task=sold"], "Did you mean 'solid'? Choose from: demo, davidson"),
        (["--task=demo", "--model=albert"], "albert_base, albert_large"),
        (["--task=demo", "--learning_rat=1"], "--learning_rate"),
        (["--task=demo", "--optimizer=sgd"], "lamb|adamw"),
        (["--task=demo", "--learning_rate=nan"], "must be above 0"),
        (["demo"], "Flags are written --name=value"),
        ([], "Pass --task"),
        (["--model_dir=x", "--learning_rate=1"], "--init_checkpoint"),
        (["--text=hello"], "Pass the model to use"),
        (["--task=demo", "--seeds=1,2", "--export_dir=x"], "make several models"),
    ],
)
def test_a_wrong_flag_gets_the_choices_without_loading_anything_heavy(flags, expected):
    status, _, errors = finish(start(*flags, python=["-X", "importtime"]))
    assert status != 0
    assert expected in errors
    assert "Traceback" not in errors
    assert not re.search(r"\| +(tensorflow|sklearn|pandas|nltk)$", errors, re.MULTILINE)


@pytest.mark.slow
@pytest.mark.parametrize("script", ["run_classifier.py", "create_tfrecords.py"])
def test_help_lists_our_flags_alone(script):
    output = assert_quiet_success(start("--help", script=script))
    assert "--task" in output
    assert "--output_dir" in output
    assert "logtostderr" not in output


@pytest.mark.slow
def test_a_linear_model_trains_and_scores_in_two_steps_without_tensorflow(tmp_path):
    flags = ["--task=demo", "--model=lr", f"--output_dir={tmp_path}"]
    status, _, imports = finish(start(*flags, "--do_train", python=["-X", "importtime"]))
    assert status == 0
    assert "tensorflow" not in imports
    assert not (tmp_path / "metrics.json").exists()
    assert "true \\ predicted" in assert_quiet_success(start(*flags, "--do_eval"))


@pytest.mark.slow
def test_records_and_paddles_tsv_are_written(tiny_bert, tmp_path):
    flags = ["--task=demo", "--model=ernie_base", f"--output_dir={tmp_path}"]
    assert_quiet_success(
        start(*flags, f"--init_checkpoint={tiny_bert}", script="create_tfrecords.py")
    )
    assert_quiet_success(start(*flags, "--format=tsv", script="create_tfrecords.py"))
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    for split, size in {"train": 390, "dev": 90, "test": 120}.items():
        assert manifest["splits"][split]["rows"] == size
        assert list(tmp_path.glob(f"{split}*.tfrecord"))
        header, *rows = (tmp_path / f"{split}.tsv").read_text(encoding="utf-8").splitlines()
        assert (header, len(rows)) == ("text_a\tlabel", size)
        assert {row.split("\t")[1] for row in rows} == {"0", "1", "2"}


@pytest.fixture(scope="module")
def flags(tiny_albert):
    # An uneven last batch, and dev scores that every worker must hear of.
    settings = "--task=demo --train_batch_size=25 --num_train_epochs=2 --learning_rate=1e-3"
    small = [f"--init_checkpoint={tiny_albert}", "--num_hidden_layers=1"]
    small += ["--noblend_linear", "--preprocessing=none"]  # Each would slow every start down.
    return [*settings.split(), "--optimizer=lamb", *small]


@pytest.mark.slow
def test_after_kill_9_the_same_command_reaches_the_same_weights(flags, tmp_path):
    unbroken = start(*flags, f"--output_dir={tmp_path / 'unbroken'}")
    command = [*flags, f"--output_dir={tmp_path / 'killed'}", "--save_checkpoints_steps=3"]
    victim = start(*command)
    wait_for_checkpoint(tmp_path / "killed", victim)
    victim.kill()
    finish(victim)
    assert "Resuming at step" in assert_quiet_success(start(*command))
    assert "Macro-F1" in assert_quiet_success(unbroken)
    models = [tmp_path / name / "model" / "weights.safetensors" for name in ("unbroken", "killed")]
    np.testing.assert_equal(*map(read_arrays, models))


def start_workers(*flags):
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        cluster = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in (one, two)]}
    configs = [{"cluster": cluster, "task": {"type": "worker", "index": index}} for index in (0, 1)]
    return [start(*flags, TF_CONFIG=json.dumps(config)) for config in configs]


@pytest.mark.slow
def test_two_workers_survive_a_kill_and_match_one_process(flags, tmp_path):
    flags = [*flags, "--head_dropout=0"]  # Masks follow the packing, which workers change.
    command = [*flags, f"--output_dir={tmp_path / 'two'}", "--save_checkpoints_steps=3"]
    chief, other = start_workers(*command)
    try:
        wait_for_checkpoint(tmp_path / "two", chief)
    finally:
        other.kill()
        status, _, errors = finish(chief)
        finish(other)
    assert status != 0
    assert "Traceback" not in errors

    chief_said, other_said = map(assert_quiet_success, start_workers(*command))
    assert "Resuming at step" in chief_said
    assert "Macro-F1" in chief_said
    assert "Macro-F1" not in other_said
    writers = {path.name.split(".")[-3] for path in (tmp_path / "two" / "logs").iterdir()}
    assert len(writers) == 2, "one event file from each of the two chiefs"
    assert str(other.pid) not in writers

    assert_quiet_success(start(*flags, f"--output_dir={tmp_path / 'one'}"))
    one, two = (
        read_arrays(tmp_path / name / "model/weights.safetensors") for name in ("one", "two")
    )
    for name in one:
        if not name.endswith("key/bias"):  # Its true gradient is 0, and Adam magnifies rounding.
            np.testing.assert_allclose(two[name], one[name], atol=1e-5, err_msg=name)


@pytest.mark.slow
def test_seeds_and_folds_each_get_a_run_and_one_row_in_the_table(tmp_path, capsys):
    flags = ["--task=demo", "--model=nb", "--seeds=1,2", "--folds=2", f"--output_dir={tmp_path}"]
    output = run_command("run_classifier", *flags)
    assert capsys.readouterr().err == ""
    folders = sorted(path.name for path in tmp_path.iterdir())
    assert folders == [f"seed{seed}-fold{fold}of2" for seed in (1, 2) for fold in (1, 2)]
    results = [
        json.loads((tmp_path / name / "metrics.json").read_text())["demo"] for name in folders
    ]
    assert sum(np.sum(each["confusion"]) for each in results[:2]) == 390 + 90
    scores = [each["macro_f1"] for each in results]
    assert f"{np.mean(scores):.3f}" in output.rpartition("report.html")[2]


@pytest.mark.slow
def test_naming_one_step_leaves_out_the_others(tmp_path):
    def is_scored_after(*flags):
        run_command("run_classifier", "--task=demo", "--model=nb", *flags, folder)
        return (tmp_path / "run" / "metrics.json").exists()

    folder, export = f"--output_dir={tmp_path / 'run'}", f"--export_dir={tmp_path / 'export'}"
    assert not is_scored_after("--do_train", export)
    assert (tmp_path / "export" / "predict.py").is_file()
    assert is_scored_after("--do_predict", export)  # With no posts, it takes the test set.
    status, output, _ = finish(
        start("--task=demo", "--model=nb", folder, "--do_predict", "--text=a")
    )
    assert (status, output.split()[:2]) == (0, ["text", "prediction"])


@pytest.mark.slow
def test_a_reader_that_leaves_ends_the_command_quietly(tmp_path):
    with start("--task=demo", "--model=nb", f"--output_dir={tmp_path}") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


@pytest.mark.slow
def test_a_file_that_was_not_scored_because_the_reader_left_is_no_success(tmp_path):
    (tmp_path / "a.csv").write_text("text\nhello\n")
    model = "--model_dir=tests/stored/format_1/nb"
    with start(model, f"--predict_file={tmp_path}/a.csv") as process:
        process.stdout.close()
        assert (process.wait(), (tmp_path / "a.predictions.csv").exists()) == (141, False)
