import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

import offenselab
from tests.own_files import demo_rows, write_csv

ROOT = Path(__file__).parents[3]
BAYES = f"--model_dir={ROOT / 'tests/stored/format_1/nb'}"
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)

pytestmark = pytest.mark.slow


def start(folder, *flags, **streams):
    command = [sys.executable, ROOT / "run_classifier.py", *flags]
    return subprocess.Popen(command, cwd=folder, text=True, **PIPES | streams)


def test_piped_rows_are_answered_one_by_one_until_the_reader_leaves(tmp_path):
    with start(tmp_path, BAYES, "--predict_file=-") as process:
        for row in ({"text": "hello"}, {"text": "you fool", "late": 1}):
            print(json.dumps(row), file=process.stdin, flush=True)
            answer = json.loads(process.stdout.readline())
            assert row.items() < answer.items() and "prediction" in answer
        process.stdout.close()
        _, messages = process.communicate('{"text": "unheard"}\n')
    assert (process.returncode, messages) == (0, "Scoring the column 'text' of standard input.\n")


def test_training_leaves_standard_output_and_input_to_the_predictions(tmp_path):
    process = start(tmp_path, "--task=demo", "--model=nb", "--predict_file=-")
    output, messages = process.communicate("id;text\n007;hello\n")
    assert [line.split(",")[:2] for line in output.splitlines()] == [
        ["id", "text"],
        ["007", "hello"],
    ]
    assert "Scored 1 post." in messages


def test_a_killed_job_goes_on(tmp_path):
    posts = [f"you are fool number {number}" for number in range(160)]
    (tmp_path / "posts.txt").write_text("\n".join(posts))
    flags = (BAYES, "--predict_file=posts.txt", "--explain")
    journal = tmp_path / ".posts.predictions.tsv.unfinished/answers.jsonl"
    with start(tmp_path, *flags) as process:
        while process.poll() is None and not (journal.exists() and b"\n" in journal.read_bytes()):
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "posts.predictions.tsv").exists()
    assert "Going on from" in start(tmp_path, *flags).communicate()[0]
    lines = (tmp_path / "posts.predictions.tsv").read_text().splitlines()
    assert [line.split("\t")[0] for line in lines[1:]] == posts
    assert not journal.parent.exists()


def test_a_kill_while_writing_a_workbook_leaves_nothing_after_the_rerun(tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    (tmp_path / "posts.txt").write_text("\n".join(f"you are fool number {n}" for n in range(160)))
    flags = (BAYES, "--predict_file=posts.txt", "--predictions_file=out.xlsx", "--explain")
    with start(tmp_path, *flags) as process:
        while process.poll() is None and not any(tmp_path.rglob("openpyxl.*")):
            time.sleep(0.005)
        process.kill()
    assert any(tmp_path.rglob("openpyxl.*"))
    start(tmp_path, *flags).communicate()
    assert {path.name for path in tmp_path.rglob("*")} == {"temporary", "posts.txt", "out.xlsx"}


def test_help_into_a_closed_pipe_is_quiet(tmp_path):
    with start(tmp_path, "--help") as process:
        process.stdout.close()
        assert process.stderr.read() == ""


@pytest.mark.parametrize("flag", ["--train_file=a.csv", "--test_file=a.csv"])
def test_the_predictions_never_replace_a_labelled_file(tmp_path, flag):
    before = write_csv(tmp_path / "a.csv", demo_rows()).read_bytes()
    (tmp_path / "posts.csv").write_text("text\nhello\n")
    flags = ("--predict_file=posts.csv", "--predictions_file=./a.csv", "--overwrite")
    messages = start(
        tmp_path, BAYES if "test" in flag else "--model=nb", flag, *flags
    ).communicate()
    assert "would be written, and is read as" in messages[1]
    assert (tmp_path / "a.csv").read_bytes() == before


def test_input_from_the_shell_is_not_overwritten(tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n1,a\n")
    with (tmp_path / "a.csv").open() as file:
        flags = ("--predict_file=-", "--predictions_file=a.csv", "--overwrite")
        assert "is the input itself" in start(tmp_path, BAYES, *flags, stdin=file).communicate()[1]


def test_a_column_named_for_another_file_need_not_be_in_the_one_to_score(tmp_path):
    (tmp_path / "test.csv").write_text("words,label\nhello,neither\nyou fool,offensive\n")
    (tmp_path / "new.csv").write_text("id,text\n1,hello\n")
    flags = (BAYES, "--text_column=words", "--predict_file=new.csv")
    assert "no column named 'words'" in start(tmp_path, *flags).communicate()[1]
    start(tmp_path, *flags, "--test_file=test.csv").communicate()
    assert "\n1,hello," in (tmp_path / "new.predictions.csv").read_text()


def test_texts_are_shown_on_a_terminal_that_lacks_their_characters(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert "so funny ?" in start(tmp_path, BAYES, "--text=so funny 😂").communicate()[0]


def test_the_predictions_never_replace_what_the_model_was_trained_on(tmp_path):
    file = write_csv(tmp_path / "a.csv", demo_rows())
    before = file.read_bytes()
    offenselab.train(file, model="nb", output_dir=tmp_path / "run")
    (tmp_path / "posts.csv").write_text("text\nhello\n")
    flags = ("--predict_file=posts.csv", "--predictions_file=a.csv", "--overwrite")
    assert "would be written" in start(tmp_path, "--model_dir=run", *flags).communicate()[1]
    assert file.read_bytes() == before
