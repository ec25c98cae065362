"""Which recipes each task and model has, and which of them is the default."""

from dataclasses import replace

from offenselab.data.corpus import Corpus
from offenselab.models.catalog import ModelSpec
from offenselab.recipes.theses import SINGH_SOURCE_RATES, thesis_recipes, was_run
from offenselab.recipes.tuned import tuned_recipe
from offenselab.settings.recipe import Recipe, TransformerRecipe
from offenselab_lite.labels import LabelScheme


def default_recipe_name(task: Corpus, model: ModelSpec) -> str:
    """The default is `thesis` wherever a thesis ran this kind of model on this task."""
    return "thesis" if was_run(task.name, model) else "tuned"


def source_recipes(task: Corpus, labels: LabelScheme, model: ModelSpec) -> dict[str, Recipe]:
    """Returns the recipes of a stage that comes before another, and is trained under `labels`."""
    recipes = recipes_for(replace(task, labels=labels), model, is_source=True)
    if task.is_mixture:  # No thesis has a mixture, and one recipe lets all targets share its stage.
        return {"tuned": recipes["tuned"]}
    if task.whole_as_source:  # That leaves no dev set to choose by.
        recipes = {name: recipe.without_dev() for name, recipe in recipes.items()}
    rates = SINGH_SOURCE_RATES.get(task.name)
    if rates and isinstance(thesis := recipes.get("thesis"), TransformerRecipe):
        rate = rates["SA" if labels == task.labels else "LA"]
        recipes["thesis"] = replace(thesis, learning_rate=rate)
    return recipes


def recipes_for(task: Corpus, model: ModelSpec, *, is_source: bool = False) -> dict[str, Recipe]:
    recipes = thesis_recipes(task.name, model)
    recipes["tuned"] = tuned_recipe(task, model, is_source=is_source)
    if task.labels.multi_label:  # A post with several labels has no one class to balance by.
        return {key: replace(recipe, balance="none") for key, recipe in recipes.items()}
    return recipes
