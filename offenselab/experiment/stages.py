"""Trains and saves one stage. A source stage is a run of its own, which later runs reuse."""

import dataclasses
import functools
import time
from collections.abc import Sequence
from typing import Any

from offenselab.console import duration, log
from offenselab.data.moderation.written import LANGUAGES
from offenselab.experiment import briefing, dev_choices, keeping, stage_data
from offenselab.experiment.pipeline import save_model
from offenselab.experiment.plan import Plan
from offenselab.experiment.stage_data import StageData
from offenselab.experiment.test_sets import TestSet
from offenselab.runs.folder import RunFolder
from offenselab.runs.record import About, Record, StageFacts, short_hash
from offenselab.settings.recipe import ADDED_SETTINGS
from offenselab.settings.request import Resources
from offenselab.training.job import CHECKPOINT_FILE, EarlierStage, Job, Trained
from offenselab.training.reading import for_raw_text
from offenselab_lite import manifests
from offenselab_lite.bases import WithBase
from offenselab_lite.files import remove
from offenselab_lite.languages import languages_learnt


@dataclasses.dataclass(frozen=True)
class StageRun:
    plan: Plan  # It ends with this stage.
    posts: StageData
    earlier: tuple["StageRun", ...]
    folder: RunFolder

    @property
    def record(self) -> Record:
        return record_of(self.plan, self.posts, self.earlier)

    def fit(self, resources: Resources, tests: Sequence[TestSet]) -> Trained:
        """Takes the steps of training. Every worker calls this."""
        return _trainer(self.plan).train(self._job(resources, tests))

    def _job(self, resources: Resources, tests: Sequence[TestSet]) -> Job:
        stage = self.plan.target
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
                test_posts=sum(len(test.examples) for test in tests),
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

    def train_and_save(self, resources: Resources, tests: Sequence[TestSet]) -> None:
        """Trains, calibrates and saves. Only worker 0 calls this."""
        recipe, started = self.plan.target.recipe, time.monotonic()
        if base := keeping.base_for(self.plan):
            names = ", ".join(base.predictor.labels.names)
            log.info(f"The upper layers are tuned on a copy, so the model also keeps {names}.")
        trained = self.fit(resources, tests)
        facts: dict[str, Any] = {"seconds": time.monotonic() - started} | trained.facts
        log.info(f"Trained in {duration(facts['seconds'])}.")
        network = WithBase(trained.predictor, base) if base else trained.predictor
        predictor = for_raw_text(network, recipe)
        if recipe.scores_dev:
            predictor, dev = dev_choices.finish(predictor, self._job(resources, tests))
            dev = dataclasses.replace(dev, untaught=self.posts.untaught)
            facts["dev_macro_f1"] = figure = dev_choices.dev_score(dev, recipe)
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
        spoken = {"language": next(iter(languages), None), "languages": languages}
        others: dict[str, Any] = spoken | self.posts.learnt.manifest_entry
        return About(
            model=plan.model.name,
            task=plan.target.task.name,
            tasks=[stage.task.name for stage in plan.stages],
            trained_on=plan.trained_on,
            sampled=any(run.posts.is_sample for run in runs),
            recipe=plan.target.recipe_name,
            preprocessing=plan.target.recipe.preprocessing,
            seed=plan.seed,
            individuals_hateful=plan.settings["individuals_hateful"],
            changes=plan.changes,
            notes=list(dict.fromkeys(notes)),
            untaught=list(self.posts.untaught),
            **others,
        )

    def _languages(self) -> list[str]:
        """Returns those of its posts, from the most used, and those of the model before it."""
        if self.plan.target.task.is_mixture:  # Some of its languages are too rare for a sample.
            return list(LANGUAGES)
        languages = languages_learnt([post.text for post in self.posts.trained_on])
        before = self.earlier[-1].folder.model if self.earlier else self.plan.starting_model
        if folder := before and manifests.find_folder(before):
            with manifests.opened(folder) as manifest:
                languages += manifests.languages_of(manifest)
        return list(dict.fromkeys(languages))


def record_of(plan: Plan, posts: StageData, earlier: Sequence[StageRun]) -> Record:
    """Returns the record that a run of this plan starts with."""
    earlier_model = plan.starting_model
    return Record(
        kind="training",
        settings=plan.settings,
        checksums=dict(posts.data.checksums),
        lineage={
            "labels": ", ".join(plan.target.labels.names),
            "training rows": posts.whole.rows["train"],
            "--warmup_step given": plan.target.warmup_is_given,
            **({"starting model": manifests.fingerprint(earlier_model)} if earlier_model else {}),
            **({"posts taken out": short_hash(posts.taken_out)} if posts.taken_out else {}),
            "source stage": identity_hash(earlier[-1].plan, earlier[-1].record)
            if earlier
            else None,
        },
    )


def identity_hash(plan: Plan, record: Record) -> str:
    """Names a stage. Newer settings count only if they were set, so stored stages are found."""
    settings = {
        name: value
        for name, value in record.settings.items()
        if name in plan.target.changes or name not in ADDED_SETTINGS
    }
    return short_hash(record.identity | {"settings": settings})


def _trainer(plan: Plan) -> Any:
    """Imports the trainer late, since the neural one starts TensorFlow."""
    if not plan.model.is_network:
        from offenselab.training import linear

        return linear
    from offenselab.training import neural

    return neural
