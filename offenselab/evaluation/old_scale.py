"""Fits a model's scores to those of another service, and measures how well the two agree."""

from typing import TypedDict

import numpy as np

from offenselab.evaluation.intervals import rate_interval
from offenselab_lite.decisions import SELF_HARM
from offenselab_lite.labels import LabelScheme
from offenselab_lite.matched import ScoreMap
from offenselab_lite.predictor import log_odds, log_sigmoid

LEVELS = (0.5, 0.7, 0.9)  # Agreement is reported at these scores.

_POSTS_TO_BACK_A_LEVEL = 5  # A level needs this many posts on each side of it.
_EDGE_OF_FLAGGED = 0.2
_ENDS = np.array([0.0001, 0.001, 0.003, 0.01, 0.02, 0.05, 0.15])
_CURVE_LEVELS = np.sort(np.r_[_ENDS, np.arange(1, 10) / 10, 1 - _ENDS])
_LEAST_OWN_WEIGHT = 0.01


class Agreement(TypedDict):
    """Compares the two services on one label, when both flag the posts that reach `level`."""

    label: str
    level: float
    posts: int
    agreement: float  # Both services decide alike on this share of the posts.
    interval: list[float]  # This is the 95% interval of the agreement.
    old_share: float  # The old service flags this share of the posts.
    new_share: float


def fit_map(probabilities: np.ndarray, old: np.ndarray, scheme: LabelScheme, name: str) -> ScoreMap:
    """Ranks the posts as the old scores do, and lets as many reach each level as did then.

    All the labels help with the ranking, since services draw their lines differently: to
    Perspective, swearing is toxic. Self-harm stays apart, so that it never counts as abuse.
    """
    logits = log_odds(probabilities)
    is_own = np.array([label == name for label in scheme.names])
    may_help = np.array([SELF_HARM not in (label, name) for label in scheme.names])
    weights = _weights(logits, old, is_own, may_help)
    means, old = np.sort(logits @ weights), np.sort(old)
    lowest, highest = backed_range(old)
    levels = _CURVE_LEVELS[(lowest < _CURVE_LEVELS) & (highest >= _CURVE_LEVELS)]
    if not len(levels):  # The old scores are all close together.
        levels = np.array([old.mean()])
    # A rounded score that equals a level has reached it, so the level is sought just below.
    ours = np.interp(np.nextafter(levels, 0), old, means)
    return ScoreMap(name, weights.tolist(), ours.tolist(), log_odds(levels).tolist())


def backed_range(old: np.ndarray) -> tuple[float, float]:
    """Returns the lowest and the highest level that these scores have enough posts around."""
    lowest, highest = np.sort(old)[[_POSTS_TO_BACK_A_LEVEL - 1, -_POSTS_TO_BACK_A_LEVEL]]
    # In a log of only the flagged posts, the lowest levels would take in every harmless post.
    return (np.quantile(old, _EDGE_OF_FLAGGED) if lowest >= LEVELS[0] else lowest), highest


def _weights(
    logits: np.ndarray, old: np.ndarray, is_own: np.ndarray, may_help: np.ndarray
) -> np.ndarray:
    """Fits a logistic regression with no negative weight. Few posts leave it near its start."""
    from scipy.optimize import Bounds, minimize

    inputs = np.c_[logits - logits.mean(axis=0), np.ones(len(old))]
    start = np.r_[is_own, 0.0]

    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        fitted, distance = inputs @ values, np.r_[(values - start)[:-1], 0]
        loss = np.logaddexp(0, fitted).sum() - old @ fitted + distance @ distance / 2
        return loss, (np.exp(log_sigmoid(fitted)) - old) @ inputs + distance

    lowest = np.r_[_LEAST_OWN_WEIGHT * is_own, -np.inf]
    highest = np.r_[np.where(is_own | may_help, np.inf, 0), np.inf]
    best = minimize(
        loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=Bounds(lowest, highest)
    )
    return best.x[:-1] / best.x[:-1].sum()


def agreements(new: np.ndarray, old: np.ndarray, names: tuple[str, ...]) -> list[Agreement]:
    """Compares two `[posts, labels]` arrays at each level. Old scores of NaN are left out."""
    found = []
    for label, ours, theirs in zip(names, new.T, old.T, strict=True):
        is_known = ~np.isnan(theirs)
        for level in LEVELS if is_known.any() else ():
            now, then = ours[is_known] >= level, theirs[is_known] >= level
            same = int((now == then).sum())
            found.append(
                Agreement(
                    label=label,
                    level=level,
                    posts=len(now),
                    agreement=same / len(now),
                    interval=list(rate_interval(same, len(now))),
                    old_share=float(then.mean()),
                    new_share=float(now.mean()),
                )
            )
    return found
