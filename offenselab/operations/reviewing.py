"""Sheets for people to correct, which --train_file reads back."""

import dataclasses
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from offenselab.console import log, progress
from offenselab.data.examples import Example, TaskData
from offenselab.data.own.description import CUSTOM, OwnData
from offenselab.data.own.labelled_file import read_labelled_file
from offenselab.data.own.loading import posts_by_row
from offenselab.data.own.tasks import resolve_task
from offenselab.data.posts import repeat_key
from offenselab.data.sampling import hold_out_fold
from offenselab.data.summary import summarize
from offenselab.evaluation.scoring import score
from offenselab.models import loading
from offenselab.models.catalog import MODELS
from offenselab.prediction.answers import UNSCORED
from offenselab.settings.files import FileOptions
from offenselab.settings.recipe import LinearRecipe
from offenselab.tabular.cells import Absent, Row, cell_text, distinct
from offenselab.tabular.names import ID_NAMES, LABEL_NAMES, matches
from offenselab.tabular.posts import Posts, open_posts
from offenselab.training import linear
from offenselab.training.job import Job
from offenselab_lite import text
from offenselab_lite.decisions import harm, rule_of
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme
from offenselab_lite.limits import MAX_POST_CHARACTERS
from offenselab_lite.predictor import Cleaned, Predictor, decide, log_odds

FOLDS = 5
# Unweighted, since a weight on rare classes would cast doubt on the common one.
_JUDGE = LinearRecipe(preprocessing="reader", features="ngrams")
_CANDIDATES = 100_000
# A sheet keeps the file's columns and labels, so it is read with the same flags for those.
_KEPT_FLAGS = (
    "text_column",
    "text_columns",
    "label_column",
    "label_columns",
    "label_separator",
    "missing_labels",
    "label_map",
)

_NEAR_REPEAT = 0.7  # The share of two posts' words that both have.
_WORD = re.compile(r"[^\W\d_]+")


@dataclasses.dataclass(frozen=True)
class Sheet:
    columns: list[str]
    rows: list[list[Any]]
    flags: Sequence[str] = ()  # What --train_file needs to read it.


def doubtful_labels(own: OwnData) -> Sheet:
    """Returns all rows by falling doubt, after any long posts and before unlabelled rows."""
    path, options = own.files["train_file"], own.options
    task = resolve_task(CUSTOM, dataclasses.replace(own, train_file=None, test_file=own.train_file))
    file, labels = read_labelled_file(path, options), task.labels
    by_row = posts_by_row(file, task)
    numbers, posts = list(by_row), list(by_row.values())
    with open_posts(path, options, labelled=True) as table:
        rows = {row.number: row for row in table.rows}
    if table.file_format == "lines" and not labels.multi_label:  # fastText gives lists of one.
        rows = {n: Row(n, [post, names and names[0]]) for n, (_, (post, names)) in rows.items()}
    probabilities = out_of_fold(posts, labels)
    targets = np.array([post.target for post in posts])
    doubts, suggestions = label_doubt(targets, probabilities, labels), decide(probabilities, labels)
    disputed = ((targets >= 0.5) != suggestions) & ~np.isnan(targets)
    log.info(f"The model disputes {disputed.any(axis=1).sum():,} of {len(posts):,} labelled rows.")
    judged = [
        (rows.pop(numbers[at]), [_named(suggestions[at], labels), round(float(doubts[at]), 3)])
        for at in np.argsort(-doubts, kind="stable")
    ]
    too_long = [(rows.pop(number), [UNSCORED, None]) for number in file.too_long]
    unlabelled = [(row, [None, None]) for row in rows.values()]
    flags = [f"--{name}={value}" for name in _KEPT_FLAGS if (value := own.settings.get(name))]
    return _sheet(table, ["suggested", "doubt"], [*too_long, *judged, *unlabelled], flags)


def out_of_fold(posts: Sequence[Example], labels: LabelScheme) -> np.ndarray:
    """Scores each post with a linear model that saw neither it nor its repeats."""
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
    """Returns the posts that are too long to score, and the `count` that are least certain."""
    predictor, _ = loading.load(model_dir)
    candidates: list[Row] = []
    too_long: list[Row] = []
    with open_posts(path, options, labelled=False) as table:
        table.warn()
        for row in table.rows:
            length = len(table.text(row))
            if length > MAX_POST_CHARACTERS:
                too_long.append(row)
            elif length and len(candidates) <= _CANDIDATES:
                candidates.append(row)
    if not (candidates or too_long):
        raise UserError(f"{path} holds no posts.")
    if len(candidates) > _CANDIDATES:
        log.warning(f"Posts are chosen from the first {_CANDIDATES:,} of {path}.")
        candidates.pop()
    texts = [table.text(row) for row in candidates]
    chosen = [(row, UNSCORED) for row in too_long]
    chosen += [(candidates[at], label) for at, label in _least_certain(predictor, texts, count)]

    labels = predictor.labels
    flags = [f"--text_column{'s' * bool(options.text_columns)}={table.text_name}"]
    flags *= bool(options.text_fields)
    if labels.multi_label:
        blank = [name for name in labels.names if not matches(table.columns, name)]
        flags.append(f"--label_columns={','.join(labels.names)}")
    else:
        blank = [] if _has_room_for_labels(table, [row for row, _ in chosen]) else ["label"]
    rows = [(row, [*[None] * len(blank), label]) for row, label in chosen]
    return _sheet(table, [*blank, "suggested"], rows, flags)


def _least_certain(predictor: Predictor, texts: list[str], count: int) -> list[tuple[int, str]]:
    """Returns the places and predictions of the texts nearest to a decision, less near-repeats."""
    if not texts:
        return []
    posts = [Example(str(place), post, ()) for place, post in enumerate(texts)]
    scored, labels, rule = score(predictor, posts, "Scoring"), predictor.labels, rule_of(predictor)
    margins = rule.margins(scored.probabilities, labels)
    if policy := rule.policy:  # The middle of the review band.
        middle = log_odds(np.array([policy.review_above, min(policy.remove_above, 0.99)])).mean()
        margins = np.abs(log_odds(harm(scored.probabilities, labels, policy.labels)) - middle)
    ranked = without_near_repeats(np.argsort(margins, kind="stable"), text.clean(texts, "reader"))
    return [(at, _named(scored.decisions[at], labels)) for at in itertools.islice(ranked, count)]


def _has_room_for_labels(table: Posts, rows: Sequence[Row]) -> bool:
    """Tells whether there is a column for labels. One such as `category` must be empty."""
    if matches(table.columns, LABEL_NAMES[:1]):
        return True
    places = matches(table.columns, LABEL_NAMES)
    cells = (cell for row in rows for at in places for cell in row.cells[at : at + 1])
    return len(places) == 1 and not any(map(cell_text, cells))


def _sheet(
    table: Posts, added: list[str], rows: Sequence[tuple[Row, list[Any]]], flags: list[str]
) -> Sheet:
    """Adds columns to the user's own. Rows without an id get their number, to be found again."""
    width, needs_id = len(table.columns), not matches(table.columns, ID_NAMES)
    columns = ["id"] * needs_id + table.columns + distinct([*table.columns, *added])[width:]
    cells = [
        [str(row.number)] * needs_id + row.cells + [Absent.KEY] * (width - len(row.cells)) + more
        for row, more in rows
    ]
    return Sheet(columns, cells, flags)


def _named(decision: np.ndarray, labels: LabelScheme) -> str:
    return ", ".join(labels.marked(decision))


def label_doubt(targets: np.ndarray, probabilities: np.ndarray, labels: LabelScheme) -> np.ndarray:
    """Returns each post's doubt from 0 to 1, by a model that has not seen it. Unknown adds none."""
    if labels.multi_label:
        return np.nan_to_num(np.abs(probabilities - targets)).max(axis=1)
    return 1 - (probabilities * targets).sum(axis=1)


def without_near_repeats(order: Iterable[int], posts: Sequence[str]) -> Iterator[int]:
    """Yields the places in `order` whose post is unlike all earlier ones. `posts` are cleaned."""
    chosen: list[set[str]] = []
    for place in order:
        words = set(_WORD.findall(posts[place].lower())) or set(posts[place].split())
        if words and all(
            len(words & other) < _NEAR_REPEAT * len(words | other) for other in chosen
        ):
            chosen.append(words)
            yield place
