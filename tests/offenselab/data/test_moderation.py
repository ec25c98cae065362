import math
import re
from random import Random

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from offenselab.data import load_task
from offenselab.data.examples import SPLITS, UNKNOWN
from offenselab.data.moderation import mixture
from offenselab.data.moderation.corpus import LABELS
from offenselab.data.moderation.groups import about_another_group, everyday_posts
from offenselab.data.moderation.weights import WEIGHTS
from offenselab.data.posts import Post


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
    toxic = (1.0, *[UNKNOWN] * 8)
    corpora = {name: [] for name in WEIGHTS}
    corpora["jigsaw2018"] = [Post("train-1", "seen", toxic), Post("train-2", "42", toxic)]
    corpora["sbic"] = [Post("test-1", "@someone SEEN!", toxic)]
    chosen = mixture.MIXTURE.train.select(*corpora.values())
    assert {post.id.rpartition("-")[0] for post in chosen} == {"jigsaw2018:train-2"}


def test_a_label_that_a_corpus_knows_only_as_0_is_mostly_forgotten_and_no_0_is_made_up():
    offensive, harmless = (1.0, *[UNKNOWN] * 8), (0.0,) * 6 + (UNKNOWN,) * 3
    corpora = {name: [] for name in WEIGHTS}
    corpora["offenseval_tr"] = [
        Post(f"train-{n}", f"gönderi {n}", harmless if n % 2 else offensive) for n in range(4000)
    ]
    chosen = mixture.MIXTURE.train.select(*corpora.values())
    targets = np.array([post.label for post in chosen if post.id.startswith("offenseval_tr")])
    threats = targets[:, LABELS.names.index("threat")]
    assert np.isnan(threats[targets[:, 0] == 1]).all()
    assert 0.2 < (threats[targets[:, 0] == 0] == 0).mean() < 0.4
    assert np.isnan(targets[:, 6:]).all()


def test_a_variation_that_is_a_held_out_text_is_not_trained_on():
    hateful = (UNKNOWN,) * 5 + (1.0,) + (UNKNOWN,) * 3
    corpora = {name: [] for name in WEIGHTS}
    corpora["dynahate"] = [Post(f"train-{n}", "ban all women", hateful) for n in range(2000)]
    corpora["sbic"] = [Post("test-1", "Ban all Sikhs", hateful)]
    texts = {post.text for post in mixture.MIXTURE.train.select(*corpora.values())}
    assert {"ban all women", "ban all Hindus"} <= texts
    assert "ban all Sikhs" not in texts


@given(st.integers(0, 1000))
def test_one_group_gives_way_to_another_and_nothing_else_changes(seed):
    changed = about_another_group("Black women, yes BLACK WOMEN, run womenswear", Random(seed))
    assert re.fullmatch(r"(.+), yes \1, run womenswear", changed)
    for text in ("Muslims and Jews met", "white people and men met", ""):
        assert about_another_group(text, Random(seed)) == text


def test_everyday_posts_are_harmless_and_dev_has_frames_of_its_own():
    train, dev, test = (list(everyday_posts(split, 3000, Random(0))) for split in SPLITS)
    assert {post.text for post in train}.isdisjoint(post.text for post in dev)
    assert {post.label for post in train + dev} == {(0,) * 9}
    assert not [post for post in train + dev if "{" in post.text]
    assert (len(train), len(dev), test) == (3000, 3000, [])


def test_a_post_is_set_among_harmless_posts_of_its_own_language_and_keeps_its_labels():
    threat, harmless = (1.0, 0.0, 0.0, 1.0, *[0.0] * 5), (0.0,) * 9
    corpora = {name: [] for name in WEIGHTS}
    for language, calm in (("ru", "тихо"), ("zh", "安静")):
        corpora[f"written_{language}"] = [
            Post(f"train-{n}", *((calm, harmless) if n % 2 else ("угроза", threat)))
            for n in range(500)
        ]
    chosen = [p for p in mixture.MIXTURE.train.select(*corpora.values()) if "written" in p.id]
    assert all(post.label[3] == ("угроза" in post.text) for post in chosen)
    mixed = [post for post in chosen if "угроза" in post.text and "安静" in post.text]
    assert {post.id.partition(":")[0] for post in mixed} == {"written_zh"}
