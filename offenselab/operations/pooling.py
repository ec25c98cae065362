"""Pools the answers that an ensemble's members gave on posts that they did not train on."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from offenselab.evaluation.scoring import Scored
from offenselab.runs.contents import DEV_FILE
from offenselab.runs.folder import RunFolder
from offenselab.runs.saved import SavedRun
from offenselab.runs.trained import TrainedModel
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme
from offenselab_lite.predictor import Grouped, Grouping, Predictor


@dataclasses.dataclass(frozen=True)
class Member:
    model: TrainedModel
    grouping: Grouping | None = None  # It turns the model's labels into the ensemble's.

    @property
    def labels(self) -> LabelScheme:
        return self.grouping.labels if self.grouping else self.model.labels

    def load(self) -> Predictor:
        return Grouped(self.model.load(), self.grouping) if self.grouping else self.model.load()


@dataclasses.dataclass(frozen=True)
class Pool:
    """For each post, it holds the mean answer of the members that held the post out."""

    mean: Scored
    equal_tasks: bool  # Whether its score is the mean over a merge's tasks, as its members' are.

    @classmethod
    def of(cls, members: Sequence[Member]) -> "Pool":
        """A run of --folds gives its fold, and any other run its dev set."""
        runs = [_run_around(member.model) for member in members]
        records = [run.read_record() for run in runs]
        answers = list(map(_held_out, members, runs))
        folds = [record.spec.fold.of if record.spec.fold else 1 for record in records]
        on_dev = {tuple(each.ids) for each, count in zip(answers, folds, strict=True) if count == 1}
        if len(on_dev) > 1:
            raise UserError(
                "The members have different dev posts. Train them on one task, and without "
                "--max_eval_examples if their seeds differ."
            )
        return cls(_mean(answers, folds), all(record.has_equal_tasks for record in records))


def _run_around(model: TrainedModel) -> RunFolder:
    run = model.run
    if not run or not (run.read_record().spec.fold or (run.path / DEV_FILE).is_file()):
        raise UserError(
            f"{model.folder} has no {DEV_FILE} beside it, as a run by --recipe=tuned has."
        )
    return run


def _held_out(member: Member, run: RunFolder) -> Scored:
    spec, labels = run.read_record().spec, member.model.labels
    if spec.fold and spec.task not in run.read_metrics():
        raise UserError(f"{run.path} has not scored its fold. Run its command with --do_eval.")
    scored = (
        SavedRun.read(run.path).predictions(str(spec.task)) if spec.fold else run.read_dev(labels)
    )
    if not (grouping := member.grouping):
        return scored
    truth = scored.truth @ grouping.membership
    whole = Scored(grouping.labels, scored.ids, truth, grouping.adjust(scored.probabilities))
    return whole.of_rows(np.flatnonzero(truth.any(axis=1)))


def _mean(answers: Sequence[Scored], folds: Sequence[int]) -> Scored:
    """Each fold's model answers for all the folds of its run, so it counts as that many members.

    If a post was held out by only some of the runs, it says little of the ensemble and is left out.
    """
    places: dict[tuple[str, int], list[tuple[int, int]]] = defaultdict(list)
    for member, scored in enumerate(answers):
        seen: Counter[str] = Counter()  # The ids in a user's file may repeat.
        for row, post in enumerate(scored.ids):
            seen[post] += 1
            places[post, seen[post]].append((member, row))
    says = {post: [folds[member] for member, _ in found] for post, found in places.items()}
    fullest = max(map(sum, says.values()))
    posts = [post for post in places if sum(says[post]) == fullest]

    def gathered(arrays: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [np.array([arrays[member][row] for member, row in places[post]]) for post in posts]

    truths = gathered([scored.truth for scored in answers])
    if any((truth != truth[0]).any() for truth in truths):
        raise UserError("The members have different dev posts under the same ids.")
    shares = zip(posts, gathered([scored.probabilities for scored in answers]), strict=True)
    known = np.array([each[0] for each in gathered([scored.is_known for scored in answers])])
    return Scored(
        answers[0].labels,
        [post for post, _ in posts],
        np.array([truth[0] for truth in truths]),
        np.array([np.average(rows, axis=0, weights=says[post]) for post, rows in shares]),
        known=None if known.all() else known,
    )
