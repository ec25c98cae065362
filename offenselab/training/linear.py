"""Trains a linear baseline on a stream of examples."""

import dataclasses
import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

import baselines
from offenselab import machine
from offenselab.console import progress
from offenselab.data.examples import TaskData
from offenselab.data.summary import DataSummary
from offenselab.models.catalog import MODELS
from offenselab.recipes.tuned import TUNED_LINEAR
from offenselab.settings.recipe import LinearRecipe
from offenselab.training import balance
from offenselab.training.job import Job, Trained
from offenselab_lite import text
from offenselab_lite.linear.model import LinearPredictor
from offenselab_lite.predictor import Cleaned, Predictor, Windowed

if TYPE_CHECKING:
    from baselines.linear_training import LabelledText

_ROWS_AT_ONCE = 2048
_WINDOW_WORDS = 40


def train(job: Job[LinearRecipe]) -> Trained:
    recipe = job.recipe
    counts = np.sum([job.summary.label_counts[split] for split in job.splits], axis=0).tolist()
    # To a linear model, a row that appears n times is a row of weight n.
    weights = balance.repeats(counts, recipe.balance) * balance.loss_weights(counts, recipe.balance)
    with progress("Training", None, " rows") as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        model = baselines.train_linear(
            _cleaned_rows(job),
            algorithm=job.model.name,
            features=recipe.features,
            multi_label=job.data.labels.multi_label,
            class_weights=None if recipe.balance == "none" else weights.tolist(),
            seed=job.seed,
            epochs=math.ceil(recipe.num_train_epochs) if recipe.num_train_epochs else None,
            on_progress=show,
        )
    predictor: Predictor = LinearPredictor(job.data.labels, model)
    if recipe.long_posts:
        predictor = Windowed(predictor, _WINDOW_WORDS)
    return Trained(predictor, {"device": machine.cpu_as_device()})


def train_tuned(
    data: TaskData, summary: DataSummary, seed: int, beside: str = "tuned"
) -> Predictor:
    """Trains the tuned SVM to work beside a network that has the profile `beside`.

    The result takes raw text. The dev set is not used.
    """
    recipe = TUNED_LINEAR
    if text.PROFILES[beside].empty_is_harmless:  # Such a profile is for posts from anywhere.
        recipe = dataclasses.replace(recipe, preprocessing=beside, long_posts="worst")
    # A linear model writes nothing to the folder.
    job = Job(MODELS["svm"], recipe, data, summary, seed, folder=Path())
    return Cleaned(train(job).predictor, recipe.preprocessing)


def _cleaned_rows(job: Job[LinearRecipe]) -> Iterator["LabelledText"]:
    examples = job.examples()
    with progress("Reading", sum(map(job.summary.rows.__getitem__, job.splits)), " rows") as bar:
        while chunk := list(itertools.islice(examples, _ROWS_AT_ONCE)):
            _, texts, targets = zip(*chunk, strict=True)
            yield from zip(text.clean(texts, job.recipe.preprocessing), targets, strict=True)
            bar.update(len(chunk))
