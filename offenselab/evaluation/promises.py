"""Chooses thresholds by confidence bounds, so that a promised rate holds on posts like dev's.

The threshold that just meets an aim on dev misses it on new posts about half of the time. Here a
threshold counts only if dev rules out that it falls short.
"""

import dataclasses
from collections.abc import Callable

import numpy as np
from scipy.special import betainc, gammaincinv

from offenselab.evaluation.scoring import Scored
from offenselab.settings.aim import Aim
from offenselab_lite.errors import UserError, choose

RISK = 0.05  # This share of policies may fall short of one of their promises.
RISK_OF_ONE = RISK / 2  # A policy makes two promises at most.
LEAST_POSTS = 10  # A precision or recall over fewer posts says next to nothing.

_STARTS = 3
_GROWTHS = 1.1 ** np.arange(1, 73)  # They reach about a thousand times the dev set's size.
_LEVELS = np.arange(99, 0, -1) / 100


@dataclasses.dataclass(frozen=True)
class Cuts:
    """Lists each threshold that parts the dev posts, lowest first, and counts those above it."""

    thresholds: np.ndarray
    caught: np.ndarray  # These posts have the label.
    alarms: np.ndarray  # These posts lack it.
    having: float  # This and `lacking` count all of dev's posts, with the label and without.
    lacking: float

    @classmethod
    def of(cls, having: np.ndarray, lacking: np.ndarray) -> "Cuts":
        """Makes the cuts from the scores of the posts with the label, and of those without."""
        scores = np.unique(np.r_[having, lacking, 0, 1])
        thresholds = np.r_[0, (scores[1:] + scores[:-1]) / 2, 1]
        caught, alarms = (
            len(each) - np.sort(each).searchsorted(thresholds, "right")
            for each in (having, lacking)
        )
        return cls(thresholds, caught, alarms, len(having), len(lacking))

    def for_precision(
        self, level: float, base_rate: float | None = None, risk: float = RISK
    ) -> int:
        """Returns the place of the threshold that catches the most. The default rate is dev's."""
        # False alarms are weighted, so that the label is as rare on dev as it is in traffic.
        weight = (1 - base_rate) / base_rate * self.having / self.lacking if base_rate else 1.0
        where = f" where {base_rate:.1%} of posts are abusive" if base_rate else ""
        place = self._kept(
            level,
            lambda cuts, aim: cuts._lowest_precise(aim, weight, risk),
            f"a precision of {level:g}{where}",
        )
        return int(np.flatnonzero(self.caught == self.caught[place])[-1])

    def for_recall(self, level: float) -> int:
        """Returns the place of the highest threshold that still catches `level` of the posts."""
        return self._kept(level, Cuts._highest_catching, f"a recall of {level:g}")

    def for_review_share(
        self, share: float, base_rate: float, remove_above: float, removed: list[int]
    ) -> int:
        """Returns the place of the lowest threshold that sends at most `share` to review.

        `removed` counts the posts with the label and without it that are removed, and so need no
        review. The bound is Fay and Feuer's (1997), for a weighted sum of counts.
        """
        weights = np.array([base_rate / self.having, (1 - base_rate) / self.lacking])
        counts = (np.c_[self.caught, self.alarms] - removed)[self.thresholds < remove_above]
        mean = counts @ weights + weights.max()
        variance = counts @ weights**2 + weights.max() ** 2
        most = gammaincinv(mean**2 / variance, 1 - RISK_OF_ONE) * variance / mean
        if not (most <= share).any():
            raise UserError(
                f"Dev is too small to promise a review share of {share:g}. "
                f"{more_posts(self.having + self.lacking, most.min() / share)}"
            )
        return int(np.argmax(most <= share))

    def _highest_catching(self, level: float) -> int | None:
        safe = np.flatnonzero(_is_above(level, self.caught, self.having - self.caught, RISK_OF_ONE))
        return int(safe[-1]) if len(safe) else None

    def _lowest_precise(self, level: float, weight: float, risk: float) -> int | None:
        """Lowers the threshold from a few starts, each time until dev first fails to back it.

        Among hundreds of thresholds some would pass by luck. Stopping at the first failure spends
        the risk only once for each start: this is fixed-sequence testing.
        """
        on_dev, risk = level * weight / (level * weight + 1 - level), risk / _STARTS
        # Even without a false alarm, it takes this many catches to back the level.
        fewest = np.ceil(np.log(risk) / np.log(on_dev))
        if fewest > self.caught[0]:
            return None
        failures = np.r_[-1, np.flatnonzero(~_is_above(on_dev, self.caught, self.alarms, risk))]
        ends = []
        for catches in np.geomspace(fewest, self.caught[0], _STARTS, endpoint=False):
            start = np.flatnonzero(self.caught >= catches)[-1]
            if (failure := failures[failures <= start][-1]) < start:
                ends.append(int(failure) + 1)
        return min(ends, default=None)

    def _kept(self, level: float, find: Callable[["Cuts", float], int | None], promise: str) -> int:
        """Returns the place that `find` gives, or else says in an error what it would take."""
        if (place := find(self, level)) is not None:
            return place
        most = next((low for low in _LEVELS[level > _LEVELS] if find(self, low) is not None), None)
        instead = f" The most that it can promise now is {most:g}." if most else ""
        for growth in _GROWTHS:
            place = find(self._grown(growth), level)
            if place is not None and self.caught[place] >= min(LEAST_POSTS, self.having):
                needed = more_posts(self.having + self.lacking, growth)
                raise UserError(f"Dev is too small to promise {promise}. {needed}{instead}")
        raise UserError(f"No threshold gives {promise} on dev. Train a better model.{instead}")

    def _grown(self, growth: float) -> "Cuts":
        counts = (self.caught, self.alarms, self.having, self.lacking)
        return Cuts(self.thresholds, *(growth * each for each in counts))  # type: ignore[arg-type]


def more_posts(posts: float, growth: float) -> str:
    """Returns advice for when a dev set of `posts` must be `growth` times as large."""
    more = np.ceil(posts * (growth - 1))
    step = 10 ** max(0, np.floor(np.log10(max(more, 1))) - 1)
    return (
        f"It takes about {np.ceil(more / step) * step:,.0f} more judged posts like its "
        f"{posts:,.0f}: train with them all as --dev_file."
    )


def _is_above(level: float, hits: np.ndarray, misses: np.ndarray, risk: float) -> np.ndarray:
    """Tells whether Clopper and Pearson's lower bound on the share of hits reaches `level`."""
    return (hits > 0) & (betainc(np.maximum(hits, 1), misses + 1, level) <= risk)


def choose_threshold(dev: Scored, aim: Aim) -> float:
    """Returns the best threshold by the other measure, among those that dev shows to meet `aim`."""
    label = choose("label", str(aim.label), {name: n for n, name in enumerate(dev.labels.names)})
    dev = dev.of_label(label)
    scores, is_label = dev.probabilities[:, 0], dev.truth[:, 0]
    if not is_label.any():
        raise UserError(f"No dev post is labelled {aim.label}. Train with a --dev_file of some.")
    cuts = Cuts.of(scores[is_label], scores[~is_label])
    if aim.precision:
        return float(cuts.thresholds[cuts.for_precision(aim.precision)])
    precision = cuts.caught / np.maximum(cuts.caught + cuts.alarms, 1)
    return float(cuts.thresholds[precision[: cuts.for_recall(aim.levels["recall"]) + 1].argmax()])
