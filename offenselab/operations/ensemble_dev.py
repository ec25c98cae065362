"""An ensemble's answers on dev, from those that its members' runs kept. No post is scored again."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from offenselab.data import LabelScheme
from offenselab.evaluation.scoring import Scored
from offenselab.experiment import dev_choices
from offenselab.runs.contents import DEV_FILE
from offenselab.runs.folder import RunFolder
from offenselab_lite.decisions import rule_of
from offenselab_lite.errors import UserError
from offenselab_lite.predictor import Averaged


@dataclasses.dataclass(frozen=True)
class SharedDev:
    mean: Scored
    equal_tasks: bool  # Whether its score is the mean over a merge's tasks, as its members' are.

    @classmethod
    def of(cls, members: Sequence[Path], labels: LabelScheme) -> "SharedDev":
        """Refuses members that were not all scored on the same dev posts."""
        runs = [_run_with_dev(member) for member in members]
        first, *others = answers = [run.read_dev(labels) for run in runs]
        for member, other in zip(members[1:], others, strict=True):
            if other.ids != first.ids or not np.array_equal(other.truth, first.truth):
                raise UserError(f"{members[0]} and {member} have different dev posts.")
        mean = first.with_probabilities(np.mean([each.probabilities for each in answers], axis=0))
        return cls(mean, all(has_equal_tasks(run.read_run()) for run in runs))

    def record(self, ensemble: Averaged, folder: RunFolder) -> None:
        decided = rule_of(ensemble).decide(self.mean.probabilities, self.mean.labels)
        dev = dataclasses.replace(self.mean, decided=decided)
        folder.write_dev(dev)
        figure = dev_choices.macro_f1(dev, equal_tasks=self.equal_tasks)
        folder.update_run(dev_macro_f1=figure, equal_tasks=self.equal_tasks)


def has_equal_tasks(run: Mapping[str, Any]) -> bool:
    """Whether the dev score in this run.json is a mean over tasks."""
    return bool(run["settings"].get("equal_tasks") or run.get("equal_tasks"))


def _run_with_dev(model: Path) -> RunFolder:
    run = RunFolder.around(model)
    if not run or not (run.path / DEV_FILE).is_file():
        raise UserError(f"{model} has no {DEV_FILE} beside it, as a run by --recipe=tuned has.")
    return run
