"""Reads a site's posts, with the scores that its old service gave them."""

import dataclasses
import heapq
import itertools
import random
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from offenselab.data.examples import Example
from offenselab.data.own.splitting import TRAIN, split_off
from offenselab.data.posts import wording_hashes
from offenselab.settings.files import FileOptions
from offenselab.tabular.cells import Row, RowList, cell_text
from offenselab.tabular.fields import Field, columns_of, nested_fields
from offenselab.tabular.names import bare, matches, with_samples
from offenselab.tabular.posts import Posts, open_posts
from offenselab_lite.errors import UserError, choose
from offenselab_lite.server.attributes import USUAL_LABELS

OLD_SCORES = "old_scores"  # The name of the held-out posts, as a test set.
MOST_POSTS = 20_000  # More would take long to score, and hardly change the fit.

_NUMBER = re.compile(r"(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?\s*%?", re.IGNORECASE)
_NO_SCORE = re.compile(r"|n/?a|nan|null|none|-|-1(\.0*)?", re.IGNORECASE)
# These words may stand around an attribute's name, as in `TOXICITY.summaryScore.value`.
_FILLER = {"score", "scores", "summaryscore", "summary", "value", "probability", "prob", "p"}
_FILLER |= {"percent", "pct", "perspective", "old", "experimental", "fast"}
_BANDS = (0.5, 0.7, 0.9)  # The held-out posts take their share of each.


@dataclasses.dataclass(frozen=True)
class OldScores:
    columns: dict[str, str]  # The name of the column that each label's scores came from.
    # A target has a score for each of the model's labels, or NaN.
    fitting: list[Example]
    held_out: list[Example]
    warnings: list[str]


def read_old_scores(
    path: Path, score_column: str | None, options: FileOptions, labels: tuple[str, ...]
) -> OldScores:
    """`score_column` lists columns, each as `name` or `name=label`. None finds them by name."""
    with open_posts(path, options, labelled=False) as posts:
        fields = _score_fields(path, posts, score_column, labels)
        generator, warnings = random.Random(0), list(posts.warnings)
        usable = _usable_rows(posts, list(fields.values()), warnings)
        rows = heapq.nsmallest(MOST_POSTS, usable, key=lambda _: generator.random())
        rows.sort(key=lambda row: row.number)
    if len(rows) == MOST_POSTS:
        warnings.append(f"A random {MOST_POSTS:,} of the posts in {path} are used.")
    scores = np.full((len(rows), len(labels)), np.nan)
    for label, field in fields.items():
        scores[:, labels.index(label)] = _scores(field, rows, warnings)
    examples = [
        Example(str(row.number), posts.text(row), tuple(target.tolist()))
        for row, target in zip(rows, scores, strict=True)
        if not np.isnan(target).all()
    ]
    if not examples:
        raise UserError(" ".join([f"No post in {path} has a score.", *warnings]))
    bands = np.digitize([np.nanmax(post.target) for post in examples], _BANDS)
    is_fitted = split_off(wording_hashes(post.text for post in examples), bands, 1) == TRAIN
    return OldScores(
        {label: field.name for label, field in fields.items()},
        list(itertools.compress(examples, is_fitted)),
        list(itertools.compress(examples, ~is_fitted)),
        warnings,
    )


def _usable_rows(posts: Posts, fields: list[Field], warnings: list[str]) -> Iterator[Row]:
    others = RowList()
    for row in posts.rows:
        if posts.text(row).strip() and any(_cell(field, row) for field in fields):
            yield row
        else:
            others.add(row.number)
    if others.count:
        warnings.append(f"Left out for lack of a text or a score: {others}.")


def _score_fields(
    path: Path, posts: Posts, score_column: str | None, labels: tuple[str, ...]
) -> dict[str, Field]:
    """Returns the field that holds each label's scores."""
    fields = [each for each in columns_of(posts) + nested_fields(posts) if _is_plain(each, posts)]
    known = {_words(name): label for name, label in USUAL_LABELS.items() if label in labels}
    known |= {_words(label): label for label in labels if _words(label)}
    by_label: dict[str, list[Field]] = {}
    for field in fields:
        if (label := _label_of(field.name, known)) and _may_hold_scores(field, posts):
            by_label.setdefault(label, []).append(field)
    listed = with_samples(
        (each.name, _cell(each, row)) for each in fields for row in posts.sample[:1]
    )
    wanted = [each.strip() for each in (score_column or "").split(",") if each.strip()]
    if not (wanted or by_label):
        raise UserError(f"{path} has no obvious scores. It has {listed}. Pass --score_column.")
    if not wanted:
        return {label: _nearest_the_text(path, found, posts) for label, found in by_label.items()}

    chosen = {}
    for entry in wanted:
        name, _, given = map(str.strip, entry.partition("="))
        label = _label_of(name, known)
        found = [fields[at] for at in matches([each.name for each in fields], name)]
        if not (found := found or by_label.get(label or "", [])):
            raise UserError(
                f"{path} has no column {name!r}. It has {listed}. Check --score_column."
            )
        if given:
            label = known.get(_words(given)) or choose("label", given, dict.fromkeys(labels))
        label = label or _label_within(name, known)
        if not label or label in chosen:
            problem = f"Two columns stand for {label}" if label else f"{name!r} names no label"
            raise UserError(
                f"{problem}. In --score_column, write {name}=LABEL with one of {', '.join(labels)}."
            )
        chosen[label] = _nearest_the_text(path, found, posts)
    return chosen


def _words(name: str) -> str:
    """Returns the words that tell one attribute from another, however they are joined."""
    words = re.findall(r"[^\W_]+", name.partition("@")[0].casefold())
    return "".join(word for word in words if word not in _FILLER)


def _label_within(name: str, known: Mapping[str, str]) -> str | None:
    """Reads a name such as `insult_v2`. One such as `score` is taken for the usual attribute."""
    words = _words(name.rpartition(".")[2]) or "toxic"
    return known.get(max((each for each in known if each in words), key=len, default=""))


def _label_of(name: str, known: Mapping[str, str]) -> str | None:
    """In a dotted path, the last part that says anything names the attribute."""
    telling = [words for part in name.split(".") if (words := _words(part))]
    return known.get(telling[-1]) if telling else None


def _is_plain(field: Field, posts: Posts) -> bool:
    return not any(_cell(field, row).startswith(("{", "[")) for row in posts.sample)


def _may_hold_scores(field: Field, posts: Posts) -> bool:
    """A column of nothing but 0 and 1, or of words, holds verdicts."""
    cells = {_cell(field, row) for row in posts.sample} - {""}
    return not cells or any(map(_NUMBER.fullmatch, cells - {"0", "1"}))


def _nearest_the_text(path: Path, fields: list[Field], posts: Posts) -> Field:
    """A record may hold several texts, each with its own scores beside it."""
    beside = posts.text_fields[-1].name.rpartition(".")[0] + "."
    nearest = [field for field in fields if field.name.startswith(beside)] or fields
    if len(nearest) > 1:
        names = " and ".join(repr(field.name) for field in nearest)
        raise UserError(f"{path} has the same attribute in {names}. Name one in --score_column.")
    return nearest[0]


def _cell(field: Field, row: Row) -> str:
    """Returns the row's score as it is written, or "" if it has none."""
    value: Any = field.value(row)
    if isinstance(value, list) and len(value) <= 1:  # Some services answer with a list of results.
        value = value[0] if value else None
    text = bare(cell_text(value))
    return "" if _NO_SCORE.fullmatch(text) else text


def _scores(field: Field, rows: list[Row], warnings: list[str]) -> np.ndarray:
    """Returns shares from 0 to 1, and NaN where a cell holds none. It adds to `warnings`."""
    cells = [_cell(field, row) for row in rows]
    spelled = (cell if _NUMBER.fullmatch(cell) else "nan" for cell in cells)
    numbers = np.array([float(cell.rstrip("%").replace(",", ".")) for cell in spelled])
    is_percent = np.array([cell.endswith("%") for cell in cells], bool)
    plain = numbers[~is_percent & ~np.isnan(numbers)]
    # A stray cell must not rescale the column, but a rare attribute seldom passes 1%.
    if ((plain > 1) & (plain <= 100)).sum() > max(2, len(plain) / 200):
        is_percent[:] = True
        warnings.append(f"The scores in {field.name!r} are read as percentages: 80 becomes 0.8.")
    scores = np.where(is_percent, numbers / 100, numbers)
    scores[scores > 1] = np.nan
    unreadable = RowList()
    for row, cell, score in zip(rows, cells, scores, strict=True):
        if cell and np.isnan(score):
            unreadable.add(row.number)
    if unreadable.count:
        warnings.append(
            f"Left out of {field.name!r}, as neither from 0 to 1 nor a percentage: {unreadable}."
        )
    return scores
