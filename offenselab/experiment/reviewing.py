"""Sheets for people to correct, which --train_file reads back."""

import dataclasses
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from offenselab.console import log, progress
from offenselab.data import Example, LabelScheme, TaskData, summarize
from offenselab.data.folds import hold_out_fold
from offenselab.data.own.description import CUSTOM, OwnData
from offenselab.data.own.tasks import load, resolve_task
from offenselab.data.posts import repeat_key
from offenselab.evaluation.doubts import label_doubt, without_near_repeats
from offenselab.evaluation.scoring import score
from offenselab.models import loading
from offenselab.models.catalog import MODELS
from offenselab.tabular import FileOptions, cell_text, open_posts
from offenselab.training import linear
from offenselab.training.job import Job
from offenselab.training.recipes import LinearRecipe
from offenselab_lite import text
from offenselab_lite.decisions import rule_of
from offenselab_lite.errors import UserError
from offenselab_lite.limits import MAX_POST_CHARACTERS
from offenselab_lite.policy import harm
from offenselab_lite.predictor import Cleaned, decide, log_odds

FOLDS = 5
# Unweighted, since a weight on rare classes would cast doubt on the common one.
_JUDGE = LinearRecipe(preprocessing="reader", features="ngrams")
_CANDIDATES = 100_000


@dataclasses.dataclass(frozen=True)
class Sheet:
    columns: list[str]
    rows: list[list[Any]]
    label_columns: Sequence[str] = ()  # If each label has its own.


def doubtful_labels(own: OwnData) -> Sheet:
    """Every labelled row, the likeliest mistake first, so the sheet can be trained on."""
    task = resolve_task(CUSTOM, dataclasses.replace(own, train_file=None, test_file=own.train_file))
    posts, labels = list(load(task, None, test_only=True).test), task.labels
    probabilities = out_of_fold(posts, labels)
    targets = np.array([post.target for post in posts])
    doubts, suggestions = label_doubt(targets, probabilities, labels), decide(probabilities, labels)
    rows = [
        [
            posts[row].id,
            posts[row].text,
            *_label_cells(targets[row], labels),
            _named(suggestions[row], labels),
            round(float(doubts[row]), 3),
        ]
        for row in np.argsort(-doubts, kind="stable")
    ]
    disputed = ((targets >= 0.5) != suggestions) & ~np.isnan(targets)
    log.info(f"The model disputes {disputed.any(axis=1).sum():,} of {len(posts):,} rows.")
    return Sheet(
        ["id", "text", *_label_columns(labels), "suggested", "doubt"],
        rows,
        labels.names * labels.multi_label,
    )


def out_of_fold(posts: Sequence[Example], labels: LabelScheme) -> np.ndarray:
    """Each post's probabilities, from a linear model that saw neither it nor its repeats."""
    numbered = [post._replace(id=str(place)) for place, post in enumerate(posts)]
    if (
        len({repeat_key(post.text) for post in posts}) < 2 * FOLDS
        or len({p.target for p in posts}) < 2
    ):
        raise UserError(f"To judge labels, it takes {2 * FOLDS} different posts and two labels.")
    whole = TaskData(CUSTOM, labels, numbered, [], [], {})
    probabilities = np.zeros((len(posts), len(labels.names)))
    with progress("Cross-validating", FOLDS, " folds") as bar:
        for fold in range(FOLDS):
            data = hold_out_fold(whole, fold, FOLDS, repeat_key)
            if held_out := list(data.test):
                job = Job(MODELS["svm"], _JUDGE, data, summarize({"train": data.train}), 0, Path())
                scored = score(
                    Cleaned(linear.train(job).predictor, _JUDGE.preprocessing), held_out, "Scoring"
                )
                probabilities[list(map(int, scored.ids))] = scored.probabilities
            bar.update()
    return probabilities


def worth_labelling(path: Path, options: FileOptions, model_dir: Path, count: int) -> Sheet:
    """The posts that lie nearest to one of the model's decisions, without near-repeats."""
    predictor, _ = loading.load(model_dir)
    with open_posts(path, options, labelled=False) as table:
        table.warn()
        posts = [
            Example(
                str(row.number)
                if table.id_column is None
                else cell_text(row.cells[table.id_column]),
                post,
                (),
            )
            for row in itertools.islice(table.rows, _CANDIDATES)
            if 0 < len(post := cell_text(row.cells[table.text_column])) <= MAX_POST_CHARACTERS
        ]
        if next(table.rows, None):
            log.warning(f"Only the first {_CANDIDATES:,} rows of {path} are looked at.")
    if not posts:
        raise UserError(f"{path} holds no posts.")
    scored, labels, rule = score(predictor, posts, "Scoring"), predictor.labels, rule_of(predictor)
    margins = rule.margins(scored.probabilities, labels)
    if policy := rule.policy:  # The middle of the review band.
        middle = log_odds(np.array([policy.review_above, min(policy.remove_above, 0.99)])).mean()
        margins = np.abs(log_odds(harm(scored.probabilities, labels, policy.labels)) - middle)
    cleaned = text.clean([post.text for post in posts], "reader")
    chosen = itertools.islice(
        without_near_repeats(np.argsort(margins, kind="stable"), cleaned), count
    )
    blanks = [None] * len(_label_columns(labels))
    rows = [
        [posts[row].id, posts[row].text, *blanks, _named(scored.decisions[row], labels)]
        for row in chosen
    ]
    return Sheet(
        ["id", "text", *_label_columns(labels), "suggested"],
        rows,
        labels.names * labels.multi_label,
    )


def _label_columns(labels: LabelScheme) -> Sequence[str]:
    return labels.names if labels.multi_label else ["label"]


def _label_cells(target: np.ndarray, labels: LabelScheme) -> list[Any]:
    if not labels.multi_label:
        return [labels.names[target.argmax()]]
    return [int(share) if share in (0, 1) else round(share, 4) for share in target.tolist()]


def _named(decision: np.ndarray, labels: LabelScheme) -> str:
    return ", ".join(itertools.compress(labels.names, decision))
