"""Works out the figures of a page's charts, and where their marks go.

The templates draw them as SVG in percentages, not as a picture that is scaled. So a chart fits any
width with text of one size, and takes its colours from the page's light or dark theme.
"""

import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from offenselab.evaluation.scoring import Scored

_BINS = 10

_MOST_INTERVALS = 5
_SHADES = 10


class Bin(NamedTuple):
    low: float
    high: float
    answers: int
    confidence: float  # This is the mean probability that the model gave.
    frequency: float  # This share of the answers came true.


@dataclasses.dataclass(frozen=True)
class Calibration:
    bins: list[Bin]  # Empty bins are left out.
    expected_error: float


def calibrate(scored: Scored) -> Calibration:
    """Bins each post's likeliest label, or in a multi-label set each label that is known."""
    truth, probabilities = scored.truth, scored.probabilities
    if scored.labels.multi_label:
        claims, outcomes = probabilities[scored.is_known], truth[scored.is_known]
    else:
        claims = probabilities.max(axis=1)
        outcomes = truth[np.arange(len(truth)), probabilities.argmax(axis=1)]
    edges = np.linspace(0, 1, _BINS + 1)
    places = np.searchsorted(edges[1:-1], claims)
    bins = [
        Bin(
            edges[place],
            edges[place + 1],
            int((inside := places == place).sum()),
            float(claims[inside].mean()),
            float(outcomes[inside].mean()),
        )
        for place in np.unique(places)
    ]
    gaps = sum(each.answers * abs(each.confidence - each.frequency) for each in bins)
    return Calibration(bins, gaps / len(claims))


@dataclasses.dataclass(frozen=True)
class Axis:
    ticks: list[float]

    def place(self, value: float) -> float:
        """Returns the value's place, as a percentage of the way from the first tick to the last."""
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)


@dataclasses.dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis
    points: Sequence[Sequence[float]]

    @property
    def marks(self) -> list[tuple[float, float]]:
        """Returns each point's place, in percent from the left and from the top."""
        return [(self.x.place(x), round(100 - self.y.place(y), 2)) for x, y in self.points]


def curve(points: Sequence[Sequence[float]]) -> Plot:
    """Plots pairs of a step and a value."""
    steps, values = zip(*points, strict=True)
    x = round_axis(0, max(steps), least_interval=1)
    return Plot(x, round_axis(min(values), max(values), least_interval=0.01), points)


def reliability(bins: Sequence[Bin]) -> Plot:
    axis = Axis([0, 0.2, 0.4, 0.6, 0.8, 1])
    return Plot(axis, axis, [(each.confidence, each.frequency) for each in bins])


def round_axis(low: float, high: float, least_interval: float) -> Axis:
    """Makes an axis with ticks at round numbers, which spans at least `low` to `high`."""
    rough = max((high - low) / _MOST_INTERVALS, least_interval)
    power = 10 ** math.floor(math.log10(rough))
    interval = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first = math.floor(low / interval)
    last = max(math.ceil(high / interval), first + 1)
    return Axis([round(tick * interval, 10) for tick in range(first, last + 1)])


def shade(value: float, low: float, high: float) -> str:
    """Returns the style class of a heat map's cell."""
    share = (value - low) / (high - low) if high > low else 0
    return f"shade-{round(share * _SHADES)}"
