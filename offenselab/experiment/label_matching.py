"""Scores a model on posts whose labels are coarser than its own, or have other names."""

import dataclasses
from collections.abc import Iterable, Mapping

import numpy as np

from offenselab.data.corpora import olid
from offenselab.data.corpus import Corpus
from offenselab.data.own.description import OwnData
from offenselab.data.own.labels import LabelMap, escaped, find, listed
from offenselab.data.own.tasks import how_to_map, resolve_task
from offenselab.evaluation.scoring import Scored
from offenselab.experiment.test_sets import TestSet
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme


def _unanswerable(task: Corpus, model: LabelScheme) -> UserError:
    cure = "Take it out of --eval_tasks."
    if model == olid.JOINT.labels and task.from_olid:
        cure = "To make one that can, pass its run and that task to `offenselab ensemble`."
    elif not (task.labels.multi_label or model.multi_label):
        is_mapped = bool(task.own.label_map)
        cure = how_to_map(task.labels, model, either_way=not is_mapped)
    return UserError(
        f"A model that answers {listed(model.names)} cannot be scored on {task.name}, "
        f"whose labels are {listed(task.labels.names)}. {cure}"
    )


def with_answers(test: TestSet, model: LabelScheme, label_map: LabelMap) -> TestSet:
    """Says which of the test set's labels each of the model's counts as."""
    task = test.task
    if task is None or model.names == task.labels.names:
        return test
    if task.labels.multi_label:
        raise _unanswerable(task, model)
    found = {name: find(label_map(name), task.labels.names) for name in model.names}
    answers = {name: label for name, label in found.items() if label}
    note = f"The model's answers are mapped: {LabelMap(tuple(answers.items()))}."
    if model.multi_label:
        _require_answers(task, model, answers)
        note += f" A post that gets none of those is {task.labels.harmless}."
    return dataclasses.replace(test, answers=answers, notes=[*test.notes, note])


def regroup(scored: Scored, test: TestSet) -> Scored:
    """Renames the model's answers. It first decides among its own labels, as it will in use."""
    if not (test.answers and test.task):
        return scored
    answers, labels = test.answers, test.task.labels
    # [model's labels, labels]
    counts_as = np.array([[answers.get(a) == b for b in labels.names] for a in scored.labels.names])
    decided = scored.decisions @ counts_as
    if not scored.labels.multi_label:
        return Scored(labels, scored.ids, scored.truth, scored.probabilities @ counts_as, decided)

    shares = (scored.probabilities[:, :, None] * counts_as).max(axis=1)
    harmless = labels.names.index(labels.harmless or "")
    shares[:, harmless] = 1 - shares.max(axis=1)
    chosen = np.where(decided.any(axis=1), (shares * decided).argmax(axis=1), harmless)
    shares /= shares.sum(axis=1, keepdims=True)
    return Scored(
        labels, scored.ids, scored.truth, shares, np.eye(len(labels.names), dtype=bool)[chosen]
    )


def _require_answers(task: Corpus, model: LabelScheme, answers: Mapping[str, str]) -> None:
    names, harmless = task.labels.names, task.labels.harmless
    if harmless is None:
        raise UserError(
            f"This model may give a post no label at all. With --harmless_label, say which of "
            f"{listed(names)} that is."
        )
    if lacking := [name for name in names if name not in (harmless, *answers.values())]:
        raise UserError(
            f"None of the model's labels ({listed(model.names)}) counts as {listed(lacking)} of "
            f"{task.name}. Name those that do, as in "
            f"--label_map={model.names[0]}={escaped(lacking[0])}."
        )


def resolve_tasks(
    names: Iterable[str], own: OwnData, like: LabelScheme, individuals_hateful: bool
) -> list[Corpus]:
    """Returns each task once, in the labels `like` wherever its own fit those."""
    tasks = (
        resolve_task(n, own, like=like, individuals_hateful=individuals_hateful) for n in names
    )
    return list({task.name: task for task in tasks}.values())


def require_answerable(tasks: Iterable[Corpus], labels: LabelScheme) -> None:
    """Refuses a task that a model with these labels cannot answer."""
    for task in tasks:
        if task.labels.names != labels.names:
            raise _unanswerable(task, labels)
