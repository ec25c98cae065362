"""Pairs runs up for the significance tests, and refuses pairs that would mean nothing."""

import dataclasses
import itertools
from collections.abc import Sequence

import numpy as np

from offenselab.comparison.grouping import Group
from offenselab.comparison.scores import Score
from offenselab.evaluation.intervals import Difference, paired_bootstrap, paired_t_test
from offenselab.evaluation.scoring import Scored
from offenselab.runs.saved import SavedRun
from offenselab_lite.errors import UserError, choose
from offenselab_lite.plurals import counted


@dataclasses.dataclass(frozen=True)
class PairedBootstrap(Difference):
    """Names the two rows, the test set and the measure that a difference is about."""

    first: str
    second: str
    test: str
    label: str | None  # None is macro-F1, and a label is that class's F1.
    seeds: tuple[int, int]  # Each of `scores` is the mean of this many runs.


@dataclasses.dataclass(frozen=True)
class TTest:
    """Compares two models across datasets, by a two-tailed paired t-test."""

    first: str
    second: str
    datasets: list[str]
    label: str | None  # None is macro-F1, and a label is that class's F1.
    difference: float  # It is the first minus the second, averaged over the datasets.
    t: float | None  # It is None when every dataset shows the same difference.
    p_value: float | None
    notes: list[str]


def bootstraps(runs: Sequence[SavedRun], rows: Sequence[Group]) -> list[PairedBootstrap]:
    """Tests macro-F1 and each class, on every test set that two runs or two experiments share."""
    sides = [[run] for run in runs] if len(runs) == 2 else _seeds_of_two(runs, rows)
    scored = [dict.fromkeys(test for run in side for test in run.metrics) for side in sides]
    tests = [test for test in scored[0] if test in scored[1]]
    if not tests:
        each = " and ".join(f"{run.path} on {', '.join(run.metrics)}" for run in runs)
        raise UserError(
            f"The runs share no test set: they scored {each}. "
            "Score both on the same one, with --eval_tasks."
        )
    names = [next(row.name for row in rows if side[0] in row.runs) for side in sides]
    if names[0] == names[1]:  # The runs are two seeds or folds of one experiment.
        names = [f"seed={run.settings.get('seed')}" for run in runs]
    if names[0] == names[1]:
        names = [run.name_among(runs) for run in runs]
    return [result for test in tests for result in _bootstrap(sides, names, test)]


def t_tests(models: Sequence[str], rows: Sequence[Group]) -> list[TTest]:
    """Tests two models' in-domain scores: macro-F1, and each class that several datasets have."""
    first, second = models
    if first == second:
        raise UserError(f"A t-test is between two models, and {first} is named twice.")
    ours, theirs = (_in_domain(model, rows) for model in models)
    pairs = {name: (ours[name], theirs[name]) for name in ours if name in theirs}
    if len(pairs) < 2:
        raise UserError(
            f"A t-test needs two or more datasets on which both {first} and {second} were trained "
            f"and tested, and there is {'only ' + ', '.join(pairs) if pairs else 'none'}. "
            "Add such runs, or use --bootstrap on two runs."
        )
    for name, pair in pairs.items():
        if pair[0].marks != pair[1].marks:
            raise UserError(
                f"{first} and {second} were scored on different posts of {name}, so they cannot be "
                "paired. Give both the same --folds, --max_eval_examples and data."
            )

    def figure(score: Score, label: str | None) -> float:
        return score.macro_f1 if label is None else score.per_class[label]

    results = []
    labels = dict.fromkeys(label for score, _ in pairs.values() for label in score.per_class)
    for label in (None, *labels):
        having = {
            name: pair
            for name, pair in pairs.items()
            if label is None or all(label in score.per_class for score in pair)
        }
        if len(having) >= 2:
            figures = np.array([[figure(s, label) for s in pair] for pair in having.values()])
            notes = [note for pair in having.values() for score in pair for note in score.notes]
            notes = list(dict.fromkeys([*_overlaps(list(having), rows), *notes]))
            outcome = paired_t_test(figures[:, 0], figures[:, 1])
            results.append(TTest(first, second, list(having), label, *outcome, notes))
    return results


def _seeds_of_two(runs: Sequence[SavedRun], groups: Sequence[Group]) -> list[list[SavedRun]]:
    """Returns the runs of each of two experiments, in the order given."""
    if copy := next((group.runs[0] for group in groups if group.is_copy), None):
        raise UserError(
            f"{copy.path} repeats a score that another of these runs has, seed and all. Leave it "
            "out, or score it only on other test sets, with --eval_tasks."
        )
    if len(groups) != 2:
        cure = "Pass only those."
        if any(all(run.record.kind == "scoring" for run in group.runs) for group in groups):
            cure += " To count scorings as seeds, add the runs that trained their models."
        raise UserError(
            "A paired bootstrap is between two runs, or the seeds of two experiments, and this is "
            f"{counted(len(runs), 'run')} of {counted(len(groups), 'experiment')}. {cure}"
        )
    if any(len({run.settings.get("fold") for run in group.runs}) > 1 for group in groups):
        raise UserError("A paired bootstrap cannot pool folds. Pass one fold of each experiment.")
    return sorted((group.runs for group in groups), key=lambda side: side[0] is not runs[0])


def _bootstrap(
    sides: Sequence[Sequence[SavedRun]], names: Sequence[str], test: str
) -> list[PairedBootstrap]:
    ours, theirs = ([run for run in side if test in run.metrics] for side in sides)
    runs = [*ours, *theirs]
    first, *others = _on_shared_posts([run.predictions(test) for run in runs], runs, test)
    for run, other in zip(runs[1:], others, strict=True):
        is_alike = (first.ids, first.labels) == (other.ids, other.labels)
        is_alike = is_alike and ours[0].test_files(test) == run.test_files(test)
        if not (is_alike and np.array_equal(first.truth, other.truth)):
            raise UserError(
                f"{ours[0].path} and {run.path} were not scored on the same posts and labels of "
                f"{test} ({len(first.ids):,} and {len(other.ids):,} posts), so they cannot be "
                "paired. Score both with the same data, fold and --max_eval_examples."
            )
    truth, *answers = first.judged(*(other.decisions for other in others))
    differences = paired_bootstrap(truth, *np.split(np.stack(answers), [len(ours)]))
    return [
        PairedBootstrap(
            **vars(difference),
            first=names[0],
            second=names[1],
            test=test,
            label=label,
            seeds=(len(ours), len(theirs)),
        )
        for label, difference in zip((None, *first.judged_names), differences, strict=True)
    ]


def _on_shared_posts(answers: list[Scored], runs: Sequence[SavedRun], test: str) -> list[Scored]:
    """Keeps only the posts that no run left out as learnt, so that all are judged alike."""
    shared = set.intersection(*(set(each.ids) for each in answers))
    left_out = any(run.scored_set(test).learnt_posts for run in runs)
    if not (shared and left_out and len({run.whole_test(test) for run in runs}) == 1):
        return answers
    return [each.of_rows(np.flatnonzero([id_ in shared for id_ in each.ids])) for each in answers]


def _in_domain(model: str, rows: Sequence[Group]) -> dict[str, Score]:
    choose("model among these runs", model, {row.about.model: row for row in rows})
    found: dict[str, Group] = {}
    for row in rows:
        if row.about.model == model and (task := row.about.only_task) and task in row.scores:
            other = found.setdefault(task, row)
            if other is not row:
                raise UserError(
                    f"{other.runs[0].path} and {row.runs[0].path} are different experiments with "
                    f"{model} on {task}. A t-test takes one a dataset: leave the other out."
                )
    return {name: row.scores[name] for name, row in found.items()}


def _overlaps(tests: Sequence[str], rows: Sequence[Group]) -> list[str]:
    runs = [run for row in rows for run in row.runs]
    files = {test: set().union(*(run.test_files(test) for run in runs)) for test in tests}
    return [
        f"{one} and {other} come from the same file, and the test assumes independent datasets."
        for one, other in itertools.combinations(tests, 2)
        if files[one] & files[other]
    ]
