"""What a trainer is given for one stage, and what it hands back."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Generic

from offenselab.data import DataSummary, Example, TaskData
from offenselab.evaluation.scoring import Scored
from offenselab.models.catalog import ModelSpec
from offenselab.settings.recipe import AnyRecipe
from offenselab.settings.request import Resources
from offenselab_lite.predictor import Predictor

CHECKPOINT_FILE = "checkpoint.safetensors"


@dataclasses.dataclass(frozen=True)
class Pace:
    seconds_left: float  # Of training steps alone.
    seconds_per_post: float
    dev_scorings: int
    on_cpu: bool


@dataclasses.dataclass(frozen=True)
class EarlierStage:
    """A finished stage before this one."""

    model_dir: Path
    examples: Iterable[Example]
    preprocessing: str


@dataclasses.dataclass(frozen=True)
class Job(Generic[AnyRecipe]):
    model: ModelSpec
    recipe: AnyRecipe
    data: TaskData
    summary: DataSummary
    seed: int
    folder: Path
    resources: Resources = dataclasses.field(default_factory=Resources)
    # The steps of the recipe as published, on all rows: a shorter run warms up for fewer.
    full_steps: int | None = None
    on_pace: Callable[[Pace], None] | None = None
    sources: tuple[EarlierStage, ...] = ()
    keeps_head: bool = False  # That of the last source.
    notes: tuple[str, ...] = ()  # How the posts differ from the published ones.
    # The dev score of a model that is still in training, from its answers there.
    judge: Callable[[Predictor, Scored], float] = lambda _, dev: dev.macro_f1

    @property
    def splits(self) -> tuple[str, ...]:
        return self.recipe.training_splits

    def examples(self) -> Iterator[Example]:
        return itertools.chain.from_iterable(getattr(self.data, split) for split in self.splits)


@dataclasses.dataclass(frozen=True)
class Trained:
    predictor: Predictor  # Takes cleaned text.
    facts: dict[str, Any]  # For run.json.
