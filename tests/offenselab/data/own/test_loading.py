import json
import tracemalloc
from collections import Counter

import openpyxl
import pytest

from offenselab.data import load_task
from offenselab.data.loading import load
from offenselab.data.own.tasks import require_known_names, resolve_task
from offenselab.data.tasks import TASKS
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme
from tests.own_files import TO_PUBLIC, TO_TWO, TWO, demo_rows, own, write_csv


def loaded(name="custom", **settings):
    return load(resolve_task(name, own(**settings)), None)


def labelled(data, split):
    return [(p.text, data.labels.names[p.target.index(1)]) for p in getattr(data, split)]


def test_a_file_gives_the_same_task_however_it_is_saved_or_sorted(tmp_path):
    rows = demo_rows(("2", "1", "0"))
    clean = loaded(train_file=write_csv(tmp_path / "clean.csv", rows))
    book = openpyxl.Workbook()
    for row in [("text", "label"), *((text, int(label)) for text, label in reversed(rows))]:
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    lines = [json.dumps({"label": float(label), "text": text}) for text, label in sorted(rows)]
    (tmp_path / "sorted.jsonl").write_text("\n".join(lines))

    assert clean.labels == LabelScheme(("0", "1", "2"))
    for name in ("book.xlsx", "sorted.jsonl"):
        other = loaded(train_file=tmp_path / name)
        assert other.labels == clean.labels
        assert labelled(other, "train") == labelled(clean, "train")
        assert sorted(labelled(other, "test")) == sorted(labelled(clean, "test"))
    everything = (row for split in ("train", "dev", "test") for row in labelled(clean, split))
    assert sorted(everything) == sorted(rows)


def test_repeats_in_another_case_or_spacing_stay_on_one_side(tmp_path):
    rows = demo_rows()
    rows += [(f" {text.upper().replace(' ', '  ')}", label) for text, label in rows]
    data = loaded(train_file=write_csv(tmp_path / "posts.csv", rows))
    for split in (data.train, data.dev, data.test):
        assert set(Counter(" ".join(post.text.lower().split()) for post in split).values()) == {2}


def test_rows_without_a_label_are_left_out_and_empty_test_posts_are_not(tmp_path):
    rows = [*demo_rows(("None", "NA", "nan")), ("no label", " "), (" ", "NA")]
    path = write_csv(tmp_path / "posts.csv", rows)
    data = loaded(train_file=path, test_file=path)
    assert data.labels == LabelScheme(("NA", "nan", "None"), "None")
    assert (len(data.train) + len(data.dev), len(data.test)) == (390, 391)


@pytest.mark.parametrize(
    ("ids", "expected"), [("xyz", "xyz"), ("xxz", "234"), (["x", "", "z"], "234")]
)
def test_a_post_goes_by_its_id_if_that_is_its_own(tmp_path, ids, expected):
    rows = [(id_, f"post {n}", "ok") for n, id_ in enumerate(ids)]
    data = loaded(test_file=write_csv(tmp_path / "posts.csv", rows, ("id", "text", "label")))
    assert [post.id for post in data.test] == list(expected)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(f"post {n}", n) for n in range(300)], "over 100 different values.*columns are: text"),
        ([(f"post {n}", n / 7) for n in range(30)], "30 different values in 30 rows"),
        ([("a post", "")], "no value in any row"),
        ([("", "ok"), ("", "bad")], "empty in every labelled row"),
        ([("a post", "ok"), ("another post", "bad")], "too few different posts"),
    ],
)
def test_a_file_that_cannot_be_learnt_from(tmp_path, rows, message):
    with pytest.raises(UserError, match=message):
        loaded(train_file=write_csv(tmp_path / "posts.csv", rows))


def test_a_label_that_training_lacks_is_named_with_its_row_and_can_be_mapped(tmp_path):
    files = {
        "train_file": write_csv(tmp_path / "train.csv", demo_rows()),
        "dev_file": write_csv(tmp_path / "dev.csv", [("a post", "OK"), ("another", "rud")]),
    }
    with pytest.raises(UserError, match=r"'rud' \(first in row 3\).*bad, ok, rude"):
        loaded(**files)
    data = loaded(**files, label_map="rud=rude")
    assert labelled(data, "dev") == [("a post", "ok"), ("another", "rude")]


@pytest.mark.parametrize(
    ("names", "label_map", "scheme", "public"),
    [
        (
            ("bad", "rude", "ok"),
            TO_PUBLIC,
            TASKS["demo"].labels,
            ("hateful", "offensive", "neither"),
        ),
        (TWO, TO_TWO, LabelScheme(("keep", "remove"), "keep"), TWO),
        ("xxy", "hateful=x,offensive=x,neither=y", LabelScheme(("x", "y"), "y"), "xxy"),
        (
            ("x", "spam", "y"),
            "hateful=x,offensive=x,neither=y",
            LabelScheme(("spam", "x", "y"), "y"),
            "xxy",
        ),
    ],
)
def test_a_merge_maps_either_way(tmp_path, names, label_map, scheme, public):
    path = write_csv(tmp_path / "posts.csv", demo_rows(names))
    data = loaded("custom+demo", train_file=path, label_map=label_map)
    assert data.labels == scheme
    theirs = {(post.text, public[post.target.index(1)]) for post in load_task("demo").test}
    ids = [post.id.partition(":") for post in data.test]
    assert theirs < set(labelled(data, "test"))
    # The map does not move a post to another split.
    assert {id_ for task, _, id_ in ids if task == "custom"} == {
        post.id for post in loaded(train_file=path).test
    }


@pytest.mark.parametrize(
    ("label_map", "message"),
    [
        (None, r"keep=\?,remove=\?.*hateful, offensive, neither.*other way"),
        ("hateful=remove,neither=keep", r"offensive=\?.*keep, remove"),
        ("hateful=remov,offensive=remove,neither=keep", "remov.*choosing from keep, remove"),
        ("hatefull=remove", "Did you mean 'hateful'.*keep, remove, hateful, offensive, neither"),
    ],
)
def test_a_slip_in_a_map_adds_no_class(tmp_path, label_map, message):
    given = own(train_file=write_csv(tmp_path / "posts.csv", demo_rows(TWO)), label_map=label_map)
    with pytest.raises(UserError, match=message):
        require_known_names(given, ["custom+demo"])
        resolve_task("custom+demo", given)


@pytest.mark.parametrize(("given", "harmless"), [(None, "ok"), ("RUDE", "rude"), ("", None)])
def test_the_harmless_label_can_be_named(tmp_path, given, harmless):
    path = write_csv(tmp_path / "posts.csv", demo_rows())
    assert loaded(train_file=path, harmless_label=given).labels.harmless == harmless


def test_the_posts_are_not_kept_in_memory(tmp_path):
    loaded(train_file=write_csv(tmp_path / "small.csv", demo_rows()))  # Imports are not counted.
    rows = ((f"{n} {'word' * 1250}", "ab"[n % 2]) for n in range(4000))
    path = write_csv(tmp_path / "posts.csv", rows)
    tracemalloc.start()
    count = sum(1 for _ in loaded(train_file=path).train)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 2800
    assert peak < path.stat().st_size / 3


def test_only_the_first_file_must_have_the_columns_named(tmp_path):
    named = write_csv(tmp_path / "named.csv", demo_rows(), ("words", "mood"))
    obvious = write_csv(tmp_path / "obvious.csv", demo_rows(split="test"))
    columns = {"text_column": "words", "label_column": "mood"}
    settings = {"train_file": named, "dev_file": obvious, "test_file": obvious, **columns}
    assert labelled(loaded(**settings), "test") == demo_rows(split="test")
    recorded = own(**settings).for_test().settings
    assert labelled(loaded(**recorded), "test") == demo_rows(split="test")
    for flag in ("train_file", "test_file"):
        with pytest.raises(UserError, match="no column named 'words'"):
            loaded(**{flag: obvious}, **columns)


def test_spacing_inside_a_label_does_not_count(tmp_path):
    rows = demo_rows(("bad", "not  bad", "not bad"))
    assert len(loaded(train_file=write_csv(tmp_path / "a.csv", rows)).labels.names) == 2
