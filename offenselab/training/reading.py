"""Wraps a trained model so that it reads raw posts as its recipe says."""

from offenselab.settings.recipe import NetworkRecipe, Recipe
from offenselab_lite.passages import ByPassages
from offenselab_lite.predictor import Cleaned, Predictor

_WORDS_PER_TOKEN = 0.75
_FEWEST_WORDS = 10


def for_raw_text(trained: Predictor, recipe: Recipe) -> Predictor:
    cleaned, labels = Cleaned(trained, recipe.preprocessing), trained.labels
    if isinstance(recipe, NetworkRecipe) and recipe.long_posts == "worst" and labels.knows_harm:
        words = round(_WORDS_PER_TOKEN * recipe.max_seq_length)
        return ByPassages(cleaned, max(words, _FEWEST_WORDS))
    return cleaned
