"""Every flag has an effect or a word. Each test is a process."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.serving import BAYES, SVM

ROOT = Path(__file__).parents[3]


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, cwd=ROOT)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mode", "idle"),
    [
        # These ask for what happens anyway, or find nothing to act on in this model or folder.
        (f"--model_dir={SVM} --text=hello", "do_eval early_exit"),
        (f"--model_dir={SVM} --predict_file=a.csv", "do_eval early_exit overwrite"),
        (f"--model_dir={BAYES} --export_dir=out", "do_eval do_predict overwrite"),
        (f"--model_dir={BAYES} --test_file=a.csv", "data_dir do_predict overwrite"),
        ("--model=nb --train_file=a.csv", "do_predict overwrite skip_foreign_flags train_on_dev"),
    ],
    ids=["text", "predict_file", "export", "evaluate", "train"],
)
def test_every_flag_changes_what_is_written_or_is_spoken_of(tmp_path, mode, idle):
    done = python("-m", "tests.offenselab.cli.try_flags", tmp_path, *mode.split())
    assert done.stdout.split() == idle.split(), done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("command", ["run_classifier.py", "-m offenselab audit repeats"])
def test_a_file_that_a_later_flag_would_replace_is_an_error(command):
    done = python(*command.split(), "--train_file=a.csv", "--train_file=b.csv")
    assert done.returncode and "--train_file takes one file" in done.stderr


@pytest.mark.slow
def test_idle_flags_warn_and_the_command_goes_on():
    idle = ["--nocalibrate", "--model=lr", "--harmless_label=x", "--label_column=x", "--sheet=x"]
    done = python("run_classifier.py", f"--model_dir={BAYES}", "--text=hello", *idle)
    assert (done.returncode, done.stderr.count("does nothing here")) == (0, len(idle))


@pytest.mark.slow
def test_an_empty_flag_really_does_nothing(tmp_path):
    (tmp_path / "posts.csv").write_text(",body\n0,a lovely day\n")  # As pandas writes its index.
    flags = [f"--model_dir={BAYES}", f"--predict_file={tmp_path}/posts.csv", "--predictions_file=-"]
    plain, empty = (python("run_classifier.py", *flags, *more) for more in ([], ["--text_column="]))
    assert "--text_column is empty" in empty.stderr
    assert (empty.returncode, empty.stdout) == (0, plain.stdout)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--test_file="], "--test_file is empty"),
        (["--predict_file="], "--predict_file is empty"),
        (["--text=hi", "--rules="], "--rules is empty"),
        (["--label_column=a", "--label_column=b"], "--label_columns=a,b"),
        (["--header_row=999999999999999999999"], "at most"),
    ],
)
def test_slips_are_errors(flags, cause):
    done = python("run_classifier.py", "--train_file=README.md", *flags)
    assert (done.returncode, cause in done.stderr) == (1, True)


def test_seeds_that_are_no_numbers_are_a_wrong_flag():
    done = python("run_classifier.py", "--task=demo", "--seeds=1,x")
    assert (done.returncode, "as in 1,2,3" in done.stderr) == (2, True)
