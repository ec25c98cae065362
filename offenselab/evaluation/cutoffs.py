"""Chooses how sure a cascade's fast model must be for its answer to stand."""

from collections.abc import Sequence

import numpy as np

from offenselab.evaluation.intervals import resampled_f1
from offenselab.evaluation.promises import RISK_OF_ONE, more_posts
from offenselab.evaluation.scoring import Scored
from offenselab_lite.errors import UserError

_SHARES = np.linspace(0, 1, 101)[:-1][::-1]  # The slow model may get these shares of the posts.
_RESAMPLES = 2000


def choose_cutoff(
    slow: Scored, fast: Scored, margins: np.ndarray, tolerance: float, promised: Sequence[int] = ()
) -> float:
    """Lowers the cut-off until the cascade may lose more macro-F1 than `tolerance`.

    `promised` are the places of the labels that have a threshold. No decision on them may change
    on dev, so that the bound by which the threshold was chosen is the cascade's too.
    """
    chosen, kept = None, list(promised)
    for cutoff in np.quantile(margins, _SHARES):
        cascade = np.where(margins[:, None] >= cutoff, fast.decisions, slow.decisions)
        loss = _most_lost(slow, cascade)
        if loss > tolerance or (cascade != slow.decisions)[:, kept].any():
            break
        chosen = float(cutoff)
    if chosen is not None:
        return chosen
    if loss <= tolerance:
        raise UserError(
            "Even the linear model's surest answers would change what the threshold promises. "
            "Make the cascade from the run before the threshold, and then set a policy."
        )
    raise UserError(
        f"Dev is too small to promise that at most {tolerance:g} of macro-F1 is lost. "
        f"{more_posts(len(margins), loss / tolerance)} "
        f"Or pass --tolerance={np.ceil(1000 * loss) / 1000:g}."
    )


def _most_lost(slow: Scored, decisions: np.ndarray) -> float:
    """Returns an upper bound on the macro-F1 that the cascade loses, by the paired bootstrap.

    A bootstrap takes a mistake that dev happens to lack for one that never occurs. So one post is
    added, of the rarest label, that only the cascade gets wrong.
    """
    truth, before, cascade = slow.judged(decisions)
    labels, order = np.eye(truth.shape[1], dtype=bool), np.argsort(truth.sum(axis=0))
    right, wrong = (
        labels[order[0]],
        labels[order[-1]] & (not slow.labels.multi_label and len(order) > 1),
    )
    systems = [np.vstack([before, right]), np.vstack([cascade, wrong])]
    scores = resampled_f1(np.vstack([truth, right]), systems, _RESAMPLES).mean(axis=2)
    return float(np.quantile(scores[:, 0] - scores[:, 1], 1 - RISK_OF_ONE))
