"""Shows how the seed and the posts that a model learns from move its score on SOLID's test set."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import offenselab
from benchmarks.tuning import labelled_posts
from offenselab.evaluation.intervals import paired_bootstrap
from offenselab.evaluation.metrics import f1_by_label
from offenselab.plain_tables import table

_LABELS = np.array(["hateful", "offensive", "neither"])
_MODELS: dict[str, dict[str, Any]] = {
    "svm": {},
    "minilm_l6": {
        "train_batch_size": 32,
        "num_train_epochs": 2,
        "early_stopping": False,
        "blend_linear": False,
        "bfloat16": True,
    },
}

# It is given a training set, a dev set and a test set, and returns its labels for the last.
_Learner = Callable[..., list[str]]


def trials(_: str, scratch: Path) -> str:
    truth = labelled_posts("solid", "test").label.to_numpy()[:, None] == _LABELS
    rows: list[list[object]] = [["", "trained on", "macro-F1", "hateful", "change from OLID"]]
    for model in _MODELS:
        answers = {
            posts: np.array(labels)[:, None] == _LABELS
            for posts, labels in _answers(_learner(model, scratch)).items()
        }
        for posts, given in answers.items():
            scores = f1_by_label(truth, given)
            change = "" if posts == "OLID" else _change(truth, answers["OLID"], given)
            rows.append([model, posts, scores.mean(), scores[0], change])
    return table(rows, left=2)


def _answers(learn: _Learner) -> dict[str, list[str]]:
    return {
        "OLID": learn(*_splits("solid")),
        "OLID, with a second seed": learn(*_splits("solid"), seed=2),
        "OLID, with a third seed": learn(*_splits("solid"), seed=3),
        "OLID and half of SOLID": _with_other_half(learn),
        "OLID and Davidson": _merged(learn, "", ""),
        "the same, with tags": _merged(learn, "one: ", "two: "),
    }


def _with_other_half(learn: _Learner) -> list[str]:
    """Each half of the test set is labelled by a model that has learnt the other half."""
    train, dev, test = _splits("solid")
    halves, answers = [test[0::2], test[1::2]], pd.Series("", test.index)
    for learnt, scored in (halves, halves[::-1]):
        answers[scored.index] = learn(pd.concat([train, learnt]), dev, scored)
    return list(answers)


def _merged(learn: _Learner, olid_tag: str, davidson_tag: str) -> list[str]:
    """A tag before each post tells the model which corpus's meaning of the labels applies."""
    olid, davidson = _splits("solid", olid_tag), _splits("davidson", davidson_tag)
    return learn(pd.concat([olid[0], davidson[0]]), pd.concat([olid[1], davidson[1]]), olid[2])


def _splits(task: str, tag: str = "") -> list[pd.DataFrame]:
    splits = (labelled_posts(task, split) for split in ("train", "dev", "test"))
    return [posts.assign(text=tag + posts.text) for posts in splits]


def _learner(model: str, scratch: Path) -> _Learner:
    folders = (scratch / f"{model}-{number}" for number in itertools.count())
    settings: dict[str, Any] = _MODELS[model] | {"model": model, "preprocessing": "tuned"}

    def learn(
        train: pd.DataFrame, dev: pd.DataFrame, test: pd.DataFrame, seed: int = 1
    ) -> list[str]:
        run = offenselab.train(
            train, dev_file=dev, test_file=test, seed=seed, output_dir=next(folders), **settings
        )
        return list(map(str, run.model.predict(test.text)))

    return learn


def _change(truth: np.ndarray, before: np.ndarray, after: np.ndarray) -> str:
    in_macro_f1 = paired_bootstrap(truth, after, before)[0]
    return "{:+.3f} ({:+.3f} to {:+.3f})".format(in_macro_f1.difference, *in_macro_f1.interval)
