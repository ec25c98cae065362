"""A predictor's answers on labelled posts."""

import dataclasses
import itertools
from collections.abc import Iterable

import numpy as np

from offenselab.console import progress
from offenselab.data import Example, LabelScheme
from offenselab.data.examples import MAJORITY
from offenselab.evaluation.figures import Metrics
from offenselab.evaluation.metrics import f1_by_label, judged_labels, measure, where_known
from offenselab_lite.decisions import rule_of
from offenselab_lite.predictor import Predictor, decide

_POSTS_AT_ONCE = 512


@dataclasses.dataclass(frozen=True)
class Scored:
    labels: LabelScheme
    ids: list[str]
    truth: np.ndarray  # Boolean [posts, labels].
    probabilities: np.ndarray  # [posts, labels]
    decided: np.ndarray | None = None  # Where a rule decided, and not the likeliest label.
    # Boolean [posts, labels]. Where it is False, `truth` says nothing. None if all is known.
    known: np.ndarray | None = None
    untaught: tuple[str, ...] = ()  # Labels that the model never learnt, which macro-F1 leaves out.

    @property
    def is_known(self) -> np.ndarray:
        """`known`, always as an array."""
        return np.ones(self.truth.shape, bool) if self.known is None else self.known

    @property
    def _counted(self) -> np.ndarray:
        """The known cells of the labels that were taught, or of all if there are no such."""
        taught = self.is_known & [name not in self.untaught for name in self.labels.names]
        return taught if taught.any() else self.is_known

    @property
    def decisions(self) -> np.ndarray:
        """Boolean `[posts, labels]`."""
        return decide(self.probabilities, self.labels) if self.decided is None else self.decided

    @property
    def macro_f1(self) -> float:
        return float(f1_by_label(*self.judged()).mean())

    @property
    def judged_names(self) -> list[str]:
        """The labels of the columns that `judged` gives."""
        return list(itertools.compress(self.labels.names, judged_labels(self.truth, self._counted)))

    def judged(self, *others: np.ndarray) -> list[np.ndarray]:
        """The truth, the decisions and any other model's, as far as the truth is known."""
        return where_known(self._counted, self.truth, self.decisions, *others)

    def measured(self) -> Metrics:
        metrics = measure(self.truth, self.probabilities, self.labels, self.decisions, self.known)
        if self.untaught:
            metrics.update(macro_f1=self.macro_f1, untaught=list(self.untaught))
        return metrics

    def of_label(self, label: int) -> "Scored":
        """One independent label, on the posts that it is known for."""
        rows = np.flatnonzero(self.is_known[:, label])
        truth, probabilities, decided = (
            each[rows, label, None] for each in (self.truth, self.probabilities, self.decisions)
        )
        scheme = LabelScheme((self.labels.names[label],), multi_label=True)
        ids = list(itertools.compress(self.ids, self.is_known[:, label]))
        return Scored(scheme, ids, truth, probabilities, decided)

    def of_rows(self, rows: np.ndarray) -> "Scored":
        """The posts at these places."""
        arrays = (self.truth, self.probabilities, self.decisions, self.is_known)
        truth, probabilities, decided, known = (each[rows] for each in arrays)
        ids = [self.ids[row] for row in rows]
        return Scored(self.labels, ids, truth, probabilities, decided, known, self.untaught)

    def with_probabilities(self, probabilities: np.ndarray) -> "Scored":
        """Another model's answers on the same posts."""
        return dataclasses.replace(self, probabilities=probabilities, decided=None)


def score(predictor: Predictor, examples: Iterable[Example], description: str) -> Scored:
    ids, texts, targets = zip(*examples, strict=True)
    parts = []
    with progress(description, len(texts), " posts") as bar:
        for first in range(0, len(texts), _POSTS_AT_ONCE):
            parts.append(predictor.predict_proba(texts[first : first + _POSTS_AT_ONCE]))
            bar.update(len(parts[-1]))
    labels, probabilities = predictor.labels, np.concatenate(parts)
    decided = rule_of(predictor).decide(probabilities, labels)
    shares = np.array(targets, float)
    known = ~np.isnan(shares)
    return Scored(
        labels,
        list(ids),
        shares >= MAJORITY,
        probabilities,
        decided,
        None if known.all() else known,
    )
