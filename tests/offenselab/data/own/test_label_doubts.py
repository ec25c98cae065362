"""A label that may be a slip, a gap or several labels is never trained on unasked."""

import json
import re
import shlex

import pytest

import offenselab
from offenselab.data.loading import load
from offenselab.data.own.tasks import require_known_names, resolve_task
from offenselab.experiment.reloading import RunPosts
from offenselab.runs.folder import RunFolder
from offenselab_lite.errors import UserError
from tests.own_files import demo_rows, own, write_csv


def read(tmp_path, given, **settings):
    """Returns each post's labels."""
    file = write_csv(tmp_path / "a.csv", [(f"post {n}", each) for n, each in enumerate(given)])
    data = own(test_file=str(file), **settings)
    require_known_names(data, ["custom"])
    task = resolve_task("custom", data)
    return [
        " ".join(name for name, share in zip(task.labels.names, post.target, strict=True) if share)
        for post in load(task, None).test
    ]


def cures(tmp_path, given):
    """Returns the flags that the error offers, as a shell would pass them on."""
    with pytest.raises(UserError, match=f"a.csv: .* in row {len(given) + 1}") as error:
        read(tmp_path, given)
    offered = re.findall(r"pass --(.*)", str(error.value))
    return [dict([shlex.split(flag)[0].split("=", 1)]) for flag in offered]


USUAL = ["keep", "remove", "not sure"] * 6


@pytest.mark.parametrize(
    ("odd", "meant"),
    [
        *((odd, ["keep"]) for odd in ("keep.", "Keep!", "'keep'", "kepe", "keeep", "keep,")),
        *((odd, ["remove"]) for odd in ("remvoe", "removed", "remove?", "remobe")),
        ("not_sure", ["not sure"]),
        *((odd, []) for odd in ("N/A", "#N/A", "NULL", "nan", "?", "-", "\\N", "None", "#REF!")),
    ],
)
def test_the_error_names_the_row_and_flags_that_work(tmp_path, odd, meant):
    as_a_slip, as_a_label = cures(tmp_path, [*USUAL, odd])
    assert read(tmp_path, [*USUAL, odd], **as_a_slip) == USUAL + meant
    assert read(tmp_path, [*USUAL, odd], **as_a_label) == [*USUAL, odd]


@pytest.mark.parametrize("joiner", [",", ", ", ";", "|", "/", " + ", " & ", " "])
def test_joined_labels(tmp_path, joiner):
    given = ["ok", "insult", "threat", f"threat{joiner}insult"]
    as_several, _ = cures(tmp_path, given)
    assert read(tmp_path, given, **as_several) == ["", "insult", "threat", "insult threat"]


@pytest.mark.parametrize(
    "names",
    [
        ["spam", "scam", "not spam"],
        ["offensive", "inoffensive"],
        ["OFF/TIN/GRP", "OFF/UNT", "NOT"],
        ["-1", "1", "1.5", "15"],
        ["level 1", "level 2"],
        ["class_a", "class_b"],
        ["+", "✓", "✗"],
        ["hate speech", "hate", "free speech"],
    ],
)
def test_labels_that_are_only_alike_raise_no_doubt(tmp_path, names):
    for rare in names:
        given = [rare] + [name for name in names if name != rare] * 9
        assert read(tmp_path, given) == given


def test_empty_cells_that_may_be_the_only_harmless_posts(tmp_path):
    given = ["insult", "insult,threat", ""]
    with pytest.raises(UserError, match=r"empty in row 4\. .*write ok .*--missing_labels=empty"):
        read(tmp_path, given, label_separator=",")
    assert len(read(tmp_path, given, label_separator=",", missing_labels="empty")) == 2


def test_columns_of_ticks_do_not_lose_their_harmless_posts(tmp_path):
    rows = [("a", 1, ""), ("b", "", 1), ("c", "", "")]
    file = write_csv(tmp_path / "a.csv", rows, ("text", "toxic", "threat"))
    with pytest.raises(UserError, match=r"empty in row 4\..*Write 0"):
        require_known_names(own(train_file=str(file), label_columns="toxic,threat"), ["custom"])


def test_training_asks_first(tmp_path):
    file = write_csv(tmp_path / "a.csv", [*demo_rows(), ("hello", "ok.")])
    with pytest.raises(UserError, match=r"pass label_map='ok\.=ok'\n"):
        offenselab.train(file, model="nb", output_dir=tmp_path / "run")


def test_a_stored_run_that_left_empty_lists_out_gets_its_dev_set_back(tmp_path):
    rows = [(text, [label] if n % 7 else []) for n, (text, label) in enumerate(demo_rows())]
    file = write_csv(tmp_path / "a.csv", rows)
    run = offenselab.train(file, model="nb", missing_labels="[]", output_dir=tmp_path / "run")
    dev = RunPosts(RunFolder(run.folder)).unlearnt_dev()
    stored = json.loads((run.folder / "run.json").read_text())
    del stored["kind"], stored["settings"]["missing_labels"], stored["files"][0]["encoding"]
    (run.folder / "run.json").write_text(json.dumps(stored))
    assert RunPosts(RunFolder(run.folder)).unlearnt_dev() == dev
