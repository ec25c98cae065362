import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

import offenselab_lite
from offenselab.cli.main import main as offenselab_main
from offenselab_lite.cli.main import main

SVM = Path(__file__).parents[1] / "stored/format_1/svm"


@pytest.mark.parametrize("command", [main, offenselab_main])
def test_both_commands_answer_as_the_model_does(command, capsys):
    posts = ["you idiot", "lovely day"]
    command(["score", f"--model_dir={SVM}", *posts])
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [row["prediction"] for row in rows] == offenselab_lite.load(SVM).predict(posts)


def test_a_table_shows_no_control_character(capsys):
    main(["score", f"--model_dir={SVM}", "--format=table", "a\x1b[2J\npost"])
    header, row = capsys.readouterr().out.splitlines()
    assert header.split()[:3] == ["hateful", "offensive", "neither"]
    assert row.endswith(r"'a\x1b[2J\npost'")


@pytest.mark.parametrize(
    ("stdin", "cause"),
    [
        (b"ok\n" + b"x" * 2_000_000, "Line 2 is over 100,000"),
        ("hi\n".encode("utf-16"), "UTF-16"),
        ("ok\nпривет\n".encode("cp1251"), "Line 2 is not UTF-8"),
    ],
    ids=["long", "utf16", "legacy"],
)
def test_bad_input_is_named(stdin, cause, capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin)))
    with pytest.raises(SystemExit):
        main(["score", f"--model_dir={SVM}"])
    assert cause in capsys.readouterr().err


def test_a_model_that_needs_nltk_says_so_before_any_post():
    program = f"""
import sys
sys.modules["nltk"] = None
from offenselab_lite.cli.main import main
main(["score", "--model_dir={SVM}"])"""
    done = subprocess.run([sys.executable, "-c", program], input="", capture_output=True, text=True)
    assert (done.returncode, done.stderr.splitlines()[-1][-16:]) == (1, "pip install nltk")


def test_a_post_that_the_terminal_cannot_show_is_no_error(monkeypatch):
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(written := io.BytesIO(), "cp1252"))
    main(["score", f"--model_dir={SVM}", "--format=table", "hi 😀"])
    assert written.getvalue().rstrip().endswith(b"'hi ?'")
