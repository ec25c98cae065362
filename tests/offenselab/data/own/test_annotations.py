"""Labels in the shapes that labelling tools write."""

import json

import numpy as np
import pandas as pd
import pytest

from offenselab.data.own.labelled_file import read_labelled_file
from offenselab.settings.files import FileOptions


def read(folder, records, suffix="jsonl", **options):
    """Returns the file, and each labelled row's labels by its number from 0."""
    records = [{"id": n, "text": f"post {n}"} | record for n, record in enumerate(records)]
    path = folder / f"a.{suffix}"
    if suffix == "csv":
        pd.DataFrame(records).to_csv(path, index=False)
    else:
        path.write_text("\n".join(map(json.dumps, records)))
    file = read_labelled_file(path, FileOptions(**options))
    has = np.eye(len(file.names))[file.label_numbers] if file.shares is None else file.shares
    ids = [int(id_) for id_, _, _ in file.posts(range(len(has)))]
    names = ["+".join(np.array(file.names)[row == 1]) for row in has]
    return file, dict(zip(ids, names, strict=True))


def status(vote):
    return "discarded" if vote.startswith("-") else "submitted"


def annotations(votes):
    note = {"value": {"text": ["a note"]}, "type": "textarea"}
    made = [
        {
            "completed_by": n,
            "was_cancelled": vote.startswith("-"),
            "result": [{"value": {"choices": vote.strip("-").split("+")}}, note],
        }
        for n, vote in enumerate(votes)
    ]
    return {"annotations": made, "drafts": [{"user": 1, "result": [{"value": "draft"}]}]}


def parallel_lists(votes):
    return {
        "q.responses": [vote.strip("-") for vote in votes],
        "q.responses.users": [f"u{n}" for n in range(len(votes))],
        "q.responses.status": list(map(status, votes)),
        "q.suggestion": "rude",
    }


def responses(votes):
    made = [{"value": v.strip("-"), "user_id": n, "status": status(v)} for n, v in enumerate(votes)]
    return {"responses": {"label": made}, "suggestions": {"label": {"value": "rude"}}}


def questions(votes):
    made = [
        {"user_id": n, "values": {"q": {"value": vote.strip("-")}}, "status": status(vote)}
        for n, vote in enumerate(votes)
    ]
    return {"responses": made}


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
@pytest.mark.parametrize(
    ("shape", "path"),
    [
        (annotations, "annotations.result.value.choices"),
        (parallel_lists, "q.responses"),
        (responses, "responses.label"),
        (questions, "responses.values.q"),
    ],
)
def test_the_majority_decides(tmp_path, warnings_logged, shape, path, suffix):
    votes = ["ok rude ok", "rude rude ok", "ok rude", "-rude -rude ok", "-ok", ""]
    records = [shape(each.split()) for each in votes]
    for label_column in (None, path):
        file, found = read(tmp_path, records, suffix, label_column=label_column)
        assert (found, file.without_label) == ({0: "ok", 1: "rude", 3: "ok"}, 3)
    assert "tied in 1 row" in warnings_logged[0]


def test_votes_are_found_below_many_posts_that_nobody_has_judged(tmp_path):
    records = [annotations(votes) for votes in [[]] * 100 + [["ok"], ["rude"]]]
    assert read(tmp_path, records)[1] == {100: "ok", 101: "rude"}


def test_minus_one_is_unknown_in_a_column_of_floats_too(tmp_path):
    records = [{"toxic": 1.0, "threat": -1.0}, {"toxic": 0.0, "threat": 0.0}]
    file, _ = read(tmp_path, records, "csv", label_columns="toxic,threat")
    np.testing.assert_array_equal(file.shares, [[1, np.nan], [0, 0]])


def test_each_of_several_labels_has_its_own_majority(tmp_path):
    votes = ["insult+threat insult+threat ok", "insult+threat insult", "ok ok insult"]
    file, _ = read(tmp_path, [annotations(each.split()) for each in votes])
    assert file.names == ("insult", "threat")
    np.testing.assert_array_equal(file.shares, [[1, 1], [1, np.nan], [0, 0]])


@pytest.mark.parametrize(
    "form",
    [
        lambda names: {"label": names, "annotators": ["al", "bo"]},
        lambda names: {"label": json.dumps({"choices": names})},
        lambda names: {"labels": [{"name": name} for name in names]},
        lambda names: {"labels": {name: name in names for name in "ab"}},
        lambda names: {"meta": {"label": names}},
        lambda names: {"annotations": [{"label": name, "user": 1} for name in names]},
        lambda names: {"accept": names, "answer": "accept"},
    ],
)
def test_a_list_without_several_voters_is_several_labels(tmp_path, form):
    assert read(tmp_path, [form(["b", "a"]), form(["a"])])[1] == {0: "a+b", 1: "a"}


def test_a_rejected_label_is_absent_and_an_ignored_one_unknown(tmp_path):
    records = [{"label": "rude", "answer": answer} for answer in ("accept", "reject", "ignore")]
    assert read(tmp_path, records)[1] == {0: "rude", 1: ""}


def test_each_label_column_may_hold_votes(tmp_path):
    votes = [["yes", "yes", "no"], ["no", "yes", "no"], ["yes", "no"]]
    _, found = read(tmp_path, map(parallel_lists, votes), label_columns="q.responses")
    assert found == {0: "q.responses", 1: ""}
