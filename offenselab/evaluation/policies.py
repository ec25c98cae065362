"""Chooses a policy's thresholds, and forecasts their effect where abuse has another rate.

Dev says how often a threshold catches an abusive post, and how often a harmless one. Those two
rates do not depend on how common abuse is, so they can be weighed by any base rate.
"""

import dataclasses
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from offenselab.evaluation.intervals import RESAMPLES, SEED, central_interval
from offenselab.evaluation.promises import RISK, RISK_OF_ONE, Cuts
from offenselab.settings.aim import Aim
from offenselab_lite.errors import UserError

PER = 10_000
_PRIOR_POSTS = 0.5  # With Jeffreys's prior, an outcome that dev lacks is still possible.
_ESTIMATION_ROUNDS = 500


class Estimate(NamedTuple):
    value: float
    low: float  # This and `high` are the ends of the 95% interval.
    high: float


class Forecast(NamedTuple):
    """Says what a policy will do. The counts are for every `PER` posts."""

    removals: Estimate
    wrong_removals: Estimate
    reviews: Estimate
    misses: Estimate
    precision: Estimate
    recall: Estimate


class Removal(NamedTuple):
    """Holds the scores by which a `Traffic`'s posts are removed, which leave self-harm out."""

    abusive: np.ndarray
    harmless: np.ndarray
    is_distress: (
        np.ndarray
    )  # It marks the `abusive` with only self-harm, which must not be removed.


@dataclasses.dataclass(frozen=True)
class Traffic:
    """Holds labelled posts' scores, which stand for traffic of which `base_rate` is abusive."""

    abusive: np.ndarray
    harmless: np.ndarray
    base_rate: float
    without_self_harm: Removal | None = None  # It is set if self-harm can send a post to review.

    @property
    def _removal(self) -> Removal:
        is_distress = np.zeros(len(self.abusive), bool)
        return self.without_self_harm or Removal(self.abusive, self.harmless, is_distress)

    def thresholds(self, aim: Aim, least_rate: float | None = None) -> tuple[float, float]:
        """Returns the score above which a post is reviewed, and the one above which it is removed.

        Where the base rate is an estimate, the precision holds down to `least_rate`.
        """
        if not (len(self.abusive) and len(self.harmless)):
            raise UserError(
                f"The dev set has {len(self.abusive):,} abusive and {len(self.harmless):,} "
                "harmless posts, and a policy needs both. Train with another --dev_file."
            )
        cuts = Cuts.of(self.abusive, self.harmless)
        review = remove = 1.0
        if aim.precision:
            risk = RISK_OF_ONE if aim.recall or aim.review_share else RISK
            review = remove = self._remove_above(aim.precision, least_rate or self.base_rate, risk)
        if aim.recall:
            review = min(remove, cuts.thresholds[cuts.for_recall(aim.recall)])
        elif aim.review_share and remove:
            removed = [int((scores > remove).sum()) for scores in self._removal[:2]]
            place = cuts.for_review_share(aim.review_share, self.base_rate, remove, removed)
            review = cuts.thresholds[place]
        return float(review), remove

    def _remove_above(self, precision: float, base_rate: float, risk: float) -> float:
        abusive, harmless, is_distress = self._removal
        if is_distress.all():
            raise UserError(
                "Dev has no harm but self_harm, for which no post is removed. Leave out "
                "--precision, and aim at a --recall or a --review_share."
            )
        cuts = Cuts.of(abusive[~is_distress], np.r_[harmless, abusive[is_distress]])
        place = cuts.for_precision(precision, base_rate * (1 - is_distress.mean()), risk)
        return float(cuts.thresholds[place])

    def least_base_rate(self, unlabelled: np.ndarray) -> float:
        """Returns a lower bound on the share of abuse among posts with these scores.

        Their mean score lies between that of harmless and of abusive posts, as far along as abuse
        is common. That is so whether or not the scores are calibrated.
        """
        gap = self.abusive.mean() - self.harmless.mean()
        rate = (unlabelled.mean() - self.harmless.mean()) / gap
        parts = ((1, unlabelled), (rate, self.abusive), (1 - rate, self.harmless))
        spread = np.sqrt(sum(share**2 * each.var() / len(each) for share, each in parts))
        return float(rate + ndtri(RISK_OF_ONE) * spread / abs(gap))

    def forecast(self, review_above: float, remove_above: float) -> Forecast:
        random = np.random.default_rng(SEED)

        removal = self._removal
        can_review = review_above < remove_above or bool(self.without_self_harm)

        def outcomes(scores: np.ndarray, to_remove_by: np.ndarray, share: float) -> np.ndarray:
            """Returns the posts kept, reviewed and removed: the expected count, then resamples."""
            places = np.where(to_remove_by > remove_above, 2, scores > review_above)
            counts = np.bincount(places, minlength=3)
            is_possible = np.array([True, can_review, remove_above < 1])
            weights = np.maximum((counts + _PRIOR_POSTS) * is_possible, 1e-9)
            return (
                PER
                * share
                * np.vstack([weights / weights.sum(), random.dirichlet(weights, RESAMPLES)]).T
            )

        abuse, distress = ~removal.is_distress, removal.is_distress
        missed, found, removed = outcomes(
            self.abusive[abuse], removal.abusive[abuse], self.base_rate * abuse.mean()
        )
        _, bothered, wronged = outcomes(self.harmless, removal.harmless, 1 - self.base_rate)
        if distress.any():
            missed, found, wronged = np.array([missed, found, wronged]) + outcomes(
                self.abusive[distress], removal.abusive[distress], self.base_rate * distress.mean()
            )
        precision = removed / np.maximum(removed + wronged, 1e-12)
        figures = (
            removed + wronged,
            wronged,
            found + bothered,
            missed,
            precision,
            1 - missed / (PER * self.base_rate),
        )
        return Forecast(
            *(Estimate(float(each[0]), *central_interval(each[1:])) for each in figures)
        )


def odds_shift(rate_then: float, rate_now: float) -> float:
    """Returns what to add to calibrated log-odds when abuse has become more or less common."""
    return float(np.log(rate_now / (1 - rate_now)) - np.log(rate_then / (1 - rate_then)))


def estimate_base_rate(harms: np.ndarray, dev_rate: float) -> float:
    """Estimates the share of abuse from unlabelled posts' scores (Saerens et al. 2002)."""
    rate, least = dev_rate, 1 / (len(harms) + 2)
    for _ in range(_ESTIMATION_ROUNDS):
        raised = harms * np.exp(odds_shift(dev_rate, rate))
        rate = float(np.clip(np.mean(raised / (raised + 1 - harms)), least, 1 - least))
    return rate
