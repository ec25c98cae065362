"""Everything that decides which model a run ends with."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from offenselab.data.corpus import Corpus
from offenselab.data.own.description import NO_OWN_DATA, OwnData
from offenselab.data.own.labels import guess_harmless, key
from offenselab.data.tasks import TASKS
from offenselab.models.catalog import ModelSpec
from offenselab.recipes.cookbook import default_recipe_name
from offenselab.runs.record import short_hash
from offenselab.settings.recipe import RECIPE_SETTINGS, Recipe
from offenselab.settings.spec import DEFAULT_SEED, Fold, Spec
from offenselab_lite.labels import LabelScheme
from offenselab_lite.manifests import find_folder
from offenselab_lite.options import as_json

# A plan records what these settings came to, and not what was asked for.
_RESOLVED = {
    *("task", "model", "recipe", "seed", "source_task", "adaptation", "source_learning_rate"),
    *RECIPE_SETTINGS,
    *NO_OWN_DATA.settings,
}


@dataclasses.dataclass(frozen=True)
class Stage:
    """Training on one task."""

    task: Corpus
    labels: LabelScheme  # The task's own, unless they are converted to the target's.
    recipe_name: str
    named_recipe: Recipe  # This is the recipe as the cookbook has it.
    recipe: Recipe  # This one has the user's overrides.
    warmup_is_given: bool = False  # The user's own number of steps is never shortened.
    is_source: bool = False
    held_out: tuple[Corpus, ...] = ()  # It never trains on these tasks' dev and test posts.

    @property
    def changes(self) -> dict[str, Any]:
        original = vars(self.named_recipe) | self.named_recipe.implied_off(vars(self.recipe))
        return {name: value for name, value in vars(self.recipe).items() if value != original[name]}


@dataclasses.dataclass(frozen=True)
class Plan:
    """What a spec comes to, once its names are looked up and its recipes filled in."""

    spec: Spec  # It names its task, model and recipe, and its paths are absolute.
    model: ModelSpec
    stages: tuple[Stage, ...]
    adaptation: str | None = None  # "standard" gives each stage a new head, and "labels" keeps it.
    own: OwnData = NO_OWN_DATA  # Some of this may be only for the test sets.
    max_dev_examples: int | None = None  # Only a source stage has this limit on its dev set.

    @property
    def seed(self) -> int:
        return self.spec.seed

    @property
    def fold(self) -> Fold | None:
        return self.spec.fold

    @property
    def target(self) -> Stage:
        return self.stages[-1]

    @property
    def sources(self) -> tuple[Stage, ...]:
        return self.stages[:-1]

    @property
    def starting_model(self) -> Path | None:
        """The folder of --init_checkpoint, if that is a trained model."""
        start = vars(self.target.recipe).get("init_checkpoint")
        return find_folder(Path(start)) if start else None

    @property
    def teacher(self) -> Path | None:
        """The folder of --teacher, if it is there. A finished run no longer needs it."""
        teacher = vars(self.target.recipe).get("teacher")
        return find_folder(Path(teacher)) if teacher else None

    def repeated(self, seed: int, fold: Fold | None = None) -> "Plan":
        """Returns the same plan with another seed or fold."""
        return dataclasses.replace(self, spec=dataclasses.replace(self.spec, seed=seed, fold=fold))

    def up_to(self, count: int) -> "Plan":
        """Returns the plan of the first `count` stages alone, with a spec that describes them."""
        if count == len(self.stages):
            return self
        *earlier, last = stages = self.stages[:count]
        asked = vars(self.target.recipe)
        spec = dataclasses.replace(
            self.spec,
            task=last.task.name,
            recipe=last.recipe_name,
            overrides={name: value for name, value in last.changes.items() if value is not None},
            source_task=self.spec.source_task[: len(earlier)],
            adaptation=self.adaptation if earlier else None,
            source_learning_rate=self.spec.source_learning_rate if earlier else None,
            seed=self.seed if asked["source_seed"] is None else asked["source_seed"],
            max_train_examples=asked["max_source_examples"] or self.spec.max_train_examples,
            fold=None,
        )
        dev_size = asked["max_source_dev_examples"] if last.recipe.scores_dev else None
        return Plan(spec, self.model, stages, spec.adaptation, self.own, dev_size)

    @property
    def trained_on(self) -> str:
        """The stages in words, such as "toxcom → olid_b (SA)", with Singh's abbreviations."""
        route = " → ".join(stage.task.name for stage in self.stages)
        return f"{route} ({self.method})" if self.method else route

    @property
    def changes(self) -> dict[str, Any]:
        """The settings in which the stages' recipes differ from the named ones.

        A setting of the spec that is newer than the first release counts too, if it is changed.
        """
        declared, unusual = self.spec.declared(), self._unusual_settings
        newer = (name for name in declared if declared[name].older is not dataclasses.MISSING)
        changes = self.target.changes | {name: unusual[name] for name in newer if name in unusual}
        for stage in self.sources:
            changes |= {
                f"source_{name}": value
                for name, value in stage.changes.items()
                if name == "learning_rate" or changes.get(name) != value
            }
        return as_json(changes)

    @property
    def settings(self) -> dict[str, Any]:
        """Every resolved setting under its flag's name."""
        rates = {vars(stage.recipe)["learning_rate"] for stage in self.sources}
        return {
            "task": self.target.task.name,
            "model": self.model.name,
            "recipe": self.target.recipe_name,
            **as_json(vars(self.target.recipe)),
            "source_task": ",".join(stage.task.name for stage in self.sources) or None,
            "adaptation": self.adaptation,
            "source_learning_rate": rates.pop() if len(rates) == 1 else None,
            "seed": self.seed,
            "folds": self.fold and self.fold.of,
            "fold": self.fold and self.fold.number,
            **self._plain_settings,
            **self._own_settings,
        }

    @property
    def own_files(self) -> list[str]:
        """The names of the user's files that some stage learns from or is tuned on."""
        paths = (self._own_settings.get(flag) for flag in ("train_file", "dev_file"))
        return [Path(path).name for path in paths if path]

    @property
    def folder_name(self) -> str:
        """The name `<task>-<model>`, with a suffix if anything differs, so that no two collide."""
        stage = self.target
        parts = [stage.task.name, self.model.name]
        if self.sources:
            parts += ["after", *(source.task.name for source in self.sources), self.method.lower()]
        if stage.recipe_name != default_recipe_name(stage.task, self.model):
            parts.append(stage.recipe_name)
        differences = self.changes | self._unusual_settings
        if own := self._own_settings:
            # The files are no part of the name. A run refuses other files, and says why.
            differences |= {"label_map": own["label_map"]} if own["label_map"] else {}
            if self.own.harmless_label is not None and any(
                each.labels.harmless != _unnamed_harmless(each.labels.names) for each in self.stages
            ):
                differences["harmless_label"] = own["harmless_label"]
        if differences:
            parts.append(short_hash(differences))
        return "-".join(filter(None, [*parts, self.repeat]))

    @property
    def repeat(self) -> str:
        """The part of a name that tells this run from those of other seeds and folds."""
        seed = f"seed{self.seed}" if self.seed != DEFAULT_SEED else ""
        fold = f"fold{self.fold.number}of{self.fold.of}" if self.fold else ""
        return "-".join(filter(None, [seed, fold]))

    @property
    def method(self) -> str:
        """Singh's name for how the stages are joined: "SA", "LA", or "" if they need neither."""
        if self.adaptation == "standard":
            return "SA"
        return "LA" if any(stage.labels != stage.task.labels for stage in self.stages) else ""

    @property
    def _plain_settings(self) -> Mapping[str, Any]:
        """The settings of the spec that need no resolving. A new one is among these by itself."""
        given = self.spec.to_dict()
        return {
            **{name: given[name] for name in self.spec.declared() if name not in _RESOLVED},
            "individuals_hateful": any(stage.task.individuals_hateful for stage in self.stages),
            **({"max_dev_examples": self.max_dev_examples} if self.max_dev_examples else {}),
        }

    @property
    def _unusual_settings(self) -> dict[str, Any]:
        """Those of the plain settings that differ from their defaults."""
        usual = type(self.spec)().to_dict()
        return {name: v for name, v in self._plain_settings.items() if v != usual.get(name)}

    @property
    def _own_settings(self) -> dict[str, Any]:
        """The settings of the user's data. A run on public data alone has none."""
        public = [task.labels for task in TASKS.values()]
        own = None
        for stage in self.stages:
            if stage.task.is_own or stage.labels not in public:
                earlier, part = own or NO_OWN_DATA, stage.task.own
                own = dataclasses.replace(
                    part if part.files else earlier,
                    label_map=earlier.label_map | part.label_map,
                    harmless_label=stage.labels.harmless or "",
                )
        return own.settings if own else {}


def _unnamed_harmless(names: tuple[str, ...]) -> str | None:
    """Returns the harmless label that adds nothing to a folder's name: the usual one, or a 0."""
    codes = [name for name in names if key(name) in ("0", "no", "false")]
    return guess_harmless(names) or (codes[0] if len(codes) == 1 else None)
