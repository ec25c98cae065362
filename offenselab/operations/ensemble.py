"""Averages the models of several runs into one model, and scores it as a run of its own."""

import dataclasses
import functools
import operator
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from offenselab.console import log
from offenselab.data.corpora import olid
from offenselab.data.own.description import OwnData
from offenselab.data.own.labels import listed
from offenselab.data.own.tasks import has_custom
from offenselab.data.tasks import TASKS, default_tests
from offenselab.evaluation.metrics import Metrics
from offenselab.experiment import dev_choices, test_sets
from offenselab.experiment.label_matching import require_answerable, resolve_tasks
from offenselab.experiment.pipeline import carry_out, save_model
from offenselab.experiment.reloading import learnt_by, own_data_beside, require_unchanged
from offenselab.operations.pooling import Member, Pool
from offenselab.runs.folder import RunFolder
from offenselab.runs.record import About, Record, short_hash
from offenselab.runs.saved import run_folders
from offenselab.runs.trained import TrainedModel
from offenselab.settings.commands import Ensemble
from offenselab_lite.decisions import rule_of
from offenselab_lite.errors import UserError
from offenselab_lite.labels import LabelScheme
from offenselab_lite.manifests import find_folder, require_folder
from offenselab_lite.plurals import counted
from offenselab_lite.predictor import Averaged, Grouping, Predictor

_MODEL = "ensemble"


def build_ensemble(command: Ensemble) -> dict[str, Metrics]:
    """Averages the command's runs, models or folders of runs, and scores their tasks.

    The members' held-out answers give it a `dev_macro_f1`. With `dev_only`, that is all. With a
    `task`, it answers in that task's labels, and is calibrated and gets its offsets on them.
    """
    folder, task, data_dir = RunFolder(command.output_dir), command.task, command.resources.data_dir
    paths = _find_members(command.runs, folder, alone=bool(task))
    models = list(map(TrainedModel.at, paths))
    members = [_member(model, task) for model in models]
    labels = _shared_labels(members)
    about = _describe(models).model_copy(update={"task": task} if task else {})
    pool = _pool(members, required=command.dev_only or bool(task))
    usual = [name for model in models for name in default_tests(task or model.about.task)]
    names = [] if command.dev_only else command.eval_tasks or usual
    own, most = _shared_own_data(paths, has_custom(names)), command.spec.max_eval_examples
    tasks = resolve_tasks(names, own, labels, about.individuals_hateful)
    require_answerable(tasks, labels)
    tests = [test_sets.load_test_set(each, most, data_dir) for each in tasks]
    settings = {
        "task": about.task,
        "model": _MODEL,
        "members": about.members,
        "trained_models": short_hash(
            [*(each.fingerprint for each in models), *filter(None, [task])]
        ),
        "max_eval_examples": most,
        "individuals_hateful": about.individuals_hateful,
    }
    log.info("\n  ".join([f"The mean of {counted(len(paths), 'model')}:", *map(str, paths)]))

    def provide_model(work: RunFolder) -> Path:
        if not work.model.exists() or (pool and work.read_record().dev_score is None):
            mean = Averaged(tuple(member.load() for member in members))
            ensemble = _decided(mean, pool, work, refit=bool(task)) if pool else mean
            if not work.model.exists():
                learnt = functools.reduce(operator.or_, (learnt_by(p, data_dir) for p in paths))
                work.write_learnt(learnt)
                save_model(work, ensemble, about.model_copy(update={"learnt_from": learnt.corpora}))
        if pool:
            figure, posts = work.read_record().dev_score, counted(len(pool.mean.ids), "post")
            log.info(f"Macro-F1 on the {posts} that its members held out: {figure:.3f}.")
        return work.model

    record = Record(kind="ensemble", settings=settings)
    return carry_out(folder, record, provide_model, tests, command, inputs={"RUN": paths})


def _decided(ensemble: Averaged, pool: Pool, folder: RunFolder, *, refit: bool) -> Predictor:
    """Returns the ensemble with its decisions, and records how these do on the pooled answers."""
    model = dev_choices.OnDev(ensemble, pool.mean)
    if refit:
        predictor, dev = dev_choices.refitted(model, equal_tasks=pool.equal_tasks)
    else:
        predictor, dev = ensemble, dev_choices.with_rule(model, rule_of(ensemble)).dev
    folder.write_dev(dev)
    figure = dev_choices.macro_f1(dev, equal_tasks=pool.equal_tasks)
    folder.update_record(dev_macro_f1=figure, equal_tasks=pool.equal_tasks)
    return predictor


def _pool(members: Sequence[Member], required: bool) -> Pool | None:
    try:
        return Pool.of(members)
    except UserError as error:
        if required:
            raise UserError(f"The ensemble has no dev score. {error}") from error
        return None


def _member(model: TrainedModel, task: str | None) -> Member:
    """A model of OLID's full labels can answer any task whose labels follow from those."""
    trained_on = model.about.task
    if task in (None, trained_on):
        return Member(model)
    levels = {name: corpus for name, corpus in TASKS.items() if corpus.from_olid}
    is_joint = model.labels == olid.JOINT.labels
    if not (is_joint and task in levels):
        raise UserError(
            f"{model.folder} was trained on {trained_on}, so its answers cannot set the decisions "
            f"for {task}. Pass --task={trained_on}{f', or one of {listed(levels)}' * is_joint}."
        )
    counts_as = tuple(map(levels[task].from_olid.get, olid.HIERARCHY))
    return Member(model, Grouping(levels[task].labels, counts_as))


def _find_members(paths: Iterable[Path], output: RunFolder, *, alone: bool) -> list[Path]:
    found: list[Path] = []
    for path in paths:
        if find_folder(path) or not (runs := list(run_folders(path))) or runs == [path]:
            found.append(require_folder(path))
            continue
        for run in runs:
            model = find_folder(run)
            if model is None:
                log.warning(f"{run} holds no trained model, and is left out.")
            elif not _is_earlier_ensemble(model, output):
                found.append(model)
    members = {member.resolve(): member for member in found}
    if output.model.resolve() in members:
        raise UserError(f"{output.path} is one of the members. Pass another --output_dir.")
    if len(members) < (1 if alone else 2):
        raise UserError(
            f"An ensemble needs two or more trained models, and this is {len(members)}. "
            "Pass more runs."
        )
    return list(members.values())


def _is_earlier_ensemble(model: Path, output: RunFolder) -> bool:
    """Tells whether this is the command's own earlier output, which must not become a member."""
    return model.resolve() == output.model.resolve() and output.read_record().kind == "ensemble"


def _shared_labels(members: Sequence[Member]) -> LabelScheme:
    first = members[0]
    if other := next((member for member in members if member.labels != first.labels), None):
        raise UserError(
            f"{first.model.folder} answers {', '.join(first.labels.names)}, and "
            f"{other.model.folder} answers {', '.join(other.labels.names)}. Pass models that have "
            "the same labels."
        )
    return first.labels


def _shared_own_data(members: Sequence[Path], needs_files: bool) -> OwnData:
    """Returns the members' files. All must share a test file, or some may have learnt its posts."""
    found = {member: own_data_beside(member) for member in members}
    label_map = functools.reduce(operator.or_, (own.label_map for own, _ in found.values()))
    if not needs_files:
        return OwnData(label_map=label_map)
    by_content = {}
    for member, (own, checksums) in found.items():
        if files := own.for_test().files:
            content = tuple(checksums[f"{flag}/{path.name}"] for flag, path in files.items())
            by_content[content] = member
    if len(by_content) != 1:
        cause = "No member has a run.json beside it that names your files"
        if by_content:
            cause = f"{' and '.join(map(str, by_content.values()))} were tested on different files"
        raise UserError(
            f"{cause}, so the ensemble has no test set of custom. Train its members with one "
            "--test_file, or pass other --eval_tasks."
        )
    own, checksums = found[by_content.popitem()[1]]
    require_unchanged(own.for_test(), checksums)
    return dataclasses.replace(own.for_test(), label_map=label_map | own.label_map)


def _describe(models: Sequence[TrainedModel]) -> About:
    members = [model.about for model in models]

    def distinct(name: str) -> list[str]:
        values = (getattr(member, name) for member in members)
        return list(dict.fromkeys(str(value) for value in values if value is not None))

    origins = [origin for member in members for origin in member.all_origins]
    languages = dict.fromkeys(code for model in models for code in model.languages)
    spoken: dict[str, Any] = {"languages": list(languages)}
    if len(main := set(filter(None, (model.manifest.get("language") for model in models)))) == 1:
        spoken["language"] = main.pop()
    return About(
        model=_MODEL,
        members=[member.model for member in members],
        task="+".join(dict.fromkeys(part for task in distinct("task") for part in task.split("+"))),
        tasks=list(dict.fromkeys(task for member in members for task in member.tasks)),
        trained_on=" & ".join(distinct("trained_on")),
        method="",
        sampled=any(member.sampled for member in members),
        recipe="+".join(distinct("recipe")),
        changes={
            name: value
            for name, value in origins[0].changes.items()
            if all((name, value) in origin.changes.items() for origin in origins)
        },
        origins=origins,
        preprocessing="+".join(distinct("preprocessing")) or None,
        seed="+".join(distinct("seed")) or None,
        individuals_hateful=any(member.individuals_hateful for member in members),
        notes=list(dict.fromkeys(note for member in members for note in member.notes)),
        **spoken,
    )
