"""Reads the posts of a finished run again, as its record describes them."""

import dataclasses
import itertools
from collections.abc import Iterable, Mapping
from pathlib import Path

from offenselab.console import log
from offenselab.data import SPLITS, TASKS, Corpus, Example, LabelScheme, TaskData, load
from offenselab.data.corpus import has_moderation_labels
from offenselab.data.moderation import learnt_corpora
from offenselab.data.own.description import NO_OWN_DATA, OwnData
from offenselab.data.own.labelled_file import read_labelled_file
from offenselab.data.own.old_scores import OLD_SCORES, read_old_scores
from offenselab.data.own.tasks import has_custom, resolve_task
from offenselab.data.posts import wording_hashes
from offenselab.experiment import held_out, stage_data, test_sets
from offenselab.experiment.learnt import Learnt
from offenselab.experiment.test_sets import TestSet
from offenselab.runs.folder import RunFolder
from offenselab.runs.migration import about_of, recorded_own_data
from offenselab.runs.record import Record, ScoredSet
from offenselab.runs.signature import posts_mark
from offenselab.settings.files import FileOptions
from offenselab_lite import manifests
from offenselab_lite.errors import UserError
from offenselab_lite.files import sha256


def reload_dev(folder: RunFolder, data_dir: Path | None) -> list[Example]:
    """Returns the dev posts of a run that its model has not learnt."""
    task, data = reload_splits(folder, data_dir)
    if not (dev := list(data.dev)):
        raise UserError(f"{folder.path} held out none.")
    is_learnt = learnt_by(folder.model, data_dir).among(dev, task, data_dir)
    return list(itertools.compress(dev, ~is_learnt))


def reload_splits(folder: RunFolder, data_dir: Path | None) -> tuple[Corpus, TaskData]:
    """Returns the posts of a run's last stage. An ensemble has all the posts of its task."""
    record = folder.read_record()
    settings = record.settings
    if not record.has_training_posts:
        return _reload_task(record, settings["task"], data_dir)
    task, data = _reload_task(record, settings["task"], data_dir, _moderation_labels(folder))
    if record.lineage.get("labels") not in (None, ", ".join(task.labels.names)):
        raise UserError(f"{folder.path} is a stage on the way to another run. Pass that run.")
    trained_on, dev_size = _trained_on(folder, record), settings.get("max_dev_examples")
    data, *_ = stage_data.select(task, data, record.spec, trained_on, dev_size)
    if not record.spec.source_task:  # Otherwise they are taken out of the sources.
        data, _ = stage_data.without_held_out(task, data, trained_on, _held_out(record), data_dir)
    return task, data


def _trained_on(folder: RunFolder, record: Record) -> tuple[str, ...]:
    """Returns the names of the splits that the run's last stage was trained on."""
    if not record.has_training_posts:
        raise UserError(f"{folder.path} trained no model. Pass a run that run_classifier trained.")
    return ("train", "dev") if record.spec.overrides["train_on_dev"] else ("train",)


def _held_out(record: Record) -> tuple[Corpus, ...]:
    names = record.spec.overrides.get("held_out_tasks")
    return held_out.named(names, OwnData.from_settings(record.settings))


def reload_posts(folder: RunFolder, data_dir: Path | None) -> tuple[TaskData, list[TestSet]]:
    """Returns the posts of the run's last stage, without any replayed ones, and its test sets.

    Dev is without the posts that the model has learnt.
    """
    record = folder.read_record()
    task, data = reload_splits(folder, data_dir)
    fold, most = record.spec.fold, record.spec.max_eval_examples
    tests = [
        test_sets.fold_as_test_set(task, data, fold, most)
        if fold and name == task.name
        else _reload_test(record, name, most, data_dir, _moderation_labels(folder))
        for name in record.tests
    ]
    learnt = learnt_by(folder.model, data_dir) if folder.model.exists() else Learnt()
    dev, left_out = learnt.left_out_of(list(data.dev), task, "dev", data_dir)
    for note in left_out:
        log.info(note)
    return dataclasses.replace(data, dev=dev), tests


def learnt_by(model_dir: Path, data_dir: Path | None) -> Learnt:
    """Returns the posts that a model has learnt, as far as its run or its manifest tells."""
    folder = RunFolder.around(model_dir)
    if folder and (kept := Learnt.kept_in(folder)):
        return kept
    with manifests.opened(model_dir) as manifest:
        tasks = about_of(manifest).tasks
        named = Learnt(corpora=learnt_corpora.named_in(manifest | {"tasks": tasks}))
    try:
        if not folder:
            raise UserError("Its run knows them: pass that in its place.")
        return _learnt_by_stages(folder, named, data_dir)
    except UserError as error:
        if has_custom(tasks):
            log.warning(f"{model_dir} has no record of which of your posts it learnt. {error}")
        return named


def _learnt_by_stages(folder: RunFolder, named: Learnt, data_dir: Path | None) -> Learnt:
    """Reads the posts of a run that kept no hashes. Its sources count whole, even if sampled."""
    record = folder.read_record()
    spec, learnt = record.spec, named
    start = Path(spec.overrides.get("init_checkpoint", ""))
    if start.is_absolute() and (model := manifests.find_folder(start)):
        now = manifests.fingerprint(model)
        if record.lineage.get("starting model", now) == now:
            learnt |= learnt_by(model, data_dir).inherited()
    if _is_mixture(record.settings["task"]):
        return learnt
    trained_on = _trained_on(folder, record)
    target, last = reload_splits(folder, data_dir)
    changes = record.about.changes if record.about else {}
    took_dev = changes.get("train_on_dev", spec.recipe != "tuned")
    unseen = _held_out(record)
    for name in spec.source_task:
        if _is_mixture(name):
            spared = held_out.posts((*unseen, target), data_dir)
            learnt = dataclasses.replace(learnt, spared=wording_hashes(p.text for p in spared))
            continue
        task, data = _reload_task(record, name, data_dir)
        splits = SPLITS if task.whole_as_source else SPLITS[: 1 + took_dev]
        others = unseen + held_out.implied(task, target)
        data, _ = stage_data.without_held_out(task, data, splits, others, data_dir)
        learnt = learnt.after(task, splits, data.posts_in(splits))
    return learnt.after(target, trained_on, last.posts_in(trained_on))


def _is_mixture(name: str) -> bool:
    """A mixture is not read again, since the manifest tells which corpora it had at the time."""
    return name in TASKS and TASKS[name].is_mixture


def reload_scored(record: Record, test: str, data_dir: Path | None) -> Iterable[Example]:
    """Returns posts that include all those scored as `test`. Only a fold needs training files."""
    if record.spec.fold and record.about and test == record.about.task:
        _, data = _reload_task(record, test, data_dir)
        return itertools.chain(data.train, data.dev)
    if record.kind == "match":
        return _reload_old_scores(record)
    return _reload_test(record, test, None, data_dir).examples


def _reload_old_scores(record: Record) -> list[Example]:
    settings, path = record.settings, Path(record.settings["scores_file"])
    options = FileOptions(**{name: settings.get(name) for name in FileOptions.declared()})
    old = read_old_scores(path, settings["score_column"], options, tuple(settings["labels"]))
    if posts_mark(OLD_SCORES, old.held_out) != record.tests[OLD_SCORES].mark:
        raise UserError(f"{path} has changed since it was matched.")
    return old.held_out


def own_data_beside(model_dir: Path) -> tuple[OwnData, dict[str, str]]:
    """Returns the files and label map of the run that holds a model, and the files' checksums."""
    if not (folder := RunFolder.around(model_dir)):
        return NO_OWN_DATA, {}
    record = folder.read_record()
    records = [(record.settings, record.checksums)]
    records += [(test.own_data, test.checksums) for test in record.tests.values() if test.own_data]
    own, checksums = NO_OWN_DATA, {}
    for settings, sums in records:
        found = recorded_own_data(record, settings)
        label_map = found.label_map | own.label_map
        if found.files and not own.files:
            own, checksums = found, sums
        own = dataclasses.replace(own, label_map=label_map, harmless_label=None)
    return own, checksums


def require_unchanged(own: OwnData, checksums: Mapping[str, str]) -> None:
    """Refuses an edited file, which would split another way and put training posts in the test."""
    for flag, path in own.files.items():
        if not path.is_file():
            raise UserError(f"{path}, the --{flag} of the run, is gone. Put it back.")
        if checksums.get(f"{flag}/{path.name}") not in (None, sha256(path)):
            raise UserError(
                f"{path}, the --{flag} of the run, has changed since. Put the earlier version back."
            )
        try:
            read_labelled_file(path, own.options_for(flag))
        except UserError as error:  # The file is unchanged, so only our reading can be at fault.
            raise UserError(
                f"The run's posts cannot be rebuilt, since an earlier offenselab read {path} in "
                "another way. Its model still scores posts, and any other --test_file. For more, "
                f"mend the file and train again. {error}"
            ) from error


def _moderation_labels(folder: RunFolder) -> LabelScheme | None:
    """Returns the model's labels if they are moderation labels. It may have only those of abuse."""
    labels = manifests.read_labels(folder.model) if folder.model.exists() else None
    return labels if labels and has_moderation_labels(labels) else None


def _reload_task(
    record: Record, name: str, data_dir: Path | None, like: LabelScheme | None = None
) -> tuple[Corpus, TaskData]:
    own = recorded_own_data(record, record.settings)
    if has_custom([name]):
        require_unchanged(own, record.checksums)
    task = resolve_task(name, own, like=like, individuals_hateful=record.spec.individuals_hateful)
    data = load(task, data_dir)
    _require_same(task.name, record.checksums, data.checksums)
    return task, data


def _reload_test(
    record: Record,
    name: str,
    max_examples: int | None,
    data_dir: Path | None,
    like: LabelScheme | None = None,
) -> TestSet:
    facts = record.tests.get(name, ScoredSet())
    own = NO_OWN_DATA
    if recorded := facts.own_data:
        own = recorded_own_data(record, recorded)
        like = LabelScheme(
            tuple(recorded["labels"]),
            recorded["harmless_label"] or None,
            recorded.get("multi_label", False),
        )
        require_unchanged(own, facts.checksums)
    task = resolve_task(name, own, like=like, individuals_hateful=record.spec.individuals_hateful)
    test = test_sets.load_test_set(task, max_examples, data_dir)
    _require_same(name, facts.checksums, test.checksums)
    return test


def _require_same(task: str, then: Mapping[str, str], now: Mapping[str, str]) -> None:
    """Refuses another copy of the data, in which the same id may be another post."""
    if any(then.get(name, checksum) != checksum for name, checksum in now.items()):
        raise UserError(
            f"The files of {task} are not those that the run was scored on. "
            "Pass the run's --data_dir."
        )
