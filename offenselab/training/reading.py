"""What stands between a raw post and a model that was trained by a recipe."""

from offenselab.settings.recipe import NetworkRecipe, Recipe
from offenselab_lite.passages import ByPassages
from offenselab_lite.predictor import Cleaned, Predictor

_WORDS_PER_TOKEN = 0.75
_FEWEST_WORDS = 10


def for_raw_text(trained: Predictor, recipe: Recipe) -> Predictor:
    cleaned, labels = Cleaned(trained, recipe.preprocessing), trained.labels
    knows_harm = labels.multi_label or labels.harmless
    if isinstance(recipe, NetworkRecipe) and recipe.long_posts == "worst" and knows_harm:
        words = round(_WORDS_PER_TOKEN * recipe.max_seq_length)
        return ByPassages(cleaned, max(words, _FEWEST_WORDS))
    return cleaned
