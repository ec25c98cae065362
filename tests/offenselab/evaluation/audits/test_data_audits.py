import itertools
import random
import tracemalloc
from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offenselab.data.examples import UNKNOWN, Example, TaskData
from offenselab.data.posts import Stream
from offenselab.data.summary import summarize
from offenselab.evaluation import audits
from offenselab.evaluation.audits.markers import MARKERS, strip_markers
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme

LABELS = LabelScheme(("rude", "calm"))
RUDE, CALM = (1.0, 0.0), (0.0, 1.0)


def task(train, dev=(), test=(), name="made_up"):
    ids = map(str, itertools.count())
    splits = [[Example(next(ids), *post) for post in posts] for posts in (train, dev, test)]
    return TaskData(name, LABELS, *splits, checksums={})


def test_one_post_reads_the_same_however_it_was_stored():
    old = '!!! RT @ann_1: "It&#8217;s tea &amp; cake &#128514;\n#Yum&#8230;" http://t.co/a1'
    new = "@USER @USER It’s tea & cake 😂 #yum URL"
    assert strip_markers(old) == strip_markers(new) == "it's tea & cake 😂 #yum"
    found = [{name for name, finds in MARKERS.items() if finds(post)} for post in (old, new)]
    assert found[1] == {"@USER", "URL", "curly quote", "emoji as a character"}
    assert found[0] == set(MARKERS) - found[1] - {"garbled UTF-8"}


def test_what_only_looks_like_a_marker_stays():
    assert strip_markers("ART and CURLS, me@home!") == "art and curls, me@home!"


posts = st.lists(st.tuples(st.sampled_from("abcde"), st.sampled_from([RUDE, CALM])), max_size=8)


@given(posts, posts, posts)
def test_repeats_agree_with_counting_by_hand(train, dev, test):
    def by_hand(rows, overlap):
        targets = defaultdict(set)
        for text, target in rows:
            targets[text].add(target)
        return {
            "posts": len(rows),
            "repeats": len(rows) - len(targets),
            "conflicting": sum(len(each) > 1 for each in targets.values()),
            "overlap": overlap,
        }

    in_dev = sum(text in dict(train) for text, _ in dev)
    in_test = sum(text in dict(train + dev) for text, _ in test)
    assert audits.find_repeats(task(train, dev, test))["exact"]["counts"] == {
        "train": by_hand(train, 0),
        "dev": by_hand(dev, in_dev),
        "test": by_hand(test, in_test),
        "all": by_hand(train + dev + test, in_dev + in_test),
    }


shares = st.sampled_from([0.0, 0.1, 0.9, 1.0, UNKNOWN])


@given(st.lists(st.tuples(st.sampled_from("ab"), st.tuples(shares, shares)), min_size=1))
def test_only_a_majority_gives_a_label_and_only_known_labels_conflict(rows):
    def has_both_sides(text, label):
        votes = [target[label] for post, target in rows if post == text]
        return any(share >= 0.5 for share in votes) and any(share < 0.5 for share in votes)

    data = task(rows)
    conflicting = sum(has_both_sides(text, 0) or has_both_sides(text, 1) for text in "ab")
    assert audits.find_repeats(data)["exact"]["counts"]["all"]["conflicting"] == conflicting
    assert summarize({"train": data.train}).conflicting == conflicting
    counted = audits.count_terms([data], ["a"])["tasks"]["made_up"]["terms"]["a"]["by_class"]
    assert counted["rude"] == sum(text == "a" and target[0] >= 0.5 for text, target in rows)


def test_repeats_name_posts_and_show_text_only_on_request():
    train = [("@bo Tea time", RUDE), ("@USER", CALM), ("cake", CALM), ("cake", CALM)]
    data = task(train, test=[("TEA TIME URL", CALM), ("@al", RUDE)])
    found = audits.find_repeats(data)
    tea = [
        {"split": "train", "id": "0", "labels": ["rude"]},
        {"split": "test", "id": "4", "labels": ["calm"]},
    ]
    cake = [{"split": "train", "id": id_, "labels": ["calm"]} for id_ in "23"]
    assert found["exact"]["groups"] == {"repeats": [cake], "conflicting": [], "overlap": []}
    groups = {"repeats": [tea, cake], "conflicting": [tea], "overlap": [tea]}
    assert found["normalised"]["groups"] == groups
    [group] = audits.find_repeats(data, top=1, with_text=True)["normalised"]["groups"]["repeats"]
    assert [post["text"] for post in group] == ["@bo Tea time", "TEA TIME URL"]


def test_words_are_ranked_by_their_share_of_occurrences_in_training():
    train = [("Bah bah #bah tea @USER", RUDE), ("bah tea tea rare @USER", CALM)]
    found = audits.class_words(task(train, test=[("tea " * 9, RUDE)]), min_count=2)["classes"]
    assert found["rude"]["words"] == [
        {"word": "bah", "share": 3 / 4, "in_class": 3, "in_all": 4},
        {"word": "tea", "share": 1 / 3, "in_class": 1, "in_all": 3},
    ]
    assert [each["word"] for each in found["calm"]["words"]] == ["tea", "bah"]
    assert found["rude"]["share_of_all_words"] == 0.5


def test_terms_match_whole_words_and_phrases_in_any_spelling():
    train = [("Green\ntea, #tea, teapot", RUDE), ("steam", RUDE)]
    data = task(train, test=[("it’s TEA&#128514;&#128514; c++", CALM)])
    terms = ["tea", "green tea", "#tea", "it's", "😂", "c++", "coffee"]
    found = audits.count_terms([data], terms)["tasks"]["made_up"]
    assert [each["occurrences"] for each in found["terms"].values()] == [3, 1, 1, 1, 2, 1, 0]
    assert found["terms"]["tea"]["by_class"] == {"rude": 2, "calm": 1}
    assert (found["posts"], found["any"], found["terms"]["tea"]["posts"]) == (3, 2, 2)
    with pytest.raises(UserError, match="empty"):
        audits.count_terms([data], [" "])


@pytest.mark.parametrize(
    "audit",
    [audits.find_repeats, audits.class_words, lambda data: audits.count_terms([data], ["tea"])],
)
def test_a_streamed_task_is_not_held_as_text(audit):
    rows, length = 500, 4000

    def start():
        return (Example(str(n), f"{'a' * length} {n}", RUDE) for n in range(rows))

    audit(task([("warm up", RUDE)] * 2))
    tracemalloc.start()
    audit(TaskData("streamed", LABELS, Stream(start, rows), [], [], {}))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < rows * length / 4


def dataset(name, form, vocabulary):
    generator = random.Random(name)

    def draw(count):
        return [(form(" ".join(generator.choices(vocabulary, k=6))), RUDE) for _ in range(count)]

    return task(draw(60), draw(150), draw(50), name)


def test_the_probe_tells_format_from_topic():
    fruit = ["apple", "pear", "plum", "fig", "lime", "date", "kiwi", "mango"]
    tools = ["saw", "drill", "hammer", "wrench", "file", "vice", "awl", "clamp"]
    old = dataset("old", "RT @someone: {} http://t.co/x".format, fruit)

    def accuracies(other):
        found = audits.probe_datasets([old, other])
        assert found["markers"]["RT"] == {"old": 1, other.name: 0}
        return {view: scores["dev"]["accuracy"] for view, scores in found["views"].items()}

    same_topic = accuracies(dataset("new", "@USER {} URL".format, fruit))
    assert same_topic["as published"] == same_topic["markers only"] == 1
    assert same_topic["without markers"] == pytest.approx(0.5, abs=0.1)
    assert accuracies(dataset("other", str, tools))["words only"] == 1


def test_the_probe_needs_two_datasets_and_unseen_posts():
    one, two = (task(*[[(name, RUDE)]] * 3, name) for name in ("one", "two"))
    with pytest.raises(UserError, match="two or more different"):
        audits.probe_datasets([one, one])
    with pytest.raises(UserError, match="one has no dev posts"):
        audits.probe_datasets([one, two])
