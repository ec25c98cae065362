"""Measures how easily a model tells a post's dataset (proposed in Bulukin 2021, 9.3.1)."""

import statistics
from collections.abc import Callable, Mapping, Sequence

import numpy as np

import baselines
from offenselab.console import progress
from offenselab.data.examples import TaskData
from offenselab.data.sampling import sample
from offenselab.evaluation.audits.findings import Probe, ProbeScore
from offenselab.evaluation.audits.markers import MARKERS, strip_markers, words
from offenselab_lite.errors import UserError
from offenselab_lite.linear.model import LinearModel

_Texts = dict[str, list[str]]  # The keys are tasks.

_HELD_OUT = ("dev", "test")


def _markers_only(text: str) -> str:
    # The constant word keeps a post with no markers from being empty.
    return " ".join(["post", *(f"m{n}" for n, finds in enumerate(MARKERS.values()) if finds(text))])


_VIEWS: Mapping[str, Callable[[str], str]] = {
    "as published": str,
    "markers only": _markers_only,
    "without markers": strip_markers,
    "words only": lambda text: " ".join(words(text)),
}


def probe_datasets(
    datasets: Sequence[TaskData], *, max_examples: int = 5000, seed: int = 0
) -> Probe:
    """Trains an SVM on each view of the posts, and scores it on the dev and the test splits.

    Accuracy is balanced, the mean of each dataset's recall, so that any guess that ignores the
    post scores `guessing`.

    Args:
        datasets: Two or more datasets, each from `load_task`.
        max_examples: The most posts to take from each split.
        seed: The seed of the samples and of the training.

    Example:
        >>> audits.probe_datasets([load_task("davidson"), load_task("solid")])  # doctest: +SKIP
    """
    names = [data.name for data in datasets]
    if len(names) < 2 or len(set(names)) < len(names):
        raise UserError("The probe needs two or more different tasks: --tasks=davidson,solid.")
    size = min(max_examples, *(sum(1 for _ in data.train) for data in datasets))
    train = _draw(datasets, "train", size, seed)
    held_out = {split: _draw(datasets, split, max_examples, seed) for split in _HELD_OUT}
    # Repeats of training posts are dropped, since the model could simply remember them.
    seen = {strip_markers(text) for texts in train.values() for text in texts}
    for split, by_task in held_out.items():
        for name, texts in by_task.items():
            by_task[name] = [text for text in texts if strip_markers(text) not in seen]
            if not by_task[name]:
                raise UserError(
                    f"{name} has no {split} posts that the probe does not train on. "
                    "Choose tasks that do not share their posts."
                )

    views = {}
    with progress("Probing", len(_VIEWS), " models") as bar:
        for view, rewrite in _VIEWS.items():
            model = _train(train, rewrite, seed)
            views[view] = {split: _score(model, held_out[split], rewrite) for split in _HELD_OUT}
            bar.update()
    drawn = {"train": train, **held_out}
    return {
        "seed": seed,
        "posts": {name: {split: len(drawn[split][name]) for split in drawn} for name in names},
        "markers": {
            marker: {name: sum(map(bool, map(finds, train[name]))) / size for name in names}
            for marker, finds in MARKERS.items()
        },
        "guessing": 1 / len(names),
        "views": views,
    }


def _draw(datasets: Sequence[TaskData], split: str, size: int, seed: int) -> _Texts:
    return {
        data.name: [example.text for example in sample(data.splits[split], size, seed)]
        for data in datasets
    }


def _train(posts: _Texts, rewrite: Callable[[str], str], seed: int) -> LinearModel:
    targets = np.eye(len(posts)).tolist()
    return baselines.train_linear(
        (
            (rewrite(text), target)
            for texts, target in zip(posts.values(), targets, strict=True)
            for text in texts
        ),
        algorithm="svm",
        features="ngrams",  # The theses' features would lose entities and punctuation.
        multi_label=False,
        class_weights=None,
        seed=seed,
    )


def _score(model: LinearModel, posts: _Texts, rewrite: Callable[[str], str]) -> ProbeScore:
    recall = {
        name: float(np.mean(model.predict_proba(list(map(rewrite, texts))).argmax(1) == place))
        for place, (name, texts) in enumerate(posts.items())
    }
    return {"accuracy": statistics.fmean(recall.values()), "recall": recall}
