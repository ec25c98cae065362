"""The posts that a run is scored on, sampled if it asks for fewer."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from offenselab.data.corpus import Corpus
from offenselab.data.examples import Example, TaskData, answers_by_label
from offenselab.data.loading import load
from offenselab.data.own.labels import listed
from offenselab.data.sampling import sample
from offenselab.experiment.stage_data import TEST_SAMPLE_SEED, StageData
from offenselab.runs.learnt import Learnt
from offenselab.runs.plan import Plan
from offenselab.settings.spec import Fold
from offenselab_lite.errors import UserError


@dataclasses.dataclass(frozen=True)
class TestSet:
    __test__ = False  # Without this, pytest would take the class for a test.

    name: str
    examples: list[Example]
    checksums: Mapping[str, str]
    notes: list[str]
    task: Corpus | None = None
    # It maps the model's labels to the task's, if the two differ.
    answers: Mapping[str, str] = dataclasses.field(default_factory=dict)
    is_sample: bool = False
    holds_old_scores: bool = False  # Its targets are the scores of another service.

    @property
    def own_data(self) -> dict[str, Any] | None:
        """The settings that read these posts again, if they are the user's. run.json keeps them."""
        if not (self.task and self.task.is_own):
            return None
        labels = {"labels": list(self.task.labels.names), "answers": dict(self.answers)}
        kind = {"multi_label": True} if self.task.labels.multi_label else {}
        return self.task.own.for_test().settings | labels | kind


def load_test_set(task: Corpus, max_examples: int | None, data_dir: Path | None) -> TestSet:
    data = load(task, data_dir, test_only=True)
    return _test_set(task, data, list(data.deviations), max_examples)


def own_test_set(plan: Plan, posts: StageData, data_dir: Path | None) -> TestSet:
    """Returns the fold that the last stage held out, or else the test set of its task."""
    task, most = plan.target.task, plan.spec.max_eval_examples
    if plan.fold:
        return fold_as_test_set(task, posts.data, plan.fold, most)
    # A test set that comes from the training files is at hand. Any other has its own checksums.
    if task.is_own or any(splits.train.sets != splits.test.sets for splits in task.parts.values()):
        return load_test_set(task, most, data_dir)
    return _test_set(task, posts.data, list(posts.data.deviations), most, posts.whole.rows["test"])


def fold_as_test_set(task: Corpus, data: TaskData, fold: Fold, max_examples: int | None) -> TestSet:
    note = f"Fold {fold.number} of {fold.of} is scored in place of the test set."
    return _test_set(task, data, [note], max_examples)


def _test_set(
    task: Corpus, data: TaskData, notes: list[str], max_examples: int | None, whole: int = 0
) -> TestSet:
    """Makes the test set. `whole` is the number of test posts, if `data` has only a sample."""
    examples = list(data.test)
    if not examples:
        raise UserError(f"The test set of {data.name} is empty. Check its files.")
    whole = whole or len(examples)
    most = max_examples or whole
    if is_sample := most < whole:
        notes.append(f"Scored on a sample: {most:,} of the {whole:,} test posts.")
        examples = list(sample(examples, most, TEST_SAMPLE_SEED))
    if task.is_own:
        pairs = zip(task.labels.names, answers_by_label(examples), strict=True)
        if absent := [name for name, seen in pairs if False in seen and True not in seen]:
            notes.append(f"No test post has the label {listed(absent)}: macro-F1 leaves it out.")
    return TestSet(data.name, examples, data.checksums, notes, task, is_sample=is_sample)


def without_learnt(test: TestSet, learnt: Learnt, data_dir: Path | None) -> TestSet:
    if test.holds_old_scores:  # No model has learnt a post's old score.
        return test
    examples, left_out = learnt.left_out_of(test.examples, test.task, "test", data_dir)
    return dataclasses.replace(test, examples=examples, notes=[*test.notes, *left_out])
