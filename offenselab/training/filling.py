"""Fills in unknown labels with a linear model's scores.

A network that never meets a label on some kind of post is free to give it there: one that learnt
only `identity_hate` from the hate corpora calls their posts threats too. A linear model goes by
the words, and does not. Its guesses are worth less than labels, so only some posts get them.
"""

import dataclasses

import numpy as np

from offenselab.data import TaskData
from offenselab.data.corpus import has_moderation_labels
from offenselab.data.summary import one_sided
from offenselab.evaluation.calibration import fit_each_label
from offenselab.evaluation.scoring import score
from offenselab.training import linear
from offenselab.training.job import Job
from offenselab_lite.predictor import Calibrated

_FILLED_SHARE = 0.3


def with_unknown_filled(data: TaskData, job: Job) -> TaskData:
    """Fills in some training posts. Dev and test stay, so that no figure rests on a guess."""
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
    filled = np.where(np.isnan(targets), guesses.round(4), targets).tolist()
    for at, row in zip(places, filled, strict=True):
        train[at] = train[at]._replace(target=tuple(row))
    return dataclasses.replace(data, train=train)
