"""Trains and saves one stage. A source stage is a run of its own, which later runs reuse."""

import dataclasses
import functools
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from offenselab.console import duration, log
from offenselab.data.moderation.written import LANGUAGES
from offenselab.data.own.description import CUSTOM
from offenselab.experiment import briefing, dev_choices, keeping, stage_data
from offenselab.experiment.pipeline import save_model
from offenselab.experiment.stage_data import StageData
from offenselab.experiment.test_sets import TestSet
from offenselab.runs import migration
from offenselab.runs.folder import RunFolder
from offenselab.runs.plan import Plan
from offenselab.runs.record import About, Record, StageFacts, short_hash
from offenselab.runs.trained import TrainedModel
from offenselab.settings.request import Resources
from offenselab.training.job import CHECKPOINT_FILE, EarlierStage, Job, Trained, for_raw_text
from offenselab_lite import manifests
from offenselab_lite.bases import WithBase
from offenselab_lite.errors import UserError
from offenselab_lite.files import remove
from offenselab_lite.languages import languages_learnt


@dataclasses.dataclass(frozen=True)
class StageRun:
    plan: Plan  # It ends with this stage.
    posts: StageData
    earlier: tuple["StageRun", ...]
    folder: RunFolder
    resources: Resources

    @property
    def record(self) -> Record:
        """The record that the stage's run starts with."""
        stage, taken_out = self.plan.target, self.posts.taken_out
        models = {"starting model": self.plan.starting_model, "teacher model": self.plan.teacher}
        return Record(
            kind="training",
            settings=self.plan.settings,
            checksums=dict(self.posts.data.checksums),
            lineage={
                "labels": ", ".join(stage.labels.names),
                "training rows": self.posts.whole.rows["train"],
                "--warmup_step given": stage.warmup_is_given,
                **{role: manifests.fingerprint(path) for role, path in models.items() if path},
                **({"posts taken out": short_hash(taken_out)} if taken_out else {}),
                "source stage": self.earlier[-1].identity_hash if self.earlier else None,
            },
        )

    @property
    def identity_hash(self) -> str:
        """Tells this stage from every other, in the name of its folder."""
        record = self.record
        settings = migration.for_naming(record.settings, self.plan.target.changes)
        return short_hash(record.identity | {"settings": settings})

    def answerable(self, tests: Sequence[TestSet]) -> list[TestSet]:
        """Returns the test sets that have this stage's labels."""
        return [test for test in tests if test.task and test.task.labels == self.plan.target.labels]

    def provide_model(self, tests: Sequence[TestSet], work: RunFolder) -> Path:
        """Trains the stage in the folder `work`, unless that is done, and returns its model."""
        briefing.show_plan(self.plan, work.path)
        briefing.show_data(self.plan.target, self.posts)
        for task in filter(None, (test.task for test in tests)):
            if task.name == CUSTOM and not self.plan.own_files and not self.plan.target.is_source:
                briefing.show_own_files(task, test_only=True)
        if not (work.model.exists() and work.read_learnt()):
            work.write_learnt(self.posts.learnt)
        if not work.model.exists():
            test_posts = sum(len(test.examples) for test in self.answerable(tests))
            dataclasses.replace(self, folder=work)._train_and_save(test_posts)
            return work.model
        try:
            manifests.read_labels(work.model)  # It checks the model's files.
        except UserError as error:
            raise UserError(f"{error} Or pass --overwrite, to train it again.") from error
        log.info("This model is already trained.")
        return work.model

    def fit(self, test_posts: int = 0) -> Trained:
        """Takes the steps of training. Every worker calls this."""
        # The trainers are imported late, since the neural one starts TensorFlow.
        if self.plan.model.is_network:
            from offenselab.training import neural

            return neural.train(self._job(test_posts))
        from offenselab.training import linear

        return linear.train(self._job(test_posts))

    def _job(self, test_posts: int = 0) -> Job:
        """Returns the trainer's job. The number of `test_posts` enters its estimate of the time."""
        stage, resources = self.plan.target, self.resources
        if stage.is_source:  # A records folder of the user's is for the target task alone.
            resources = dataclasses.replace(resources, records_dir=None)
        return Job(
            self.plan.model,
            keeping.recipe_for(self.plan),
            self.posts.data,
            self.posts.summary,
            self.plan.seed,
            self.folder.path,
            resources,
            stage_data.full_steps(stage, self.posts.whole),
            functools.partial(
                briefing.show_estimate,
                dev_posts=self.posts.summary.rows["dev"],
                test_posts=test_posts,
            ),
            tuple(
                EarlierStage(
                    run.folder.model, run.posts.trained_on, run.plan.target.recipe.preprocessing
                )
                for run in self.earlier
            ),
            keeps_head=self.plan.adaptation == "labels",
            notes=tuple(self.posts.notes),
            judge=functools.partial(dev_choices.score_in_training, stage.recipe),
        )

    def _train_and_save(self, test_posts: int) -> None:
        """Trains, calibrates and saves. Only worker 0 calls this."""
        recipe, started = self.plan.target.recipe, time.monotonic()
        if base := keeping.base_for(self.plan):
            names = ", ".join(base.predictor.labels.names)
            log.info(f"The upper layers are tuned on a copy, so the model also keeps {names}.")
        trained = self.fit(test_posts)
        facts: dict[str, Any] = {"seconds": time.monotonic() - started} | trained.facts
        log.info(f"Trained in {duration(facts['seconds'])}.")
        network = WithBase(trained.predictor, base) if base else trained.predictor
        predictor = for_raw_text(network, recipe)
        if recipe.scores_dev:
            predictor, dev = dev_choices.finish(predictor, self._job())
            dev = dataclasses.replace(dev, untaught=self.posts.untaught)
            facts["dev_macro_f1"] = figure = dev_choices.macro_f1(
                dev, equal_tasks=recipe.equal_tasks
            )
            tuned = " that it was tuned on" * bool(recipe.dev_uses)
            mean = ", as the mean over its tasks" * recipe.equal_tasks
            log.info(f"Macro-F1 on the dev set{tuned}{mean}: {figure:.3f}.")
            self.folder.write_dev(dev)

        own = StageFacts(task=self.posts.data.name, **vars(self.posts.summary), **facts)
        save_model(self.folder, predictor, self._about(), stages=[own])
        remove(self.folder.path / CHECKPOINT_FILE)

    def _about(self) -> About:
        plan, runs, languages = self.plan, (*self.earlier, self), self._languages()
        notes = [note for run in runs for note in run.posts.notes]
        if not self.posts.whole.rows["test"]:
            notes.append(f"Trained on all of {self.posts.data.name}, its test set included.")
        spoken: dict[str, Any] = {"language": next(iter(languages), None), "languages": languages}
        return About(
            model=plan.model.name,
            task=plan.target.task.name,
            tasks=[stage.task.name for stage in plan.stages],
            trained_on=plan.trained_on,
            method=plan.method,
            sampled=any(run.posts.is_sample for run in runs),
            recipe=plan.target.recipe_name,
            preprocessing=plan.target.recipe.preprocessing,
            seed=plan.seed,
            individuals_hateful=plan.settings["individuals_hateful"],
            changes=plan.changes,
            notes=list(dict.fromkeys(notes)),
            untaught=list(self.posts.untaught),
            learnt_from=self.posts.learnt.corpora,
            **spoken,
        )

    def _languages(self) -> list[str]:
        """Returns the posts' languages, the commonest first, and then the starting model's."""
        if self.plan.target.task.is_mixture:  # Some of its languages are too rare for a sample.
            return list(LANGUAGES)
        posts = self.posts.trained_on
        languages = languages_learnt((post.text for post in posts), len(posts))
        before = self.earlier[-1].folder.model if self.earlier else self.plan.starting_model
        if before and manifests.find_folder(before):
            languages += TrainedModel.at(before).languages
        return list(dict.fromkeys(languages))
