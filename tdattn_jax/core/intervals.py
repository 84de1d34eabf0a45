"""Intervals and paired tests for a mean over frames, where only whole units are independent.

A unit is a stimulus: all the frames of all the clips that show one piece of media.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

Interval = tuple[float, float] | None
"""95%. None with fewer than two units."""

_TAIL = 0.025
_NO_VARIANCE = 1e-24
_MOST_LOG_RATIO = np.log(20)
"""With two or three units, the log scale would give an end that means nothing."""
_FEWEST_DIFFERING = 3
"""Fewer units on which two models differ say little about how often that happens."""


class Scale(NamedTuple):
    """The values that a score can take."""

    low: float = -np.inf
    high: float = np.inf
    share: bool = False
    """It lies in 0 to 1, and whole units can be at either end, as with an accuracy."""


UNBOUNDED, SHARE = Scale(), Scale(0, 1, share=True)


class PairedTest(NamedTuple):
    difference: float
    interval: Interval
    p_value: float | None
    """Two-sided. It is below 0.05 exactly when the interval excludes 0."""


@dataclass(frozen=True)
class Units:
    """Each unit's mean, and its number of frames."""

    means: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, values: ArrayLike, units: ArrayLike) -> "Units":
        """Values that are NaN do not count."""
        scores = np.asarray(values, float)
        known = ~np.isnan(scores)
        codes = pd.factorize(np.asarray(units)[known])[0]
        counts = np.bincount(codes)
        return cls(np.bincount(codes, scores[known]) / counts, counts)

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def weights(self) -> np.ndarray:
        return self.counts / self.counts.sum()

    @property
    def effective(self) -> float:
        """How many units of one size would be as informative (Kish, 1965)."""
        return float(1 / (self.weights @ self.weights))

    @property
    def mean(self) -> float:
        return float(self.weights @ self.means)


def mean_interval(units: Units, scale: Scale = UNBOUNDED) -> Interval:
    if len(units) < 2:
        return None
    if scale.share:
        return _share_bound(units, 0), _share_bound(units, 1)
    student = _Student.of(units)
    mean, margin = student.mean, student.margin
    ends = [mean - margin, mean + margin, student.tail_end, *_stretched(mean, margin, scale)]
    return max(float(min(ends)), scale.low), min(float(max(ends)), scale.high)


def paired_test(differences: Units, scale: Scale = UNBOUNDED) -> PairedTest:
    """Of one model's scores minus another's on the same frames. `scale` is that of the scores."""
    if len(differences) < 2:
        return PairedTest(differences.mean, None, None)
    student = _Student.of(differences, _unseen_variance(differences, scale))
    mean, span = student.mean, scale.high - scale.low
    ends = [mean - student.margin, mean + student.margin]
    if student.skew * mean > 0:  # Towards 0 the test decides: equal models differ symmetrically.
        ends.append(student.tail_end)
    interval = max(float(min(ends)), -span), min(float(max(ends)), span)
    return PairedTest(mean, interval, student.p_value)


def widened(interval: Interval, mean: float, margin: float, scale: Scale = UNBOUNDED) -> Interval:
    """For a further, independent source of error with this 95% `margin`."""
    if interval is None:
        return None
    below, above = np.hypot(np.subtract(interval, mean), margin).tolist()
    return max(mean - below, scale.low), min(mean + above, scale.high)


def holm(p_values: ArrayLike) -> np.ndarray:
    """Adjusted so that the chance of any false finding among them stays below the level."""
    values = np.asarray(p_values, float)
    order = values.argsort()
    adjusted = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return adjusted.clip(max=1)[order.argsort()]


@dataclass(frozen=True)
class _Student:
    """Student's t for a weighted mean. With units of one size it is the usual one."""

    mean: float
    error: float
    freedom: float
    skew: float
    """Of the mean, not of one unit."""

    @classmethod
    def of(cls, units: Units, more_variance: float = 0) -> "_Student":
        """The variance is Bell and McCaffrey's (2002), for units whose means vary alike."""
        weights = units.weights
        parts = weights * (units.means - units.mean)
        variance = (parts**2 / (1 - 2 * weights + 1 / units.effective)).sum() + more_variance
        skew = (parts**3).sum() / variance**1.5 if variance > _NO_VARIANCE else 0
        return cls(units.mean, variance**0.5, max(1, units.effective - 1), skew)

    @property
    def margin(self) -> float:
        return self._critical * self.error

    @property
    def tail_end(self) -> float:
        """The end on the side of the longer tail, by Johnson's (1978) correction for skew."""
        beyond = self.skew * (2 * self._critical**2 + 1) / 6 * self.error
        return self.mean + np.sign(self.skew) * self.margin + beyond

    @property
    def p_value(self) -> float:
        if not self.error:
            return float(self.mean == 0)
        return float(2 * special.stdtr(self.freedom, -abs(self.mean) / self.error))

    @property
    def _critical(self) -> float:
        return special.stdtrit(self.freedom, 1 - _TAIL)


def _stretched(mean: float, margin: float, scale: Scale) -> np.ndarray:
    """The ends of an interval on the log or logit scale, which reaches away from a near limit."""
    above, below, sides = mean - scale.low, scale.high - mean, np.array([-margin, margin])
    if not (0 < above < np.inf and below > 0):
        return mean + sides
    if below == np.inf:
        return scale.low + above * np.exp((sides / above).clip(max=_MOST_LOG_RATIO))
    odds = np.log(above / below) + sides * (1 / above + 1 / below)
    return scale.low + (above + below) * special.expit(odds)


def _share_bound(units: Units, end: int) -> float:
    """Gaffke's (2005) bound, which allows for one more unit at the `end`, 0 or 1.

    A beta distribution of the same mean and variance stands in for his Dirichlet average. For
    units of one frame that are right or wrong, the result is exactly Clopper and Pearson's.
    """
    weights = np.append(units.weights * units.effective, 1)
    values, total = np.append(units.means, end), weights.sum()
    mean = weights @ values / total
    variance = weights**2 @ (values - mean) ** 2 / (total * (total + 1))
    if variance < _NO_VARIANCE:
        return float(end)
    size = max(mean * (1 - mean) / variance - 1, min(total, 2))
    return float(special.betaincinv(mean * size, (1 - mean) * size, abs(end - _TAIL)))


def _unseen_variance(differences: Units, scale: Scale) -> float:
    """Right-or-wrong scores often agree on nearly every unit, which shows no spread at all."""
    if not scale.share:
        return 0
    missing = max(
        0, min(_FEWEST_DIFFERING, len(differences)) - int(np.count_nonzero(differences.means))
    )
    alike = np.ptp(differences.means) < 1e-12
    by_frame = alike * abs(differences.mean) / differences.counts.sum()  # McNemar's variance.
    return missing / differences.effective**2 + by_frame
