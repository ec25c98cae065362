"""Every task, on made-up files in the published formats."""

import hashlib
import tracemalloc
from collections import Counter

import pandas as pd
import pytest

from offenselab.data import load_task
from offenselab.data.tasks import TASKS
from offenselab_lite.errors import UserError


def labelled(data, examples):
    return {e.text: data.labels.names[e.target.index(1.0)] for e in examples}


def texts(examples):
    return [example.text for example in examples]


@pytest.mark.parametrize("name", [*TASKS, "davidson+solid", "olid_a+solid_a", "solid_c+olid_c"])
def test_splits_are_fixed_apart_and_well_formed(invented, name):
    data, again = load_task(name, invented), load_task(name, invented)
    only_test = load_task(name, invented, test_only=True)
    for split in ("train", "dev", "test"):
        examples = list(getattr(data, split))
        assert examples
        assert examples == list(getattr(data, split)) == list(getattr(again, split))
        assert len({example.id for example in examples}) == len(examples)
        for example in examples:
            assert isinstance(example.id, str)
            assert len(example.target) == len(data.labels.names)
            assert data.labels.multi_label or sum(example.target) == 1
    assert not set(texts(data.train)) & {*texts(data.dev), *texts(data.test)}
    assert (only_test.train, only_test.dev, only_test.test) == ([], [], data.test)


@pytest.mark.parametrize("name", ["founta", "founta_star"])
def test_founta_is_cut_as_pandas_cuts_it(invented, name):
    frame = pd.read_csv(invented / "founta/hatespeech_text_label_vote.csv", sep="\t", header=None)
    if name == "founta_star":
        frame = frame[frame[1] != "spam"].replace({"abusive": "offensive", "normal": "neither"})
    frame = frame.sample(frac=1, random_state=42)
    data = load_task(name, invented)
    found = labelled(data, [*data.train, *data.dev, *data.test])
    assert list(found.items()) == list(zip(frame[0], frame[1], strict=True))
    assert (len(data.train), len(data.dev)) == (0.6 * len(frame), 0.2 * len(frame))


def test_a_partly_recovered_founta_is_used_and_described(write, tmp_path):
    rows = [(10**18 + n, "normal", f"post {n}" if n < 7 else "") for n in range(10)]
    write("founta/hatespeech_labels.csv", [("tweet_id", "label", "text"), *rows])
    [deviation] = load_task("founta", tmp_path).deviations
    assert "7 posts with text (0 abusive, 0 hateful, 7 normal, 0 spam)" in deviation
    assert "68,299" in deviation


@pytest.mark.parametrize(
    ("task", "name", "rows", "record"),
    [
        ("founta", "founta/hatespeech_text_label_vote.csv", [(8496674871, "spam")], 3706866),
        (
            "founta",
            "founta/hatespeech_text_label_vote.csv",
            [("id", "label"), (1, "spam")],
            3706866,
        ),
        ("solid_a", "solid/task_a_distant.tsv", [("id", "average", "std"), (1, 0.5, 0)], 3950379),
        ("solid_a", "solid/task_a_distant.tsv", [("text", "average"), ("", 0.5)], 3950379),
    ],
)
def test_ids_alone_are_answered_with_where_the_text_is(invented, write, task, name, rows, record):
    write(name, rows)
    with pytest.raises(UserError, match=f"ids and labels, but no text.*zenodo.org/record/{record}"):
        load_task(task, invented)


def test_every_task_on_olid_holds_out_the_same_tenth(invented):
    dev = {name: texts(load_task(name, invented).dev) for name in TASKS}
    assert Counter(int(text[6:-1]) % 5 for text in dev["olid_a"]) == dict.fromkeys(range(5), 2)
    assert dev["olid_a"] == dev["solid"] == dev["abuseval"]
    assert set(dev["olid_c"]) < set(dev["olid_b"]) < set(dev["olid_a"]) < set(dev["combined"])
    assert [len(dev[f"solid_{level}"]) for level in "abc"] == [100, 80, 60]


@pytest.mark.parametrize(("option", "individual"), [(False, "offensive"), (True, "hateful")])
def test_three_classes_from_the_hierarchy(invented, option, individual):
    data = load_task("solid", invented, individuals_hateful=option)
    training = labelled(data, [*data.train, *data.dev])
    expected = ["neither", "offensive", individual, "hateful", "offensive"]
    assert [training[f'olid "{n}"'] for n in range(5)] == expected
    assert labelled(data, data.test) == {
        "calm": "neither",
        "both": "neither",
        "at them": "hateful",
        "at you": individual,
        "ugh": "offensive",
    }
    assert any("individual" in sentence for sentence in data.deviations) == option


def test_the_organisers_layout_of_solid_gives_the_same_test_set(invented, write):
    expected = load_task("solid", invented).test
    for level in "bc":
        mirror = invented / f"solid/test-goldlabels-{level}.tsv"
        rows = [line.split("\t") for line in mirror.read_text().splitlines()]
        write(f"solid/test_{level}_tweets.tsv", [row[:2] for row in rows])
        write(f"solid/test_{level}_labels.csv", [row[::2] for row in rows[1:]])
        mirror.unlink()
    assert load_task("solid", invented).test == expected


@pytest.mark.parametrize(
    ("level", "labels"),
    [("a", ["NOT", "OFF", "NOT"]), ("b", ["TIN", "UNT", "TIN"]), ("c", ["IND", "GRP", "OTH"])],
)
def test_solid_trains_on_the_likeliest_class(invented, level, labels):
    data = load_task(f"solid_{level}", invented)
    assert list(labelled(data, data.train).values())[:3] == labels


def test_solid_is_scored_without_its_training_files(invented):
    (invented / "solid/task_a_distant.tsv").unlink()
    (invented / "olid/olid-training-v1.0.tsv").unlink()
    data = load_task("solid_a", invented, test_only=True)
    assert data.checksums == {
        name: hashlib.sha256((invented / name).read_bytes()).hexdigest()
        for name in ("solid/test_a_tweets.tsv", "solid/englishA-goldlabels.csv")
    }


def test_solid_streams_in_flat_memory_even_in_a_merge(invented, write):
    load_task("olid_a+solid_a", invented)  # So that imports are not counted.
    rows = ((n, "word " * 400, 0.9, 0.1) for n in range(5000))
    path = write("solid/task_a_distant.tsv", [("id", "text", "average", "std"), *rows])
    tracemalloc.start()
    count = sum(1 for _ in load_task("olid_a+solid_a", invented).train)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 5090
    assert peak < path.stat().st_size / 3


@pytest.mark.parametrize("names", [("davidson", "founta_star", "solid"), ("olid_a", "solid_a")])
def test_a_merge_mixes_all_the_rows_of_its_parts(invented, names):
    merged = list(load_task("+".join(names), invented).train)
    parts = [e._replace(id=f"{n}:{e.id}") for n in names for e in load_task(n, invented).train]
    assert sorted(merged) == sorted(parts)
    assert {example.id.split(":")[0] for example in merged[:30]} == set(names)


def test_toxcom_keeps_its_six_labels_and_its_ids(invented):
    data = load_task("toxcom", invented)
    for example in data.train:
        assert example.target == tuple(map(float, example.id))


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("labels-levela.csv", [(200, "NOT"), (200, "OFF")], "the id '200' on 2 rows"),
        ("labels-levela.csv", [(7, "NOT")], "share no id"),
        ("testset-levela.tsv", [("id", "tweet")], "a header and no rows"),
        ("testset-levela.tsv", [("id", "tweet"), (200, "")], "no text in any row"),
        (
            "olid-training-v1.0.tsv",
            [("id", "tweet", "subtask_a", "subtask_b", "subtask_c"), (1, "a", "NOT", "TIN", "")],
            "id 1 is labelled 'NOT/TIN'",
        ),
    ],
)
def test_files_that_make_no_sense(invented, write, name, rows, message):
    write(f"olid/{name}", rows)
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        load_task("olid_a", invented)
