"""Our own recipe for each kind of model, and how a task changes it."""

from dataclasses import replace
from typing import Any

from offenselab.data.corpus import Corpus
from offenselab.models.catalog import ModelSpec
from offenselab.recipes.theses import KIM_CNN
from offenselab.settings.recipe import LinearRecipe, Recipe, TransformerRecipe

# A blend and a cascade train their linear model with this recipe too.
TUNED_LINEAR = LinearRecipe(
    preprocessing="tuned",
    features="ngrams",
    balance="weights",
    decision_offsets=True,
    calibrate=True,
)
# These settings suit posts from anywhere. The theses' tasks keep those of their figures.
_FOR_ANY_POSTS: dict[str, Any] = {"preprocessing": "reader", "long_posts": "worst"}
_TUNED_CNN = replace(
    KIM_CNN,
    preprocessing="tuned",
    balance="none",
    long_posts="windows",
    stop_on_offsets=True,
    decision_offsets=True,
    calibrate=True,
)
_TUNED_TRANSFORMER = TransformerRecipe(
    preprocessing="tuned",
    long_posts="windows",
    optimizer="adamw",
    # Without it the first steps are up to six times too long, and a short run collapses.
    bias_correction=True,
    learning_rate=2e-5,
    train_batch_size=16,
    min_epoch_steps=100,
    num_train_epochs=3,
    early_stopping=True,
    stop_on_offsets=True,
    soft_labels=True,
    decision_offsets=True,
    calibrate=True,
    blend_linear=True,
)


_TUNED: dict[str, Recipe] = {
    "linear": TUNED_LINEAR,
    "cnn": _TUNED_CNN,
    "transformer": _TUNED_TRANSFORMER,
}
# The ready model's. One pass over a large mixture leaves nothing to overfit or to stop early for.
_FOR_THE_MIXTURE: dict[str, Any] = {
    "train_batch_size": 64,
    "num_train_epochs": 1,
    "warmup_proportion": 0.06,
    "encoder_dropout": 0.0,
    "early_stopping": False,
    "stop_on_offsets": False,
    "blend_linear": False,
}


def tuned_recipe(task: Corpus, model: ModelSpec, *, is_source: bool) -> Recipe:
    recipe = replace(_TUNED[model.parts.architecture], **model.preset.tuned)
    if task.is_for_moderation or (task.own.files and not is_source):
        recipe = replace(recipe, **{**_FOR_ANY_POSTS, **model.preset.tuned})
    if "+" in task.name or len(task.parts) > 1:
        recipe = replace(recipe, equal_tasks=True)
    if task.is_mixture and isinstance(recipe, TransformerRecipe):
        recipe = replace(recipe, learning_rate=1.5 * recipe.learning_rate, **_FOR_THE_MIXTURE)
    return recipe


def pretraining_recipe(model: ModelSpec) -> TransformerRecipe:
    """Returns the recipe for masked words. It cleans posts as training on a user's file does."""
    settings = {**_FOR_ANY_POSTS, "learning_rate": 5e-5, **model.preset.tuned}
    return replace(
        _TUNED_TRANSFORMER, train_batch_size=32, num_train_epochs=1, soft_labels=False, **settings
    )
