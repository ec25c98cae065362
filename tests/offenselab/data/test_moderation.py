import math

import numpy as np
import pytest

from offenselab.data import load_task
from offenselab.data.moderation import mixture
from offenselab.data.moderation.corpus import LABELS
from offenselab.data.moderation.table import CORPORA
from offenselab.data.posts import Post, repeat_key
from offenselab.data.targets import UNKNOWN


def known(example):
    pairs = zip(LABELS.names, example.target, strict=True)
    return {name: share for name, share in pairs if not math.isnan(share)}


def test_not_hateful_leaves_toxic_unknown_and_a_held_out_text_is_not_trained_on(write, tmp_path):
    rows = [("a", "hate", "train"), ("b", "nothate", "train"), ("C ", "hate", "train")]
    write("dynahate/dynahate.csv", [("text", "label", "split"), *rows, ("c", "hate", "test")])
    assert {post.text: known(post) for post in load_task("dynahate", tmp_path).train} == {
        "a": {"toxic": 1, "identity_hate": 1},
        "b": {"identity_hate": 0},
    }


def test_kaggles_unscored_test_rows_are_left_out(write, tmp_path):
    six = LABELS.names[:6]
    write("jigsaw2018/train.csv", [("id", "comment_text", *six), ("t", "x", 0, 0, 0, 0, 0, 0)])
    write("jigsaw2018/test.csv", [("id", "comment_text"), ("a", "one"), ("b", "two")])
    write("jigsaw2018/test_labels.csv", [("id", *six), ("a", *[-1] * 6), ("b", 1, *[0] * 5)])
    [post] = load_task("jigsaw2018", tmp_path).test
    assert (post.text, known(post)) == ("two", dict.fromkeys(six, 0) | {"toxic": 1})


def test_no_corpus_trains_on_what_another_holds_out():
    toxic = (1.0, *[UNKNOWN] * 6)
    corpora = {name: [] for name in CORPORA}
    corpora["jigsaw2018"] = [Post("train-1", "seen", toxic), Post("train-2", "42", toxic)]
    corpora["sbic"] = [Post("test-1", "SEEN", toxic)]
    assert [post.text for post in mixture.MIXTURE.train.select(*corpora.values())] == ["42"]


@pytest.mark.real
def test_the_real_mixture(real_data_dir):
    data = load_task("moderation", real_data_dir)
    held_out = {repeat_key(post.text) for post in (*data.dev, *data.test)}
    assert held_out.isdisjoint(repeat_key(post.text) for post in data.train)
    tests = {name: [p for p in data.test if p.id.startswith(f"{name}:")] for name in CORPORA}
    sizes = {"jigsaw2018": 3306, "civil_comments": 1000, "dynahate": 4115, "hatemoji": 593}
    assert {name: len(tests[name]) for name in sizes} == sizes
    assert {label for post in tests["jigsaw2018"] for label in known(post)} == set(LABELS.names[:6])
    assert np.isfinite([post.target for post in tests["civil_comments"]]).all()
    assert len(CORPORA["sbic"].posts.read(*sorted((real_data_dir / "sbic").iterdir()))) == 5228
