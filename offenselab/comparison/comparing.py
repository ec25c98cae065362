"""Reads runs' folders into a `Comparison`, which holds the data for tables and pages."""

import dataclasses
from collections.abc import Iterable, Sequence
from pathlib import Path

from offenselab.comparison import paired
from offenselab.comparison.grouping import (
    Group,
    group_runs,
    name_groups,
    name_training,
    tell_tests_apart,
)
from offenselab.comparison.scores import Score
from offenselab.runs.saved import find_runs


@dataclasses.dataclass(frozen=True)
class Comparison:
    shared: str  # This is what all rows have in common, and their names leave out. It may be empty.
    rows: list[Group]
    skipped: Sequence[str] = ()  # Each sentence says why a folder was left out.
    bootstraps: Sequence[paired.PairedBootstrap] = ()  # Both kinds of test run only if asked for.
    t_tests: Sequence[paired.TTest] = ()

    @property
    def tests(self) -> list[str]:
        """Lists the test sets in the order of the training tasks, so a matrix has a diagonal."""
        tests = dict.fromkeys(test for row in self.rows for test in row.scores)
        tasks = (row.about.task for row in self.rows)
        return list(dict.fromkeys([*filter(tests.__contains__, tasks), *tests]))

    @property
    def scores(self) -> list[Score]:
        """Lists the scores of every row, on every test set."""
        return [score for row in self.rows for score in row.scores.values()]

    @property
    def matrices(self) -> list["Comparison"]:
        """Makes a comparison for each model, with rows named by what they were trained on."""
        matrices = []
        for model in dict.fromkeys(row.about.model for row in self.rows):
            rows = name_training([row for row in self.rows if row.about.model == model])
            # Merges and transfers come last.
            rows.sort(key=lambda row: row.about.only_task not in row.scores)
            matrices.append(Comparison(model, rows))
        return matrices


def compare(
    paths: Iterable[Path], *, bootstrap: bool = False, t_test: Sequence[str] | None = None
) -> Comparison:
    """Compares the runs in `paths`, which are runs' folders or folders of them.

    `bootstrap` tests two runs, or two rows of seeds, and `t_test` two models across datasets.
    """
    runs, skipped = find_runs(paths)
    runs = tell_tests_apart(runs)
    rows, shared = name_groups(group_runs(runs))
    return Comparison(
        shared,
        rows,
        skipped,
        paired.bootstraps(runs, rows) if bootstrap else [],
        paired.t_tests(t_test, rows) if t_test else [],
    )
