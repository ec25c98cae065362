"""Fills in the unknown labels of training posts with another model's scores.

Dev and test stay as they are, so that no figure rests on a guess.
"""

import dataclasses

import numpy as np

from offenselab.data.corpus import has_moderation_labels
from offenselab.data.examples import Example, TaskData
from offenselab.data.summary import one_sided
from offenselab.evaluation.calibration import fit_each_label
from offenselab.evaluation.scoring import score
from offenselab.models import loading
from offenselab.training import linear
from offenselab.training.job import Job
from offenselab_lite.errors import UserError
from offenselab_lite.manifests import model_path
from offenselab_lite.predictor import Calibrated

_FILLED_SHARE = 0.3


def with_unknown_filled(data: TaskData, job: Job) -> TaskData:
    """Has a linear model guess. Guesses are worth less than labels, so only some posts get them.

    A network that never meets a label on some kind of post is free to give it there: one that
    learnt only `identity_hate` from the hate corpora calls their posts threats too. A linear model
    goes by the words, and does not.
    """
    train = list(data.train)
    is_drawn = np.random.default_rng(job.seed).random(len(train)) < _FILLED_SHARE
    places = [at for at in np.flatnonzero(is_drawn) if np.isnan(train[at].target).any()]
    if not places:
        return data
    posts = [train[at] for at in places]
    targets = np.array([post.target for post in posts])
    teacher = linear.train_tuned(job.data, job.summary, job.seed, job.recipe.preprocessing)
    if job.summary.rows["dev"]:
        teacher = Calibrated(teacher, *fit_each_label(score(teacher, job.data.dev, "Scoring dev")))
    guesses = score(teacher, posts, "Filling unknown labels").probabilities
    if has_moderation_labels(data.labels):  # Hateful implies toxic.
        names = [name.lower() for name in data.labels.names]
        toxic, hateful = map(names.index, ("toxic", "identity_hate"))
        guesses[:, toxic] = np.fmax(guesses[:, toxic], targets[:, hateful])
    guesses[:, one_sided(train)] = np.nan  # The linear model never learnt these labels.
    return _filled(data, train, places, guesses)


def with_teachers_scores(data: TaskData, teacher: str) -> TaskData:
    """Has a stored model score each post for which all of that model's labels are unknown."""
    predictor, names = loading.load(model_path(teacher))[0], data.labels.names
    shared = [name for name in predictor.labels.names if name in names]
    train, columns = list(data.train), [names.index(name) for name in shared]
    is_unjudged = np.isnan(np.array([post.target for post in train])[:, columns]).all(axis=1)
    if not (shared and is_unjudged.any()):
        raise UserError(
            f"The --teacher gives {', '.join(predictor.labels.names)}, but no training post has "
            "all of these unknown, so there is nothing to teach. In your own file, a row counts "
            "only if another of its labels is known."
        )
    places = np.flatnonzero(is_unjudged).tolist()
    scores = score(predictor, (train[at] for at in places), "Asking the teacher").probabilities
    guesses = np.full((len(places), len(names)), np.nan)
    guesses[:, columns] = scores[:, [predictor.labels.names.index(name) for name in shared]]
    return _filled(data, train, places, guesses)


def _filled(
    data: TaskData, train: list[Example], places: list[int], guesses: np.ndarray
) -> TaskData:
    targets = np.array([train[at].target for at in places])
    filled = np.where(np.isnan(targets), guesses.round(4), targets).tolist()
    for at, row in zip(places, filled, strict=True):
        train[at] = train[at]._replace(target=tuple(row))
    return dataclasses.replace(data, train=train)
