"""The recipes of Bulukin (2021) and Singh (2020)."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from offenselab.models.catalog import ModelSpec
from offenselab.settings.recipe import CnnRecipe, LinearRecipe, Recipe, TransformerRecipe

# Bulukin's Tables 7.2 to 7.4: rate, batch, optimizer and warm-up steps for base, large and xlarge.
_ALBERT_SIZES = ("albert_base", "albert_large", "albert_xlarge")
_BULUKIN_ALBERT = {
    "davidson": ((3e-5, 102, "lamb", 324), (1e-5, 32, "adamw", 300), (1e-5, 32, "adamw", 300)),
    "founta": ((4e-5, 128, "lamb", 300), (2e-5, 64, "adamw", 300), (1e-5, 32, "adamw", 300)),
    "founta_star": ((4e-5, 128, "lamb", 300), (1e-5, 64, "adamw", 300), (1e-5, 32, "adamw", 300)),
    "solid": ((1e-5, 32, "adamw", 400), (1e-5, 32, "adamw", 400), (1e-5, 32, "adamw", 300)),
    "combined": ((2e-5, 128, "lamb", 300), (1e-5, 64, "adamw", 300), (1e-5, 64, "adamw", 300)),
}
_HIS_GPUS = 2
# His code counts epochs on train alone, which is 3/4 of train and dev. For the other tasks, the
# file that he calls train holds every row that is trained on.
_EPOCHS_ON_TRAIN_ALONE = dict.fromkeys(("davidson", "founta", "founta_star"), 3)
_SWEEP_TRIAL_STEPS = {("davidson", "albert_base"): 1500}  # Inferred: its config is not published.
_GOOGLES_HEADS = {"albert_xlarge": 32}  # The hub's config is reported to say 16.
_PRELIMINARY_TASKS = ("solid_a", "solid_b", "solid_c")  # Bulukin's chapter 5.
_BULUKIN_TASKS = (*_BULUKIN_ALBERT, *_PRELIMINARY_TASKS)
SINGH_TASKS = ("olid_a", "olid_b", "olid_c")
SINGH_RATE = 2e-5
TOXCOM_RATES = {"SA": 1.5e-5, "LA": 0.25e-5}  # His best for the source stage.
SINGH_SOURCE_RATES = dict.fromkeys(("toxcom", "jigsaw2018"), TOXCOM_RATES)  # Both are one corpus.

KIM_CNN = CnnRecipe(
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


def was_run(task: str, model: ModelSpec) -> bool:
    """Tells whether a thesis ran this kind of model on this task."""
    return task in _THESES.get(model.family, _NOT_RUN).tasks


def thesis_recipes(task: str, model: ModelSpec) -> dict[str, Recipe]:
    """Returns the recipes by name. Any merge of tasks gets those of Bulukin's merge."""
    return _THESES.get(model.family, _NOT_RUN).recipes("combined" if "+" in task else task, model)


def _cnn(task: str, model: ModelSpec) -> dict[str, Recipe]:
    return {
        "thesis": KIM_CNN,
        "thesis_unweighted": replace(KIM_CNN, balance="none"),
        "thesis_raw": replace(KIM_CNN, balance="none", preprocessing="none"),
    }


def _linear(task: str, model: ModelSpec) -> dict[str, Recipe]:
    thesis = LinearRecipe(
        preprocessing="none",
        features="tweet_tfidf" if task in _BULUKIN_TASKS else "counts",
        train_on_dev=task not in _PRELIMINARY_TASKS,
        # Singh's is an ordinary SVM, and on raw counts SGD is slow to reach its solution.
        num_train_epochs=400 if task in SINGH_TASKS and model.name == "svm" else None,
    )
    return {"thesis": thesis}


def _ernie(task: str, model: ModelSpec) -> dict[str, Recipe]:
    return {"thesis": _bulukin(task) if task in _BULUKIN_TASKS else _singh(task, 32)}


def _albert(task: str, model: ModelSpec) -> dict[str, Recipe]:
    if task in _PRELIMINARY_TASKS:
        return _preliminary(model)
    if task not in _BULUKIN_ALBERT:
        return {"thesis": _singh(task, 64)}
    # An ALBERT that he did not run gets the settings of his largest.
    size = _ALBERT_SIZES.index(model.name) if model.name in _ALBERT_SIZES else -1
    rate, batch, optimizer, warmup = _BULUKIN_ALBERT[task][size]
    thesis = replace(
        _bulukin(task),
        balance="oversample",
        optimizer=optimizer,
        learning_rate=rate,
        train_batch_size=batch,
        warmup_step=warmup,
    )
    # Each GPU took a batch of the tabulated size, and each advanced the step counter.
    as_coded = replace(
        thesis,
        train_batch_size=batch * _HIS_GPUS,
        warmup_step=warmup // _HIS_GPUS,
        num_train_epochs=_EPOCHS_ON_TRAIN_ALONE.get(task, thesis.num_train_epochs),
        train_step=_SWEEP_TRIAL_STEPS.get((task, model.name)),
        num_attention_heads=_GOOGLES_HEADS.get(model.name),
    )
    return {"thesis": thesis, "thesis_code": as_coded}


def _bulukin(task: str) -> TransformerRecipe:
    return TransformerRecipe(
        preprocessing="bulukin",
        train_on_dev=task not in _PRELIMINARY_TASKS,
        optimizer="adam",
        learning_rate=2e-5 if task in ("davidson", "solid") else 1e-5,
        train_batch_size=64,
        num_train_epochs=4,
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


def _singh(task: str, max_seq_length: int) -> TransformerRecipe:
    return TransformerRecipe(
        preprocessing="singh",
        balance="weights",
        train_on_dev=True,
        max_seq_length=max_seq_length,
        drop_long_rows=True,
        optimizer="adamw",
        # He names no optimizer. Without the correction, ALBERT can collapse to one label.
        bias_correction=True,
        learning_rate=SINGH_RATE,
        train_batch_size=32,
        num_train_epochs=1 if task in SINGH_SOURCE_RATES else 3,
    )


class _InTheses(NamedTuple):
    recipes: Callable[[str, ModelSpec], dict[str, Recipe]]
    tasks: tuple[str, ...] = (*_BULUKIN_TASKS, *SINGH_TASKS)


_NOT_RUN = _InTheses(_ernie, tasks=())  # Any other encoder can borrow the recipes of BERT.
_THESES = {
    "albert": _InTheses(_albert),
    "ernie": _InTheses(_ernie),
    "bert": _InTheses(_ernie),
    "linear": _InTheses(_linear),
    "cnn": _InTheses(_cnn, SINGH_TASKS),
}
