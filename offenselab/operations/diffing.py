"""Scores a model and the one that is to replace it on the same labelled file."""

import dataclasses
from pathlib import Path

import numpy as np

from offenselab.data.own.description import CUSTOM, OwnData
from offenselab.data.own.labels import key, listed
from offenselab.data.own.tasks import original_labels
from offenselab.evaluation.intervals import Difference, paired_bootstrap
from offenselab.evaluation.scoring import Scored, score
from offenselab.experiment.label_matching import regroup, with_answers
from offenselab.experiment.reloading import learnt_by
from offenselab.experiment.test_sets import TestSet, load_test_set, without_learnt
from offenselab.operations.rescoring import tasks_for
from offenselab.operations.reviewing import Sheet
from offenselab.runs.trained import TrainedModel
from offenselab_lite.decisions import rule_of
from offenselab_lite.errors import UserError

CHANGES = ("broken", "changed", "fixed")


@dataclasses.dataclass(frozen=True)
class Diff:
    posts: int
    leads: dict[str, Difference]  # The new model's lead in macro-F1, and in each label's F1.
    changed: Sheet
    notes: list[str]


def diff_models(old: Path, new: Path, own: OwnData) -> Diff:
    models = [TrainedModel.at(path) for path in (old, new)]
    # Both get the same posts, so what either has learnt is left out.
    learnt = learnt_by(models[0].folder, None) | learnt_by(models[1].folder, None)
    tests = [without_learnt(_test_set(model, own), learnt, None) for model in models]
    (before, old_outcomes), (after, new_outcomes) = map(_answers, models, tests)
    before, after = _in_common_labels(before, after)
    truth, new_answers, old_answers = after.judged(before.decisions)
    leads = paired_bootstrap(truth, new_answers, old_answers)

    truth, new_answers, old_answers = (
        each & after.is_known for each in (after.truth, after.decisions, before.decisions)
    )
    gains = np.sign((old_answers != truth).sum(axis=1) - (new_answers != truth).sum(axis=1))
    given, then, now = (
        [", ".join(after.labels.marked(row)) for row in each]
        for each in (truth, old_answers, new_answers)
    )
    if old_outcomes and new_outcomes:
        then, now = (
            list(map("{} (policy: {})".format, *pair))
            for pair in ((then, old_outcomes), (now, new_outcomes))
        )
    rows = [
        [*tests[1].examples[row][:2], given[row], then[row], now[row], CHANGES[gains[row] + 1]]
        for row in np.argsort(gains, kind="stable")
        if then[row] != now[row]
    ]
    shared = [note for note in tests[0].notes if note in tests[1].notes]
    notes = shared + [
        f"{path}: {note}"
        for path, test in zip((old, new), tests, strict=True)
        for note in test.notes
        if note not in shared
    ]
    if bool(old_outcomes) != bool(new_outcomes):
        notes.append(f"Only {old if old_outcomes else new} has a policy, so it is not compared.")
    sheet = Sheet(["id", "text", "label", "old", "new", "change"], rows)
    by_name = dict(zip(["macro-F1", *after.judged_names], leads, strict=True))
    return Diff(len(truth), by_name, sheet, notes)


def _answers(model: TrainedModel, test: TestSet) -> tuple[Scored, list[str]]:
    """Returns the model's answers, and the outcomes of its policy if it has one."""
    predictor = model.load()
    scored, policy = score(predictor, test.examples, "Scoring"), rule_of(predictor).policy
    outcomes = policy.outcomes(scored.probabilities, scored.labels) if policy else []
    return regroup(scored, test), outcomes


def _test_set(model: TrainedModel, own: OwnData) -> TestSet:
    """Reads the file for one model, and ignores the flags that are meant for the other."""
    label_map = own.label_map.within([*model.labels.names, *original_labels(CUSTOM, own).names])
    harmless = own.harmless_label if model.labels.multi_label else None
    mine = dataclasses.replace(own, label_map=label_map, harmless_label=harmless)
    [task] = tasks_for(model, [CUSTOM], mine)
    return with_answers(load_test_set(task, None, None), model.labels, label_map)


def _in_common_labels(before: Scored, after: Scored) -> list[Scored]:
    """Returns both models' answers in one order of labels, without those that the file lacks."""
    known = [
        {
            key(name): place
            for place, name in enumerate(each.labels.names)
            if each.is_known[:, place].any()
        }
        for each in (before, after)
    ]
    if known[0].keys() != known[1].keys():
        raise UserError(
            f"One model answers {listed(before.labels.names)}, and the other "
            f"{listed(after.labels.names)}. Make them agree with --label_map."
        )
    return [
        each.of_labels([own[name] for name in known[1]])
        for each, own in zip((before, after), known, strict=True)
    ]
