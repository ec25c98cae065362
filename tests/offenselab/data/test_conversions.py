import functools
from collections import Counter

import pytest

from offenselab.data.conversions import load_as_source, require_convertible
from offenselab.data.own.tasks import resolve_task
from offenselab.data.tasks import TASKS
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme
from tests.own_files import own, write_csv


def training_labels(data):
    return [data.labels.names[example.target.index(1.0)] for example in data.train]


def test_toxcom_in_olids_labels(invented):
    counts = {}
    for target in ("olid_a", "olid_b", "olid_c", "davidson"):
        data = load_as_source(TASKS["toxcom"], TASKS[target].labels, invented)
        counts |= Counter(training_labels(data))
    # Of the 64 sets of labels, half have identity_hate, and 8 none of the three that name a target.
    assert counts == {"NOT": 1, "OFF": 63, "UNT": 7, "TIN": 56, "GRP": 32, "IND": 24} | {
        "neither": 1,
        "hateful": 32,
        "offensive": 31,
    }


def test_toxcom_converts_to_any_two_labels_with_a_harmless_one(invented):
    ours = load_as_source(TASKS["toxcom"], LabelScheme(("ban", "fine"), "fine"), invented)
    olids = load_as_source(TASKS["toxcom"], TASKS["olid_a"].labels, invented)
    assert [post.target[::-1] for post in ours.train] == [post.target for post in olids.train]


def test_spam_is_no_offence_in_another_tasks_labels(invented):
    assert not load_as_source(TASKS["sms_spam"], TASKS["olid_a"].labels, invented).train


def test_three_classes_convert_to_level_a():
    three, converted = (load_as_source(TASKS["demo"], TASKS[t].labels) for t in ("demo", "olid_a"))
    pairs = zip(training_labels(three), training_labels(converted), strict=True)
    assert set(pairs) == {("hateful", "OFF"), ("offensive", "OFF"), ("neither", "NOT")}


def from_columns(tmp_path, columns, rows, target, **settings):
    """Returns the converted label of each row, or None where the row is left out."""
    posts = [(f"post {n}", *(row[name] for name in columns)) for n, row in enumerate(rows)]
    file = write_csv(tmp_path / "a.csv", posts, ("text", *columns))
    task = resolve_task(
        "custom", own(test_file=str(file), label_columns=",".join(columns), **settings)
    )
    require_convertible(task, TASKS[target].labels)
    data = load_as_source(task, TASKS[target].labels)
    found = {post.text: data.labels.names[post.target.index(1)] for post in data.test}
    return [found.get(text) for text, *_ in posts]


@pytest.mark.parametrize("columns", [("toxic", "threat"), ("threat", "toxic")])
def test_unknown_never_becomes_harmless(tmp_path, columns):
    cells = [("", 0), (0, ""), (0, 0), ("", 1)]
    rows = [{"toxic": toxic, "threat": threat} for toxic, threat in cells]
    assert from_columns(tmp_path, columns, rows, "olid_a") == [None, None, "NOT", "OFF"]


def test_toxcoms_table_takes_only_its_own_names(tmp_path):
    rows = [{"racist": r, "rude": u} for r, u in [(1, 0), (0, 1), (0, 0), ("", 1)]]
    convert = functools.partial(from_columns, tmp_path, ["rude", "racist"], rows)
    with pytest.raises(UserError, match=r"rude=\?,racist=\? to --label_map"):
        convert("demo")
    label_map = "racist=identity_hate,rude=Insult"
    assert convert("demo", label_map=label_map) == ["hateful", "offensive", "neither", None]
    with pytest.raises(UserError, match="what decides between them: threat"):
        convert("olid_b", label_map=label_map)


def test_toxcoms_table_reads_columns_by_name(tmp_path):
    columns = TASKS["moderation"].labels.names[::-1]
    rows = [dict.fromkeys(columns, 0) | {name: 1} for name in ("toxic", "threat", "spam")]
    assert from_columns(tmp_path, columns, rows, "olid_b") == ["UNT", "TIN", None]
