"""Labels as users have them."""

import json
import math

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import offenselab
from offenselab.data.corpus import ABUSE_LABELS
from offenselab.data.loading import load
from offenselab.data.own.splitting import split_off
from offenselab.data.own.tasks import resolve_task
from offenselab_lite.errors import UserError
from tests.own_files import demo_rows, own, write_csv
from tests.plans import evaluate


def read(tmp_path, name, content, **settings):
    path = tmp_path / name
    if content is not None:
        path.write_text(content)
    task = resolve_task("custom", own(test_file=str(path), **settings))
    targets = [post.target for post in load(task, None).test]
    return task.labels, [tuple(None if math.isnan(v) else v for v in each) for each in targets]


def lines(*labels):
    return "".join(
        json.dumps({"text": f"post {n}", "label": each}) + "\n" for n, each in enumerate(labels)
    )


def test_a_column_for_each_label(tmp_path):
    content = "text,Toxic,threat\na,1,\nb,TRUE,no\nc,0.25,Yes\nd,,\ne,40%,0.0\n"
    labels, targets = read(tmp_path, "a.csv", content, label_columns="toxic,threat")
    assert (labels.names, labels.multi_label) == (("Toxic", "threat"), True)
    assert targets == [(1, None), (1, 0), (0.25, 1), (0.4, 0)]


def test_a_cell_that_is_no_share_is_named(tmp_path):
    with pytest.raises(UserError, match="row 3: toxic is '7'"):
        read(tmp_path, "a.csv", "text,toxic\na,1\nb,7\n", label_columns="toxic")


def test_an_empty_list_is_the_harmless_class_if_there_is_one(tmp_path):
    labels, targets = read(tmp_path, "a.jsonl", lines(["ok"], [], ["bad"]))
    assert (labels.names, labels.harmless) == (("bad", "ok"), "ok")
    assert targets == [(0, 1), (0, 1), (1, 0)]
    assert len(read(tmp_path, "a.jsonl", None, missing_labels="[]")[1]) == 2


def test_an_empty_list_is_otherwise_a_post_without_any_label(tmp_path):
    labels, targets = read(tmp_path, "a.jsonl", lines(["insult"], [], ["threat"], None))
    assert (labels.multi_label, targets) == (True, [(1, 0), (0, 0), (0, 1)])


def test_lists_of_0_and_1_are_refused(tmp_path):
    with pytest.raises(UserError, match="--label_columns"):
        read(tmp_path, "a.jsonl", lines([0, 1, 0], [1, 0, 0], [0, 0, 0]))


@pytest.mark.parametrize(
    ("column", "harmless"), [("toxic", "0"), ("approved", None), ("is_safe", None)]
)
def test_0_is_not_harmless_in_a_column_that_asks_whether_a_post_is(tmp_path, column, harmless):
    labels, _ = read(tmp_path, "a.csv", f"text,{column}\na,0\nb,1\n", label_column=column)
    assert labels.harmless == harmless


def test_a_map_joins_columns_and_leaves_the_undecided_unknown(tmp_path):
    content = "text,rude,mean\na,1,\nb,0,\nc,0,0\nd,0.2,0.9\n"
    settings = {"label_columns": "rude,mean", "label_map": "rude=insult,mean=insult"}
    labels, targets = read(tmp_path, "a.csv", content, **settings)
    assert (labels.names, targets) == (("insult",), [(1,), (None,), (0,), (0.9,)])


@pytest.mark.parametrize(
    ("name", "content", "settings"),
    [
        ("a.jsonl", lines(["threat", "insult"], [], ["insult"], None), {}),
        ("a.csv", "text,label\na,\"['threat', 'insult']\"\nb,[]\nc,insult\n", {}),
        ("a.csv", "text,label\na,threat#insult\nb,ok\nc,insult\n", {"label_separator": "#"}),
        ("a.txt", "__label__threat __label__insult a\n__label__ok b\n__label__insult c\n", {}),
    ],
)
def test_longer_lists_are_sets(tmp_path, name, content, settings):
    labels, targets = read(tmp_path, name, content, **settings)
    assert (labels.names, targets) == (("insult", "threat"), [(1, 1), (0, 0), (1, 0)])


def test_a_file_with_the_labels_of_abuse_and_one_more_merges_with_a_corpus(write):
    names = (*ABUSE_LABELS, "off_topic")
    path = write("own.csv", [("text", *names), *((f"post {n}", *[n % 2] * 8) for n in range(30))])
    files = own(train_file=str(path), label_columns=",".join(names))
    assert resolve_task("custom+dynahate", files).labels.names == names


def test_shares_name_their_flag(tmp_path):
    with pytest.raises(UserError, match="--label_columns=label trains on shares"):
        read(tmp_path, "b.csv", "text,label\na,0\nb,0.333\nc,0.5\nd,1\n")


def test_hugging_faces_class_names(tmp_path):
    features = {"info": {"features": {"label": {"names": ["hate", "fine"], "_type": "ClassLabel"}}}}
    table = pa.table(
        {"text": ["a", "b", "c"], "label": [0, 1, -1]},
        metadata={"huggingface": json.dumps(features)},
    )
    pq.write_table(table, tmp_path / "a.parquet")
    labels, targets = read(tmp_path, "a.parquet", None)
    assert (labels.names, labels.harmless, targets) == (("fine", "hate"), "fine", [(0, 1), (1, 0)])


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("is_wrapped", [False, True])
def test_an_array_of_objects(tmp_path, indent, is_wrapped):
    rows = [{"text": "a", "label": "ok"}, {"text": "b", "label": "rude"}]
    document = {"channel": {"name": "x"}, "messages": rows} if is_wrapped else rows
    assert read(tmp_path, "a.json", json.dumps(document, indent=indent))[1] == [(1, 0), (0, 1)]


def test_a_flood_of_one_post_uses_up_no_labels_quota():
    keys, labels = np.r_[np.arange(80), [80] * 100], np.r_[[0] * 40, [1] * 40, [0] * 99, 1]
    parts = split_off(keys, labels, 2)
    assert np.bincount(parts[labels == 1]).tolist() == [29, 6, 6]
    assert np.bincount(parts[labels == 0]).tolist() == [115, 12, 12]


@pytest.mark.parametrize("model", ["svm", "nb", pytest.param("kim_cnn", marks=pytest.mark.slow)])
def test_families_train_on_columns_and_are_scored_on_some_of_them(tmp_path, model):
    rows = [
        (text, int(label != "ok"), int(label == "bad") if n % 4 else "")
        for n, (text, label) in enumerate(demo_rows())
    ]
    file = write_csv(tmp_path / "a.csv", rows, ("text", "toxic", "hate"))
    network = {"embeddings": "random", "num_train_epochs": 8} if model == "kim_cnn" else {}
    run = offenselab.train(
        file, label_columns=["toxic", "hate"], model=model, output_dir=tmp_path / "run", **network
    )
    assert run.metrics["custom"].per_class["toxic"].roc_auc > 0.7
    scores = evaluate(
        run.folder, output_dir=tmp_path / "eval", own=own(test_file=str(file), label_columns="hate")
    )
    assert list(scores["custom"].per_class) == ["hate"]
