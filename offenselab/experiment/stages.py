"""Trains and saves one stage. A source stage is a run of its own, which later runs reuse."""

import dataclasses
import functools
import time
from collections.abc import Mapping, Sequence
from typing import Any

from offenselab.console import duration, log
from offenselab.data.moderation.written import LANGUAGES
from offenselab.experiment import briefing, dev_choices, environment, stage_data
from offenselab.experiment.plan import Plan
from offenselab.experiment.stage_data import StageData
from offenselab.experiment.test_sets import TestSet
from offenselab.runs.folder import RunFolder
from offenselab.runs.identity import short_hash
from offenselab.settings.recipe import ADDED_SETTINGS
from offenselab.settings.request import Resources
from offenselab.training.job import CHECKPOINT_FILE, EarlierStage, Job, Trained
from offenselab.training.reading import for_raw_text
from offenselab_lite import manifests, store
from offenselab_lite.files import remove
from offenselab_lite.languages import languages_learnt

# How a model came to be, in model.json and run.json.
ABOUT = (
    "model",
    "task",
    "trained_on",
    "recipe",
    "preprocessing",
    "seed",
    "individuals_hateful",
    "changes",
    "notes",
)


@dataclasses.dataclass(frozen=True)
class StageRun:
    plan: Plan  # Up to this stage.
    posts: StageData
    earlier: tuple["StageRun", ...]
    folder: RunFolder

    @property
    def identity(self) -> dict[str, Any]:
        return identity_of(self.plan, self.posts, self.earlier)

    def fit(self, resources: Resources, tests: Sequence[TestSet]) -> Trained:
        """Every worker's part."""
        return _trainer(self.plan).train(self._job(resources, tests))

    def _job(self, resources: Resources, tests: Sequence[TestSet]) -> Job:
        stage = self.plan.target
        if stage.is_source:  # A records folder of the user's is for the target task alone.
            resources = dataclasses.replace(resources, records_dir=None)
        return Job(
            self.plan.model,
            stage.recipe,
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
        """The chief's part."""
        recipe, started = self.plan.target.recipe, time.monotonic()
        trained = self.fit(resources, tests)
        facts = {"seconds": time.monotonic() - started} | trained.facts
        log.info(f"Trained in {duration(facts['seconds'])}.")
        predictor = for_raw_text(trained.predictor, recipe)
        if recipe.scores_dev:
            predictor, dev = dev_choices.finish(predictor, self._job(resources, tests))
            dev = dataclasses.replace(dev, untaught=self.posts.untaught)
            facts["dev_macro_f1"] = figure = dev_choices.dev_score(dev, recipe)
            tuned = " that it was tuned on" * bool(recipe.dev_uses)
            mean = ", as the mean over its tasks" * recipe.equal_tasks
            log.info(f"Macro-F1 on the dev set{tuned}{mean}: {figure:.3f}.")
            self.folder.write_dev(dev)

        own = {"task": self.posts.data.name, **dataclasses.asdict(self.posts.summary), **facts}
        self.folder.update_run(about=self._about, stages=[own], **environment.described())
        store.save(predictor, self.folder.model, self._about)
        remove(self.folder.path / CHECKPOINT_FILE)

    @functools.cached_property
    def _about(self) -> dict[str, Any]:
        notes = [note for run in (*self.earlier, self) for note in run.posts.notes]
        if not self.posts.whole.rows["test"]:
            notes.append(f"Trained on all of {self.posts.data.name}, its test set included.")
        known = self.plan.settings | {
            "trained_on": self.plan.trained_on,
            "changes": self.plan.changes,
            "notes": list(dict.fromkeys(notes)),
        }
        languages = self._languages()
        spoken = {"language": next(iter(languages), None), "languages": languages}
        untaught = {"untaught": list(self.posts.untaught)} if self.posts.untaught else {}
        about = {key: known[key] for key in ABOUT}
        return about | spoken | untaught | self.posts.learnt.manifest_entry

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


def identity_of(plan: Plan, posts: StageData, earlier: Sequence[StageRun]) -> dict[str, Any]:
    """Runs with the same identity are one run."""
    earlier_model = plan.starting_model
    return {
        "settings": plan.settings,
        "checksums": posts.data.checksums,
        "lineage": {
            "labels": ", ".join(plan.target.labels.names),
            "training rows": posts.whole.rows["train"],
            "--warmup_step given": plan.target.warmup_is_given,
            **({"starting model": manifests.fingerprint(earlier_model)} if earlier_model else {}),
            **({"posts taken out": short_hash(posts.taken_out)} if posts.taken_out else {}),
            "source stage": identity_hash(earlier[-1].plan, earlier[-1].identity)
            if earlier
            else None,
        },
    }


def identity_hash(plan: Plan, identity: Mapping[str, Any]) -> str:
    """Added settings count only if the user set them, so a command finds its stored stages."""
    settings = {
        name: value
        for name, value in identity["settings"].items()
        if name in plan.target.changes or name not in ADDED_SETTINGS
    }
    return short_hash({**identity, "settings": settings})


def _trainer(plan: Plan) -> Any:
    """Imported late, since the neural one starts TensorFlow."""
    if not plan.model.is_network:
        from offenselab.training import linear

        return linear
    from offenselab.training import neural

    return neural
