from collections import Counter

from offenselab.data import TASKS, LabelScheme, load_as_source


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


def test_three_classes_convert_to_level_a():
    own, converted = (load_as_source(TASKS["demo"], TASKS[t].labels) for t in ("demo", "olid_a"))
    pairs = zip(training_labels(own), training_labels(converted), strict=True)
    assert set(pairs) == {("hateful", "OFF"), ("offensive", "OFF"), ("neither", "NOT")}
