"""Reads the posts of a finished run again, as its record describes them."""

import dataclasses
import functools
import itertools
from collections.abc import Iterable, Mapping
from pathlib import Path

from offenselab.console import log
from offenselab.data import held_out
from offenselab.data.corpus import Corpus, has_moderation_labels
from offenselab.data.examples import Example, TaskData
from offenselab.data.loading import load
from offenselab.data.own.description import NO_OWN_DATA, OwnData
from offenselab.data.own.old_scores import OLD_SCORES, read_old_scores
from offenselab.data.own.tasks import has_custom, resolve_task
from offenselab.experiment import stage_data, test_sets
from offenselab.experiment.test_sets import TestSet
from offenselab.runs import migration
from offenselab.runs.folder import RunFolder
from offenselab.runs.learnt import Learnt
from offenselab.runs.record import ScoredSet
from offenselab.runs.saved import SavedRun
from offenselab.runs.signature import posts_mark
from offenselab.runs.trained import TrainedModel
from offenselab_lite import manifests
from offenselab_lite.errors import UserError
from offenselab_lite.files import sha256
from offenselab_lite.labels import LabelScheme

_OTHER_FILES = (
    "The files of {} are not those that the run was scored on. Pass the run's --data_dir."
)


class RunPosts:
    """The posts of one run. Files that have changed since the run read them are refused."""

    def __init__(self, folder: RunFolder, data_dir: Path | None = None) -> None:
        self.folder, self.data_dir = folder, data_dir
        self.record = folder.read_record()
        self.spec = self.record.spec

    @functools.cached_property
    def last_stage(self) -> tuple[Corpus, TaskData]:
        """The task and its posts, without replayed ones. An ensemble has all of its task's."""
        record, name = self.record, str(self.spec.task)
        if not record.has_training_posts:
            return self.task(name)
        task, data = self.task(name, self._moderation_labels())
        if record.lineage.get("labels") not in (None, ", ".join(task.labels.names)):
            raise UserError(
                f"{self.folder.path} is a stage on the way to another run. Pass that run."
            )
        splits, dev_size = record.training_splits, record.settings.get("max_dev_examples")
        data, *_ = stage_data.select(task, data, self.spec, splits, dev_size)
        if not self.spec.source_task:  # Otherwise they are taken out of the sources.
            data, _ = held_out.take_out(
                held_out.named(self.spec), task, data, splits, self.data_dir
            )
        return task, data

    def unlearnt_dev(self) -> list[Example]:
        """Returns the dev posts that the run's model has not learnt, which may be none."""
        task, data = self.last_stage
        if not (dev := list(data.dev)):
            raise UserError(f"{self.folder.path} held out none.")
        is_learnt = learnt_by(self.folder.model, self.data_dir).among(dev, task, self.data_dir)
        return list(itertools.compress(dev, ~is_learnt))

    def test_sets(self) -> list[TestSet]:
        task, data = self.last_stage
        fold, most = self.spec.fold, self.spec.max_eval_examples
        return [
            test_sets.fold_as_test_set(task, data, fold, most)
            if fold and name == task.name
            else self._test_set(name, most, self._moderation_labels())
            for name in self.record.tests
        ]

    def scored_texts(self, test: str) -> dict[str, str]:
        """Returns only the posts that were scored, since a fold may come from millions of rows."""
        saved = SavedRun.read(self.folder.path)
        wanted = set(saved.predictions(test).ids)
        posts: Iterable[Example]
        if self.spec.fold and test == saved.about.task:
            posts = self.task(test)[1].posts_in(("train", "dev"))
        elif self.record.kind == "match":
            posts = self._old_scores()
        else:
            posts = self._test_set(test).examples
        texts = {post.id: post.text for post in posts if post.id in wanted}
        if len(texts) < len(wanted):
            raise UserError(_OTHER_FILES.format(test))
        return texts

    def task(self, name: str, like: LabelScheme | None = None) -> tuple[Corpus, TaskData]:
        """Reads all posts of a task as the run read them, in the labels `like` if those fit."""
        own = migration.recorded_own_data(self.record, self.record.settings)
        if has_custom([name]):
            require_unchanged(own, self.record.checksums)
        task = resolve_task(name, own, like=like, individuals_hateful=self.spec.individuals_hateful)
        data = load(task, self.data_dir)
        _require_same(task.name, self.record.checksums, data.checksums)
        return task, data

    def _test_set(
        self, name: str, max_examples: int | None = None, like: LabelScheme | None = None
    ) -> TestSet:
        facts, own = self.record.tests.get(name, ScoredSet()), NO_OWN_DATA
        if recorded := facts.own_data:
            own = migration.recorded_own_data(self.record, recorded)
            like = LabelScheme(
                tuple(recorded["labels"]),
                recorded["harmless_label"] or None,
                recorded.get("multi_label", False),
            )
            require_unchanged(own, facts.checksums)
        task = resolve_task(name, own, like=like, individuals_hateful=self.spec.individuals_hateful)
        test = test_sets.load_test_set(task, max_examples, self.data_dir)
        _require_same(name, facts.checksums, test.checksums)
        return test

    def _old_scores(self) -> list[Example]:
        settings, options = self.record.settings, self.spec.file_options
        path, labels = Path(settings["scores_file"]), tuple(settings["labels"])
        old = read_old_scores(path, settings["score_column"], options, labels)
        if posts_mark(OLD_SCORES, old.held_out) != self.record.tests[OLD_SCORES].mark:
            raise UserError(f"{path} has changed since it was matched.")
        return old.held_out

    def _moderation_labels(self) -> LabelScheme | None:
        """Returns the model's labels if they are moderation labels, or only those of abuse."""
        labels = manifests.read_labels(self.folder.model) if self.folder.model.exists() else None
        return labels if labels and has_moderation_labels(labels) else None


def learnt_by(model_dir: Path, data_dir: Path | None) -> Learnt:
    """Returns the posts that a model has learnt, as far as its run or its manifest tells."""
    folder = RunFolder.around(model_dir)
    if folder and (kept := folder.read_learnt()):
        return kept
    about = TrainedModel.at(model_dir).about
    named = Learnt(corpora=about.learnt_from)
    try:
        if not folder:
            raise UserError("Pass the folder of its run instead, which has that record.")
        return migration.recovered_learnt(RunPosts(folder, data_dir), named, learnt_by)
    except UserError as error:
        if has_custom(about.tasks):
            log.warning(f"{model_dir} has no record of which of your posts it learnt. {error}")
        return named


def own_data_beside(model_dir: Path) -> tuple[OwnData, dict[str, str]]:
    """Returns the files and label map of the run that holds a model, and the files' checksums."""
    if not (folder := RunFolder.around(model_dir)):
        return NO_OWN_DATA, {}
    record = folder.read_record()
    records = [(record.settings, record.checksums)]
    records += [(test.own_data, test.checksums) for test in record.tests.values() if test.own_data]
    own, checksums = NO_OWN_DATA, {}
    for settings, sums in records:
        found = migration.recorded_own_data(record, settings)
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
    migration.require_readable(own)


def _require_same(task: str, then: Mapping[str, str], now: Mapping[str, str]) -> None:
    """Refuses another copy of the data, in which the same id may be another post."""
    if any(then.get(name, checksum) != checksum for name, checksum in now.items()):
        raise UserError(_OTHER_FILES.format(task))
