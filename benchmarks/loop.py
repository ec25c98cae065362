"""The moderator's loop on real data: a policy's promise, wrong labels, and explanations."""

import itertools
import json
import re
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

import offenselab
from offenselab.data import load_task
from offenselab.data.examples import Example
from offenselab.data.moderation.table import CORPORA
from offenselab.data.sources import locate
from offenselab.evaluation.intervals import rate_interval
from offenselab.evaluation.policies import Traffic
from offenselab.operations.reviewing import label_doubt, out_of_fold
from offenselab.plain_tables import table
from offenselab.settings.aim import Aim
from offenselab_lite.errors import UserError
from offenselab_lite.text.censored import LISTED_WORDS

_BASE_RATE = 0.03
_CLEANLAB = """
import json, sys, numpy
from cleanlab.rank import get_label_quality_scores
print(json.dumps((-get_label_quality_scores(*map(numpy.array, json.load(sys.stdin)))).tolist()))
"""


def policy(_: str, scratch: Path) -> str:
    """An SVM's policy for 3% abuse, tried on other posts that are thinned to that 200 times."""
    rows = [["set on", "tried on", "asked", "expected", "found", "removals"]]
    for task in ("davidson", "jigsaw2018"):
        run = offenselab.train(task=task, model="svm", recipe="tuned", output_dir=scratch / task)
        data = load_task(task)
        dev, test = (_traffic(run.model, list(split)) for split in (data.dev, data.test))
        halves = [Traffic(test.abusive[n::2], test.harmless[n::2], _BASE_RATE) for n in (0, 1)]
        trials = {("dev", "test"): [dev, test], ("half of test", "the other half"): halves}
        for ((known, other), pair), asked in itertools.product(trials.items(), (0.7, 0.5)):
            rows.append([f"{task}, {known}", other, f"{asked}", *_promised_and_found(asked, *pair)])
    return table(rows, left=2)


def _traffic(model: offenselab.Model, posts: list[Example]) -> Traffic:
    """Abuse is `toxic` among independent labels, and otherwise all but the last class."""
    shares, targets = model.predict_proba(p.text for p in posts), [p.target for p in posts]
    scores, is_abusive = (
        each[:, 0] if model.multi_label else 1 - each[:, -1] for each in (shares, np.array(targets))
    )
    return Traffic(scores[is_abusive == 1], scores[is_abusive == 0], _BASE_RATE)


def _promised_and_found(precision: float, known: Traffic, other: Traffic) -> list[str]:
    try:
        review, remove = known.thresholds(Aim(precision=precision))
    except UserError:
        return ["refused", "", ""]
    kept = round(len(other.harmless) * _BASE_RATE / (1 - _BASE_RATE))
    thinned = np.random.default_rng(0).choice(other.abusive, (200, kept))
    right = round((thinned > remove).sum(axis=1).mean())
    removed = right + int((other.harmless > remove).sum())
    found = right / removed, *rate_interval(right, removed)
    figures = known.forecast(review, remove).precision, found
    return [*("{:.2f} ({:.2f} to {:.2f})".format(*each) for each in figures), str(removed)]


def wrong_labels(peers: str, _: Path) -> str:
    """5% of Davidson's labels become another at random."""
    data, random = load_task("davidson"), np.random.default_rng(0)
    posts = [*data.train, *data.dev, *data.test]
    labels = np.array([post.target.index(1) for post in posts])
    flipped = random.choice(len(posts), len(posts) // 20, replace=False)
    labels[flipped] = (labels[flipped] + random.integers(1, 3, len(flipped))) % 3
    targets = np.eye(3)[labels]
    shares = out_of_fold(
        [p._replace(target=tuple(t)) for p, t in zip(posts, targets, strict=True)], data.labels
    )
    given = json.dumps([labels.tolist(), shares.tolist()])
    theirs = subprocess.run(
        [peers, "-c", _CLEANLAB], input=given, capture_output=True, text=True, check=True
    )
    doubts = {
        "offenselab review": label_doubt(targets, shares, data.labels),
        "cleanlab": json.loads(theirs.stdout),
    }
    found = (
        [name, np.isin(flipped, np.argsort(doubt)[-len(posts) // 10 :]).mean()]
        for name, doubt in doubts.items()
    )
    return table([["", "flipped rows in the top 10%"], *found])


def explanations(_: str, __: Path) -> str:
    """Character F1, as in SemEval-2021 task 5, on short test posts that most annotators marked."""
    comments, annotations, spans = map(
        pd.read_csv, locate([CORPORA["toxic_spans"].posts.layouts], None)[0].values()
    )
    votes: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for (comment, _annotation), marks in spans.merge(annotations).groupby(
        ["comment_id", "annotation"]
    ):
        votes[comment].update(
            {n for mark in marks.itertuples() for n in range(mark.start, mark.end)}
        )
    annotators, tested = (
        Counter(annotations.comment_id),
        {p.text for p in load_task("toxic_spans").test},
    )
    marked = {
        post: places
        for comment, post in comments.itertuples(index=False)
        if post in tested
        and len(post) <= 150
        and (
            places := {n for n, count in votes[comment].items() if 2 * count > annotators[comment]}
        )
    }
    model = offenselab.load("moderation")
    ways = {
        "the ready model's strongest word": lambda post: [
            found[:2] for found in model.highlight([post], 1)[0]
        ],
        "the package's list of swear words": lambda post: [
            m.span() for m in re.finditer(r"\w+", post) if m[0].lower() in LISTED_WORDS
        ],
    }
    rows: list[list[object]] = [[f"on {len(marked)} posts", "F1"]]
    for name, find in ways.items():
        shown = ({n for span in find(post) for n in range(*span)} for post in marked)
        rows.append(
            [
                name,
                np.mean(
                    [
                        2 * len(a & b) / (len(a) + len(b))
                        for a, b in zip(shown, marked.values(), strict=True)
                    ]
                ),
            ]
        )
    return table(rows)
