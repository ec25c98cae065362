"""What a comparison found, as plain data for tables and pages."""

import dataclasses
from pathlib import Path

from offenselab.recipes.published import Published


@dataclasses.dataclass(frozen=True)
class Score:
    """One run's result on one test set, or the mean over seeds or folds."""

    macro_f1: float
    interval: tuple[float, float] | None  # It covers 95%. A mean has a deviation instead.
    deviation: float | None  # The sample standard deviation over the runs.
    runs: int
    per_class: dict[str, float]  # F1 by label.
    published: Published | None
    notes: list[str]  # Samples, and other departures from the published experiment.
    signatures: list[str]  # Each run has one.
    marks: frozenset[str | None]  # Scores on the same posts have the same marks.
    is_sample: bool  # Whether any run was trained or scored on a sample.


@dataclasses.dataclass(frozen=True)
class GroupResult:
    """The scores of a group of runs that differ in nothing but seed or fold."""

    name: str  # What sets it apart from the other rows. Unique.
    model: str
    task: str
    trained_on: str
    paths: list[Path]
    scores: dict[str, Score]  # By test set.


@dataclasses.dataclass(frozen=True)
class Matrix:
    """One model's scores, by what it was trained on and what it was tested on."""

    model: str
    trained_on: list[str]
    tested_on: list[str]
    cells: list[list[Score | None]]  # [trained_on][tested_on]


@dataclasses.dataclass(frozen=True)
class PairedBootstrap:
    first: str  # Names of rows.
    second: str
    test: str
    label: str | None  # None is macro-F1, and a label is that class's F1.
    scores: tuple[float, float]
    difference: float  # The first minus the second.
    interval: tuple[float, float]  # 95%, of the difference.
    p_value: float  # Two-tailed.
    seeds: tuple[int, int] = (1, 1)  # How many runs each of `scores` is the mean of.


@dataclasses.dataclass(frozen=True)
class TTest:
    first: str  # Names of models.
    second: str
    datasets: list[str]
    label: str | None  # None is macro-F1, and a label is that class's F1.
    difference: float  # The mean over the datasets, of the first minus the second.
    t: float | None  # Undefined when every dataset shows the same difference.
    p_value: float | None  # Two-tailed.
    notes: list[str]


@dataclasses.dataclass(frozen=True)
class Comparison:
    shared: str  # What all rows have in common and their names leave out. May be empty.
    rows: list[GroupResult]
    tests: list[str]  # Every test set that some row has.
    matrices: list[Matrix]  # Each model has one.
    skipped: list[str]  # A sentence on each folder that was left out.
    bootstraps: list[PairedBootstrap]  # Empty unless asked for, like `t_tests`.
    t_tests: list[TTest]

    @property
    def scores(self) -> list[Score]:
        """The scores of every row, on every test set."""
        return [score for row in self.rows for score in row.scores.values()]
