"""How sure a cascade's fast model must be for its answer to stand."""

import numpy as np

from offenselab.evaluation.intervals import resampled_f1
from offenselab.evaluation.scoring import Scored
from offenselab_lite.errors import UserError

_SHARES = np.linspace(0, 1, 101)[:-1][::-1]  # Of the posts, for the slow model.
_RISK = 0.05


def choose_cutoff(slow: Scored, fast: Scored, margins: np.ndarray, tolerance: float) -> float:
    """Lowers the cut-off until the cascade may lose more macro-F1 on dev than `tolerance`.

    It goes by the paired bootstrap's bound and not by the loss itself, since one lucky dev set
    would otherwise hand every post to the fast model.
    """
    chosen = None
    for cutoff in np.quantile(margins, _SHARES):
        cascade = np.where(margins[:, None] >= cutoff, fast.decisions, slow.decisions)
        truth, *systems = slow.judged(cascade)
        scores = resampled_f1(truth, systems).mean(axis=2)
        if np.quantile(scores[:, 0] - scores[:, 1], 1 - _RISK) > tolerance:
            break
        chosen = float(cutoff)
    if chosen is None:
        raise UserError(
            f"Even its surest answers may cost the linear model more than {tolerance:g} of "
            "macro-F1 on dev. Raise --tolerance, or train with a larger dev set."
        )
    return chosen
