"""Finds repeated posts, conflicting labels, and held-out posts that were trained on."""

import itertools
from array import array
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from offenselab.console import progress
from offenselab.data.examples import SPLITS, Example, TaskData, labels_given
from offenselab.data.summary import conflicting_texts
from offenselab.evaluation.audits.findings import Matches, RepeatedPost, Repeats
from offenselab.evaluation.audits.markers import strip_markers

_MATCHES: Mapping[str, Callable[[str], str]] = {
    "exact": str,
    # A post of only mentions and links keeps its text, or all such posts would match.
    "normalised": lambda text: strip_markers(text) or text,
}


def find_repeats(data: TaskData, *, top: int = 5, with_text: bool = False) -> Repeats:
    """Counts repeated posts by split, and lists the largest groups, for each way to match texts.

    The first pass keeps only hashes of the texts. The second fetches the posts of those groups.

    Args:
        data: A dataset from `load_task`.
        top: How many groups to list of each kind.
        with_text: Whether their posts come with their text.

    Example:
        >>> audits.find_repeats(load_task("demo"))["exact"]["counts"]["all"]["repeats"]
        0
    """
    hashes, numbers, targets, splits = _hash_posts(data)
    found: dict[str, Matches] = {}
    lists_of_row: dict[int, list[list[RepeatedPost]]] = {}
    for match, hashed in hashes.items():
        _, first_rows, texts = np.unique(hashed, return_index=True, return_inverse=True)
        conflicts = np.isin(texts, conflicting_texts(texts, numbers, targets))
        leaks = splits > splits[first_rows][texts]
        counts = {
            name: _count(texts[rows], numbers[rows], targets, leaks[rows])
            for name, rows in [*((s, splits == n) for n, s in enumerate(SPLITS)), ("all", ...)]
        }
        repeats = np.arange(len(texts)) != first_rows[texts]
        groups: dict[str, list[list[RepeatedPost]]] = {}
        for kind, rows in {"repeats": repeats, "conflicting": conflicts, "overlap": leaks}.items():
            groups[kind] = []
            for members in _largest_groups(texts, first_rows, np.unique(texts[rows]), top):
                posts: list[RepeatedPost] = []  # The second pass fills it.
                groups[kind].append(posts)
                for row in members.tolist():
                    lists_of_row.setdefault(row, []).append(posts)
        found[match] = {"counts": counts, "groups": groups}

    needed = itertools.islice(_posts(data), max(lists_of_row, default=-1) + 1)
    for row, (split, (id_, text, target)) in enumerate(needed):
        for posts in lists_of_row.get(row, ()):
            labels = labels_given(target, data.labels.names)
            post: RepeatedPost = {"split": split, "id": id_, "labels": labels}
            posts.append({**post, "text": text} if with_text else post)
    return {"task": data.name, "exact": found["exact"], "normalised": found["normalised"]}


def _posts(data: TaskData) -> Iterator[tuple[str, Example]]:
    return ((split, example) for split in SPLITS for example in data.splits[split])


def _hash_posts(data: TaskData) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray, np.ndarray]:
    """Returns the posts' hashes, their targets' numbers, the distinct targets and the splits."""
    hashes = {match: array("q") for match in _MATCHES}
    numbers, splits = array("I"), array("B")
    targets: dict[tuple[float, ...], int] = {}
    with progress("Reading", None, " posts") as bar:
        for split, example in _posts(data):
            for match, rewrite in _MATCHES.items():
                hashes[match].append(hash(rewrite(example.text)))
            numbers.append(targets.setdefault(example.target, len(targets)))
            splits.append(SPLITS.index(split))
            bar.update()
    arrays = {match: np.asarray(hashed) for match, hashed in hashes.items()}
    return arrays, np.asarray(numbers), np.array(list(targets), ndmin=2), np.asarray(splits)


def _count(
    texts: np.ndarray, numbers: np.ndarray, targets: np.ndarray, leaks: np.ndarray
) -> dict[str, int]:
    return {
        "posts": len(texts),
        "repeats": len(texts) - len(np.unique(texts)),
        "conflicting": len(conflicting_texts(texts, numbers, targets)),
        "overlap": int(leaks.sum()),
    }


def _largest_groups(
    texts: np.ndarray, first_rows: np.ndarray, candidates: np.ndarray, top: int
) -> list[np.ndarray]:
    """Returns the rows of the commonest texts. Ties go by place, since hashes vary between runs."""
    sizes = np.bincount(texts)
    chosen = candidates[np.lexsort((first_rows[candidates], -sizes[candidates]))[:top]]
    rows = np.flatnonzero(np.isin(texts, chosen))
    return [rows[texts[rows] == text] for text in chosen]
