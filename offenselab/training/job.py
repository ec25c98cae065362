"""What a trainer is given for one stage, and what it hands back."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Generic

from offenselab.data.examples import Example, TaskData
from offenselab.data.summary import DataSummary
from offenselab.evaluation.scoring import Scored
from offenselab.models.catalog import ModelSpec
from offenselab.settings.recipe import AnyRecipe, NetworkRecipe, Recipe
from offenselab.settings.request import Resources
from offenselab_lite.passages import ByPassages
from offenselab_lite.predictor import Cleaned, Predictor

CHECKPOINT_FILE = "checkpoint.safetensors"
_WORDS_PER_TOKEN = 0.75
_FEWEST_WORDS = 10


@dataclasses.dataclass(frozen=True)
class Pace:
    seconds_left: float  # This counts only the training steps.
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
    # The published recipe takes this many steps on all rows. A shorter run has a shorter warm-up.
    full_steps: int | None = None
    on_pace: Callable[[Pace], None] | None = None
    sources: tuple[EarlierStage, ...] = ()
    keeps_head: bool = False  # The stage starts with the head of the last source.
    notes: tuple[str, ...] = ()  # These say how the posts differ from the published ones.
    # It gives the dev score of a model that is still in training, from its answers on dev.
    judge: Callable[[Predictor, Scored], float] = lambda _, dev: dev.macro_f1

    @property
    def splits(self) -> tuple[str, ...]:
        return self.recipe.training_splits

    def examples(self) -> Iterator[Example]:
        return self.data.posts_in(self.splits)


@dataclasses.dataclass(frozen=True)
class Trained:
    predictor: Predictor  # It takes cleaned text.
    facts: dict[str, Any]  # These go into run.json.


def for_raw_text(trained: Predictor, recipe: Recipe) -> Predictor:
    """Wraps a trained model so that it reads raw posts as its recipe says."""
    cleaned, labels = Cleaned(trained, recipe.preprocessing), trained.labels
    if isinstance(recipe, NetworkRecipe) and recipe.long_posts == "worst" and labels.knows_harm:
        words = round(_WORDS_PER_TOKEN * recipe.max_seq_length)
        return ByPassages(cleaned, max(words, _FEWEST_WORDS))
    return cleaned
