"""The algorithms of the linear models, each fed one batch at a time."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.linear_model import SGDClassifier
from sklearn.naive_bayes import MultinomialNB

from offenselab_lite.linear.features import DEFAULT_PENALTY, Features

UNKNOWN = -1  # It marks an unknown label among targets of 0 and 1.

_PENALTY_ROWS = 20_000  # Beyond this many rows, the penalty falls with their square root.
_LOGITS_PER_MARGIN = 2.0  # A post on the SVM's margin gets a probability of 0.88.


@dataclass(frozen=True)
class Problem:
    features: Features
    multi_label: bool
    rows: int
    positives: np.ndarray  # This counts the rows that have each label.
    class_weights: np.ndarray  # Each label has one weight.

    @property
    def balance(self) -> np.ndarray:
        """Returns the class weights, scaled to average 1 a row so that the penalty holds."""
        if self.multi_label:
            return self.class_weights
        return self.class_weights * self.rows / (self.positives @ self.class_weights)


class Learner(Protocol):
    link: str

    def learn(self, vectors: sparse.csr_matrix, targets: np.ndarray, progress: float) -> None:
        """Learns from a batch. `progress` is the share of training that is done after it."""

    def solution(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the kernel, `[columns, labels]`, and the bias."""


class SgdLearner:
    """Learns each label against the rest, by stochastic gradient descent."""

    def __init__(self, problem: Problem, loss: str, penalty: float, scale: float = 1.0) -> None:
        self.link = "sigmoid" if problem.multi_label else "one_vs_rest"
        self._problem = problem
        self._scale = scale
        labels = len(problem.positives)
        self._mirrored = labels == 2 and not problem.multi_label  # One classifier serves both.
        alpha = penalty * math.sqrt(min(1, _PENALTY_ROWS / problem.rows))
        self._classifiers = [
            SGDClassifier(loss=loss, alpha=alpha, shuffle=False, random_state=0)
            for _ in range(1 if self._mirrored else labels)
        ]
        self._sum: np.ndarray = np.zeros(())
        self._summed = 0

    def learn(self, vectors: sparse.csr_matrix, targets: np.ndarray, progress: float) -> None:
        balance = self._problem.balance
        # As in scikit-learn, "the rest" weighs 1 unless it is a single class.
        weights = np.where(targets, balance, balance[1] if self._mirrored else 1.0)
        for label, classifier in enumerate(self._classifiers):
            _fit_known(classifier, vectors, targets[:, label], 2, weights[:, label])
        if progress > 0.5 and (self._problem.features.averages_weights or progress >= 1):
            latest = [
                np.append(each.coef_, each.intercept_)
                if hasattr(each, "coef_")
                else np.zeros(vectors.shape[1] + 1)
                for each in self._classifiers
            ]
            self._sum = self._sum + np.array(latest)
            self._summed += 1

    def solution(self) -> tuple[np.ndarray, np.ndarray]:
        mean = self._sum.T * (self._scale / self._summed)
        if self._mirrored:
            mean = np.hstack([mean, -mean])
        return mean[:-1], mean[-1]


class NaiveBayesLearner:
    """Multinomial naive Bayes: one model over all classes, or one a label if multi-label."""

    def __init__(self, problem: Problem) -> None:
        self.link = "sigmoid" if problem.multi_label else "softmax"
        self._problem = problem
        self._models = [
            MultinomialNB() for _ in range(len(problem.positives) if problem.multi_label else 1)
        ]

    def learn(self, vectors: sparse.csr_matrix, targets: np.ndarray, progress: float) -> None:
        balance, self._columns = self._problem.balance, vectors.shape[1]
        if self._problem.multi_label:
            answers, classes, weights = targets.astype(int), 2, np.where(targets, balance, 1.0)
        else:
            answers, classes = targets.argmax(axis=1, keepdims=True), targets.shape[1]
            weights = balance[answers]
        with np.errstate(divide="ignore"):  # The prior of a class that has had no rows is log 0.
            for label, model in enumerate(self._models):
                _fit_known(model, vectors, answers[:, label], classes, weights[:, label])

    def solution(self) -> tuple[np.ndarray, np.ndarray]:
        tables = [
            np.vstack([model.feature_log_prob_.T, model.class_log_prior_])
            if hasattr(model, "classes_")
            else np.zeros((self._columns + 1, 2))
            for model in self._models
        ]
        scores = np.hstack([*map(np.diff, tables)]) if self._problem.multi_label else tables[0]
        return scores[:-1], scores[-1]


def _fit_known(
    model: Any, vectors: sparse.csr_matrix, answers: np.ndarray, classes: int, weights: np.ndarray
) -> None:
    known = answers != UNKNOWN
    if known.any():
        rows = vectors if known.all() else vectors[known]
        # On a small file, scikit-learn's checks would take most of the time.
        first_classes = None if hasattr(model, "classes_") else np.arange(classes)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            model.partial_fit(rows, answers[known], first_classes, weights[known])


LEARNERS: Mapping[str, Callable[[Problem], Learner]] = {
    "svm": lambda problem: SgdLearner(
        problem, "hinge", problem.features.svm_penalty, _LOGITS_PER_MARGIN
    ),
    "lr": lambda problem: SgdLearner(problem, "log_loss", DEFAULT_PENALTY),
    "nb": NaiveBayesLearner,
}
