"""The named recipes: the theses' and ours, for each task and model."""

from dataclasses import replace

from offenselab.data import LabelScheme, Task
from offenselab.models.catalog import ModelSpec
from offenselab.training.recipes import CnnRecipe, LinearRecipe, Recipe, TransformerRecipe

# Bulukin's Tables 7.2 to 7.4: rate, batch, optimizer and warm-up steps for base, large and xlarge.
_ALBERT_SIZES = ("albert_base", "albert_large", "albert_xlarge")
_BULUKIN_ALBERT = {
    "davidson": ((3e-5, 102, "lamb", 324), (1e-5, 32, "adamw", 300), (1e-5, 32, "adamw", 300)),
    "founta": ((4e-5, 128, "lamb", 300), (2e-5, 64, "adamw", 300), (1e-5, 32, "adamw", 300)),
    "founta_star": ((4e-5, 128, "lamb", 300), (1e-5, 64, "adamw", 300), (1e-5, 32, "adamw", 300)),
    "solid": ((1e-5, 32, "adamw", 400), (1e-5, 32, "adamw", 400), (1e-5, 32, "adamw", 300)),
    "combined": ((2e-5, 128, "lamb", 300), (1e-5, 64, "adamw", 300), (1e-5, 64, "adamw", 300)),
}
_PRELIMINARY_TASKS = ("solid_a", "solid_b", "solid_c")  # Bulukin's chapter 5.
SINGH_TASKS = ("olid_a", "olid_b", "olid_c")
SINGH_RATE = 2e-5
TOXCOM_RATES = {"SA": 1.5e-5, "LA": 0.25e-5}  # His best for the source stage.

_KIM = CnnRecipe(
    preprocessing="singh",
    balance="weights",
    optimizer="adadelta",
    learning_rate=1.0,
    schedule="constant",
    train_batch_size=50,
    num_train_epochs=25,
    early_stopping=True,
    patience=3,
)
_TUNED_CNN = replace(
    _KIM,
    preprocessing="tuned",
    balance="none",
    long_posts="windows",
    decision_offsets=True,
    calibrate=True,
)
TUNED_LINEAR = LinearRecipe(
    preprocessing="tuned",
    features="ngrams",
    balance="weights",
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
    soft_labels=True,
    decision_offsets=True,
    calibrate=True,
    blend_linear=True,
)


def default_recipe_name(task: Task, model: ModelSpec) -> str:
    """`thesis` wherever a thesis ran this kind of model on this task."""
    bulukins = task.name in (*_BULUKIN_ALBERT, *_PRELIMINARY_TASKS) and model.family != "cnn"
    return "thesis" if bulukins or task.name in SINGH_TASKS else "tuned"


def source_recipes(task: Task, labels: LabelScheme, model: ModelSpec) -> dict[str, Recipe]:
    """For a stage that comes before another, and is trained under `labels`."""
    recipes = recipes_for(replace(task, labels=labels), model)
    if task.name != "toxcom":
        return recipes
    # All of Toxcom is trained on, which leaves no dev set to choose by.
    recipes = {name: recipe.without_dev() for name, recipe in recipes.items()}
    if isinstance(thesis := recipes["thesis"], TransformerRecipe):
        rate = TOXCOM_RATES["SA" if labels == task.labels else "LA"]
        recipes["thesis"] = replace(thesis, learning_rate=rate)
    return recipes


def recipes_for(task: Task, model: ModelSpec) -> dict[str, Recipe]:
    name = "combined" if "+" in task.name else task.name
    bulukins = name in (*_BULUKIN_ALBERT, *_PRELIMINARY_TASKS)
    recipes: dict[str, Recipe]
    if model.family == "cnn":
        recipes = {
            "thesis": _KIM,
            "thesis_unweighted": replace(_KIM, balance="none"),
            "thesis_raw": replace(_KIM, balance="none", preprocessing="none"),
            "tuned": _TUNED_CNN,
        }
    elif model.family == "linear":
        thesis = LinearRecipe(
            preprocessing="none",
            features="tweet_tfidf" if bulukins else "counts",
            train_on_dev=name not in _PRELIMINARY_TASKS,
            # Singh's is an ordinary SVM, and on raw counts SGD is slow to reach its solution.
            num_train_epochs=400 if name in SINGH_TASKS and model.name == "svm" else None,
        )
        recipes = {"thesis": thesis, "tuned": TUNED_LINEAR}
    elif name in _PRELIMINARY_TASKS and model.family == "albert":
        recipes = _preliminary(model) | {"tuned": _TUNED_TRANSFORMER}
    else:
        recipes = {
            "thesis": _bulukin(name, model) if bulukins else _singh(name, model),
            "tuned": _TUNED_TRANSFORMER,
        }
    if task.labels.multi_label:  # A post with several labels has no one class to balance by.
        return {key: replace(recipe, balance="none") for key, recipe in recipes.items()}
    return recipes


def _bulukin(task: str, model: ModelSpec) -> TransformerRecipe:
    ernie = TransformerRecipe(
        preprocessing="bulukin",
        train_on_dev=task not in _PRELIMINARY_TASKS,
        optimizer="adam",
        learning_rate=2e-5 if task in ("davidson", "solid") else 1e-5,
        train_batch_size=64,
        num_train_epochs=4,
    )
    if model.family == "ernie":
        return ernie
    rate, batch, optimizer, warmup = _BULUKIN_ALBERT[task][_ALBERT_SIZES.index(model.name)]
    return replace(
        ernie,
        balance="oversample",
        optimizer=optimizer,
        learning_rate=rate,
        train_batch_size=batch,
        warmup_step=warmup,
    )


def _preliminary(model: ModelSpec) -> dict[str, Recipe]:
    base = TransformerRecipe(
        preprocessing="tweet_tokenizer",
        optimizer="adamw",
        learning_rate=1e-5,
        train_batch_size=128,
        num_train_epochs=3,
        warmup_step=1024,
    )
    if model.name != "albert_base":
        return {"thesis": replace(base, train_batch_size=32, early_stopping=True)}
    return {"thesis": base, "thesis_resampled": replace(base, balance="both", early_stopping=True)}


def _singh(task: str, model: ModelSpec) -> TransformerRecipe:
    return TransformerRecipe(
        preprocessing="singh",
        balance="weights",
        train_on_dev=True,
        max_seq_length=64 if model.family == "albert" else 32,
        drop_long_rows=True,
        optimizer="adamw",
        learning_rate=SINGH_RATE,
        train_batch_size=32,
        num_train_epochs=1 if task == "toxcom" else 3,
    )
