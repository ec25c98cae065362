"""Ranks each class's words (Singh 2020, Table 8), and counts given terms (Bulukin 2021, 8.2)."""

import heapq
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from offenselab.console import progress
from offenselab.data.examples import SPLITS, TaskData, labels_given
from offenselab.evaluation.audits.findings import (
    ClassWords,
    TermCount,
    Terms,
    TermsOfTask,
    WordShare,
    WordsOfClass,
)
from offenselab.evaluation.audits.markers import decode, words
from offenselab_lite.errors import UserError, choose


def class_words(
    data: TaskData, splits: Sequence[str] = ("train",), *, min_count: int = 20, top: int = 10
) -> ClassWords:
    """Ranks the words that occur `min_count` times or more by their share in each class.

    A class's `share_of_all_words` is the share that a word with no tie to it would have.

    Args:
        data: A dataset from `load_task`.
        splits: The splits to count in.
        min_count: Rarer words are left out.
        top: How many words to list for a class.

    Example:
        >>> list(audits.class_words(load_task("demo"), min_count=5)["classes"])
        ['hateful', 'offensive', 'neither']
    """
    everywhere: Counter[str] = Counter()
    by_label: dict[str, Counter[str]] = {label: Counter() for label in data.labels.names}
    for text, labels in _labelled_texts(data, splits):
        found = words(text)
        everywhere.update(found)
        for label in labels:
            by_label[label].update(found)

    def strongest(counts: Counter[str]) -> list[WordShare]:
        common = (word for word in counts if everywhere[word] >= min_count)
        best = heapq.nsmallest(
            top, common, key=lambda word: (-counts[word] / everywhere[word], -counts[word], word)
        )
        return [
            {
                "word": word,
                "share": counts[word] / everywhere[word],
                "in_class": counts[word],
                "in_all": everywhere[word],
            }
            for word in best
        ]

    classes: dict[str, WordsOfClass] = {
        label: {
            "share_of_all_words": counts.total() / max(everywhere.total(), 1),
            "words": strongest(counts),
        }
        for label, counts in by_label.items()
    }
    return {"task": data.name, "splits": list(splits), "min_count": min_count, "classes": classes}


def count_terms(
    datasets: Sequence[TaskData], terms: Sequence[str], splits: Sequence[str] = SPLITS
) -> Terms:
    """Counts whole words and phrases, in any case. `any` counts the posts with some term.

    Args:
        datasets: Datasets from `load_task`.
        terms: The words and phrases.
        splits: The splits to count in.

    Example:
        >>> audits.count_terms([load_task("demo")], ["idiot"])["tasks"]["demo"]["posts"]
        600
    """
    patterns = {term: _pattern(term) for term in terms}
    tasks: dict[str, TermsOfTask] = {}
    for data in datasets:
        posts = with_any = 0
        counts: dict[str, TermCount] = {
            term: {"posts": 0, "occurrences": 0, "by_class": dict.fromkeys(data.labels.names, 0)}
            for term in patterns
        }
        for text, labels in _labelled_texts(data, splits):
            plain = decode(text).casefold()
            hits = {term: n for term, each in patterns.items() if (n := len(each.findall(plain)))}
            posts, with_any = posts + 1, with_any + bool(hits)
            for term, number in hits.items():
                counts[term]["posts"] += 1
                counts[term]["occurrences"] += number
                for label in labels:
                    counts[term]["by_class"][label] += number
        tasks[data.name] = {"posts": posts, "any": with_any, "terms": counts}
    return {"splits": list(splits), "tasks": tasks}


def _pattern(term: str) -> re.Pattern[str]:
    parts = decode(term).casefold().split()
    if not parts:
        raise UserError("A term is empty. Give words or phrases, as in --terms='vote,gun control'.")
    # A word must not be part of a longer one, but an emoji or a mark may touch anything.
    start = r"\b" if re.match(r"\w", parts[0][0]) else ""
    end = r"\b" if re.match(r"\w", parts[-1][-1]) else ""
    return re.compile(start + r"\s+".join(map(re.escape, parts)) + end)


def _labelled_texts(data: TaskData, splits: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    chosen = [choose("split", split, data.splits) for split in dict.fromkeys(splits)]
    with progress(f"Reading {data.name}", None, " posts") as bar:
        for _, text, target in itertools.chain(*chosen):
            yield text, labels_given(target, data.labels.names)
            bar.update()
