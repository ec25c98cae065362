"""Averages the models of several runs into one model, and scores it as a run of its own."""

import dataclasses
import functools
import operator
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from offenselab.console import log
from offenselab.data import TASKS, LabelScheme
from offenselab.data.corpora import olid
from offenselab.data.own.description import OwnData
from offenselab.data.own.labels import listed
from offenselab.data.own.tasks import has_custom
from offenselab.data.tasks import default_tests
from offenselab.evaluation.metrics import Metrics
from offenselab.experiment import dev_choices, test_sets
from offenselab.experiment.input_protection import protect_inputs
from offenselab.experiment.label_matching import find_test_tasks
from offenselab.experiment.pipeline import carry_out, save_model
from offenselab.experiment.reloading import learnt_by, own_data_beside, require_unchanged
from offenselab.models import loading
from offenselab.operations.pooling import Member, Pool
from offenselab.runs.contents import written_files
from offenselab.runs.folder import RunFolder
from offenselab.runs.migration import about_of
from offenselab.runs.record import About, Record, short_hash
from offenselab.runs.saved import run_folders
from offenselab_lite.decisions import rule_of
from offenselab_lite.errors import UserError
from offenselab_lite.manifests import (
    find_folder,
    fingerprint,
    labels_of,
    languages_of,
    opened,
    require_folder,
)
from offenselab_lite.plurals import counted
from offenselab_lite.predictor import Averaged, Grouped, Grouping, Predictor

_MODEL = "ensemble"


def build_ensemble(
    paths: Iterable[Path],
    output_dir: Path,
    eval_tasks: Sequence[str] | None = None,
    *,
    data_dir: Path | None = None,
    max_eval_examples: int | None = None,
    overwrite: bool = False,
    dev_only: bool = False,
    task: str | None = None,
) -> dict[str, Metrics]:
    """Averages the runs, models or folders of runs in `paths`, and scores their tasks.

    The members' held-out answers give it a `dev_macro_f1`. With `dev_only`, that is all. With a
    `task`, it answers in that task's labels, and is calibrated and gets its offsets on them.
    """
    folder = RunFolder(output_dir)
    members = _find_members(paths, folder, alone=bool(task))
    protect_inputs({"RUN": list(members)}, written_files(folder.path))
    manifests = [_read_manifest(member) for member in members]
    voters = [_member(*each, task) for each in zip(members, manifests, strict=True)]
    labels = _shared_labels(voters)
    about = _describe(manifests).model_copy(update={"task": task} if task else {})
    individuals_hateful = about.individuals_hateful
    pool = _pool(voters, required=dev_only or bool(task))
    usual = [name for each in manifests for name in default_tests(task or about_of(each).task)]
    names = [] if dev_only else eval_tasks or usual
    tasks = find_test_tasks(
        names,
        labels,
        individuals_hateful=individuals_hateful,
        own=_shared_own_data(members, has_custom(names)),
    )
    tests = [test_sets.load_test_set(each, max_eval_examples, data_dir) for each in tasks]
    settings = {
        "task": about.task,
        "model": _MODEL,
        "members": about.members,
        "trained_models": short_hash([*map(fingerprint, members), *filter(None, [task])]),
        "max_eval_examples": max_eval_examples,
        "individuals_hateful": individuals_hateful,
    }
    log.info("\n  ".join([f"The mean of {counted(len(members), 'model')}:", *map(str, members)]))

    def provide_model(work: RunFolder) -> Path:
        if not work.model.exists() or (pool and work.read_record().dev_score is None):
            mean = _averaged(voters)
            ensemble = _decided(mean, pool, work, refit=bool(task)) if pool else mean
            if not work.model.exists():
                learnt = functools.reduce(operator.or_, (learnt_by(m, data_dir) for m in members))
                learnt.keep_in(work)
                save_model(work, ensemble, about.model_copy(update=learnt.manifest_entry))
        if pool:
            figure, posts = work.read_record().dev_score, counted(len(pool.mean.ids), "post")
            log.info(f"Macro-F1 on the {posts} that its members held out: {figure:.3f}.")
        return work.model

    record = Record(kind="ensemble", settings=settings)
    results = carry_out(folder, record, provide_model, tests, data_dir, overwrite=overwrite)
    if not dev_only:
        log.info(f"\nThe ensemble is in {folder.model}, and its report.html is beside it.")
    return results


def _averaged(members: Sequence[Member]) -> Averaged:
    def load(member: Member) -> Predictor:
        predictor, _ = loading.load(member.model)
        return Grouped(predictor, member.grouping) if member.grouping else predictor

    return Averaged(tuple(map(load, members)))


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


def _member(model: Path, manifest: dict[str, Any], task: str | None) -> Member:
    """A model of OLID's full labels can answer any task whose labels follow from those."""
    trained_on = about_of(manifest).task
    if task in (None, trained_on):
        return Member(model)
    levels = {name: corpus for name, corpus in TASKS.items() if corpus.from_olid}
    is_joint = labels_of(manifest) == olid.JOINT.labels
    if not (is_joint and task in levels):
        raise UserError(
            f"{model} was trained on {trained_on}, so its answers cannot set the decisions for "
            f"{task}. Pass --task={trained_on}{f', or one of {listed(levels)}' * is_joint}."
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
    return model.resolve() == output.model.resolve() and _read_manifest(model)["model"] == _MODEL


def _read_manifest(model: Path) -> dict[str, Any]:
    with opened(model) as manifest:
        return manifest


def _shared_labels(members: Sequence[Member]) -> LabelScheme:
    schemes = [member.labels for member in members]
    for member, scheme in zip(members, schemes, strict=True):
        if scheme != schemes[0]:
            raise UserError(
                f"{members[0].model} answers {', '.join(schemes[0].names)}, and {member.model} "
                f"answers {', '.join(scheme.names)}. Pass models that have the same labels."
            )
    return schemes[0]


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


def _describe(manifests: Sequence[dict[str, Any]]) -> About:
    members = list(map(about_of, manifests))

    def distinct(name: str) -> list[str]:
        values = (getattr(member, name) for member in members)
        return list(dict.fromkeys(str(value) for value in values if value is not None))

    origins = [origin for member in members for origin in member.all_origins]
    spoken: dict[str, Any] = {
        "languages": list(dict.fromkeys(code for each in manifests for code in languages_of(each)))
    }
    if len(languages := {each["language"] for each in manifests if each.get("language")}) == 1:
        spoken["language"] = languages.pop()
    return About(
        model=_MODEL,
        members=[member.model for member in members],
        task="+".join(dict.fromkeys(part for task in distinct("task") for part in task.split("+"))),
        tasks=list(dict.fromkeys(task for member in members for task in member.tasks)),
        trained_on=" & ".join(distinct("trained_on")),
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
