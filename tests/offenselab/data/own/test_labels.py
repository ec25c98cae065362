import dataclasses
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offenselab.data.own import labels
from offenselab.data.own.labels import LabelMap
from offenselab.data.own.tasks import scheme_of
from offenselab.data.tasks import TASKS
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme

NAMES = st.text("abcé01 ,=\\/<>\t\"'", min_size=1).map(labels.spelling).filter(bool)


@pytest.mark.parametrize(
    "spellings",
    [("Hateful", "hateful ", "HATEFUL", "\ufeffhateful"), ("1", "1.0", " 1.00"), ("-1", "-1.0")],
)
def test_spellings_of_one_label(spellings):
    assert len(set(map(labels.key, spellings))) == 1


def test_labels_that_only_look_alike():
    assert len(set(map(labels.key, ["1", "01", "1.5", "10", "None", "NA", "a b", "a\tb"]))) == 8


def test_the_spelling_shown_is_that_of_most_rows_or_else_lower_case():
    assert labels.usual_spelling(Counter({"off": 1, "OFF": 9})) == "OFF"
    assert labels.usual_spelling(Counter({"Bad": 2, "BAD": 2})) == "bad"


@given(st.lists(NAMES, min_size=1, unique_by=labels.key), st.randoms())
def test_the_order_of_labels_is_not_that_of_the_rows(names, random):
    shuffled = random.sample(names, len(names))
    assert scheme_of(shuffled) == scheme_of(names)
    assert sorted(scheme_of(names).names) == sorted(names)


def test_numbers_go_by_size_and_public_labels_keep_their_order():
    assert scheme_of(["b", "10", "A", "2", "-1"]).names == ("-1", "2", "10", "A", "b")
    assert scheme_of(["Neither", "Hateful", "Offensive"]).names[1] == "Offensive"


@pytest.mark.parametrize(
    ("names", "harmless"),
    [
        (["Keep", "Remove"], "Keep"),
        (["None", "slur"], "None"),
        (["0", "1"], "0"),
        (["0", "1", "2"], None),
        (["-1", "0", "1"], None),
        (["0", "4"], None),
        (["maybe", "no", "yes"], None),
        (["none", "not_hate", "hate"], None),
        (["FALSE", "TRUE"], "FALSE"),
        (["hate", "not_hate"], "not_hate"),
        (["0", "ok"], "ok"),
        (["allow", "clean", "ban"], None),
        (["not allowed", "not sure"], None),
    ],
)
def test_the_harmless_label(names, harmless):
    assert labels.guess_harmless(names) == harmless


def test_every_public_task_would_be_told_rightly():
    for task in TASKS.values():
        assert labels.guess_harmless(task.labels.names) == task.labels.harmless


@given(st.lists(st.tuples(NAMES, NAMES), unique_by=lambda pair: labels.key(pair[0])))
def test_any_names_survive_a_map(pairs):
    parsed = LabelMap.parse(str(LabelMap(tuple(pairs))))
    assert sorted(parsed.pairs) == sorted(pairs)
    assert [parsed(old.upper()) for old, _ in pairs] == [new for _, new in pairs]


@pytest.mark.parametrize("text", ["bad", "bad=", "=ok", "a=b=c", "a=b,A=c"])
def test_a_malformed_map(text):
    with pytest.raises(UserError, match="--label_map"):
        LabelMap.parse(text)


def test_only_the_first_releases_corpora_decide_the_order_of_a_users_labels(monkeypatch):
    """Stored runs have these orders, so a newer corpus with the same labels must not move them."""
    newer = dataclasses.replace(TASKS["demo"], labels=LabelScheme(("toxic", "ok"), "ok"))
    monkeypatch.setitem(TASKS, "newer", newer)
    assert scheme_of(["toxic", "ok"]).names == ("ok", "toxic")
    assert scheme_of(TASKS["olid"].labels.names).names == ("GRP", "IND", "NOT", "OTH", "UNT")
    assert scheme_of(["EXP", "IMP", "NOTABU"]).names == ("NOTABU", "EXP", "IMP")


def test_the_first_ready_models_seven_labels_keep_the_order_that_stored_runs_have():
    seven = ("toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate", "sexual")
    assert scheme_of(sorted(seven)).names == seven
