"""Scores labelled posts with a predictor, and measures its answers."""

import dataclasses
import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from offenselab.console import progress
from offenselab.data.examples import MAJORITY, Example
from offenselab.evaluation.metrics import Metrics, f1_by_label
from offenselab_lite.decisions import rule_of
from offenselab_lite.labels import LabelScheme
from offenselab_lite.predictor import Predictor, decide

_POSTS_AT_ONCE = 512


@dataclasses.dataclass(frozen=True)
class Scored:
    """Holds a model's answers beside the truth. Every array has the shape `[posts, labels]`."""

    labels: LabelScheme
    ids: list[str]
    truth: np.ndarray  # It is boolean, as are `decided` and `known`.
    probabilities: np.ndarray
    decided: np.ndarray | None = None  # A rule's decisions replace the likeliest labels.
    known: np.ndarray | None = None  # Where it is False, `truth` says nothing. None is all True.
    untaught: tuple[str, ...] = ()  # Macro-F1 leaves out these labels, which were never learnt.

    @property
    def is_known(self) -> np.ndarray:
        """Returns `known`, but always as an array."""
        return np.ones(self.truth.shape, bool) if self.known is None else self.known

    def _counted(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the cells that macro-F1 counts, and the labels that it is the mean of.

        A label that was not taught, or that no post has, says nothing of the model. Such labels
        count only where there are no others.
        """
        taught = self.is_known & [name not in self.untaught for name in self.labels.names]
        cells = taught if taught.any() else self.is_known
        is_present = (self.truth & cells).any(axis=0)
        return cells, is_present if is_present.any() else cells.any(axis=0)

    @property
    def decisions(self) -> np.ndarray:
        """Returns the labels that each post was given, as boolean `[posts, labels]`."""
        return decide(self.probabilities, self.labels) if self.decided is None else self.decided

    @property
    def macro_f1(self) -> float:
        return float(f1_by_label(*self.judged()).mean())

    @property
    def judged_names(self) -> list[str]:
        """Names the columns that `judged` returns."""
        return list(self.labels.marked(self._counted()[1]))

    def judged(self, *others: np.ndarray) -> list[np.ndarray]:
        """Returns the truth, the decisions and any other model's, where macro-F1 counts them."""
        cells, labels = self._counted()  # F1 ignores a cell that is False in truth and decision.
        return [(each & cells)[:, labels] for each in (self.truth, self.decisions, *others)]

    def measured(self) -> Metrics:
        """Returns precision, recall, F1 and confusion, over the cells whose truth is known."""
        names, known = self.labels.names, self.is_known
        truth, decisions = self.truth & known, self.decisions & known
        hits, support = (truth & decisions).sum(axis=0), truth.sum(axis=0)
        columns = {
            "precision": hits / np.maximum(decisions.sum(axis=0), 1),
            "recall": hits / np.maximum(support, 1),
            "f1": f1_by_label(truth, decisions),
            "support": support,
        }
        metrics = Metrics(
            macro_f1=self.macro_f1,
            weighted_f1=float(columns["f1"] @ support / max(support.sum(), 1)),
            accuracy=float((truth == decisions).all(axis=1).mean()),
            labels=list(names),
            confusion=(truth.T.astype(int) @ decisions).tolist(),
            per_class={
                names[label]: {name: values[label].item() for name, values in columns.items()}
                for label in np.flatnonzero(known.any(axis=0))
            },
        )
        if self.labels.multi_label:
            self._add_figures_of_each_label(metrics)
        if self.known is not None:
            metrics["posts"] = len(truth)
        if self.untaught:
            metrics["untaught"] = list(self.untaught)
        return metrics

    def _add_figures_of_each_label(self, metrics: Metrics) -> None:
        from sklearn.metrics import average_precision_score, roc_auc_score

        rankings = {"roc_auc": roc_auc_score, "average_precision": average_precision_score}
        metrics["confusion"] = []
        for label, name in enumerate(self.labels.names):
            one = self.of_label(label)
            has, given, shares = one.truth[:, 0], one.decisions[:, 0], one.probabilities[:, 0]
            counts = np.bincount(2 * has + given, minlength=4)
            metrics["confusion"].append(counts.reshape(2, 2).tolist())
            is_defined = has.any() and not has.all()
            for key, rank in rankings.items() if len(has) else ():
                metrics["per_class"][name][key] = float(rank(has, shares)) if is_defined else None
        areas = [each.roc_auc for each in metrics.per_class.values() if each.roc_auc is not None]
        metrics["roc_auc"] = float(np.mean(areas)) if areas else None

    def of_label(self, label: int) -> "Scored":
        """Returns one independent label alone, on the posts that it is known for."""
        is_known = self.is_known[:, label]
        scheme = LabelScheme((self.labels.names[label],), multi_label=True)
        ids = list(itertools.compress(self.ids, is_known))
        return Scored(scheme, ids, *self._cells(np.s_[is_known, label, None]))

    def of_labels(self, places: list[int]) -> "Scored":
        """Returns the labels at these places, in that order."""
        labels = dataclasses.replace(self.labels, names=tuple(self.labels.names[p] for p in places))
        return Scored(labels, self.ids, *self._cells(np.s_[:, places]))

    def of_rows(self, rows: np.ndarray) -> "Scored":
        """Returns the posts at these places."""
        ids = [self.ids[row] for row in rows]
        return Scored(self.labels, ids, *self._cells(rows), self.untaught)

    def _cells(self, index: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        return (
            self.truth[index],
            self.probabilities[index],
            self.decisions[index],
            self.is_known[index],
        )

    def with_probabilities(self, probabilities: np.ndarray) -> "Scored":
        """Returns the same posts with another model's answers."""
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
    known = ~np.isnan(shares) if np.isnan(shares).any() else None
    return Scored(labels, list(ids), shares >= MAJORITY, probabilities, decided, known)
