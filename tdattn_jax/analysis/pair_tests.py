"""Contrasts of a measure that belongs to pairs of trials, such as the distance of two scanpaths.

Each pair's value is split into a part for either trial, which says how unusual that trial is, and
a rest (U-centring; Székely and Rizzo, 2014). The trials' parts are tested as any measure of a trial
is. The rest is large between conditions that look at different things. Its null distribution is
that of flipping the sign of each person's whole contribution, on every stimulus at once, and is
taken from its first three moments, as in Mielke's multi-response permutation procedure.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int
from scipy import special, stats

from tdattn_jax.analysis.crossed import Design, Sides, Units, Variance, satterthwaite, two_way

Square = Float[np.ndarray, "n n"]
Block = tuple[Int[np.ndarray, "n"], Square]
"""A stratum's trials, and their pairs' values. NaN marks a pair that was not compared."""
Mix = Float[np.ndarray, "3"]
"""How much of each of the three kinds of pair a mean is made of."""
WITHIN_FIRST, WITHIN_SECOND, BETWEEN = np.eye(3)
WITHIN = (WITHIN_FIRST + WITHIN_SECOND) / 2
_LEVELS = np.array([[1, 0], [0, 1], [0.5, 0.5]])
"""How much of each condition's trials each kind of pair holds."""
_RIDGE = 1e-9
"""It gives a trial without partners the part 0."""


@dataclass(frozen=True)
class PairContrast:
    first: float
    second: float
    variance: Variance
    p_value: float


class PairTest:
    """Takes the strata in which each condition has a pair of different people."""

    def __init__(self, blocks: Iterable[Block], units: Units, sides: Sides) -> None:
        people = units.people.max() + 1
        self._products = np.zeros((3, people, people))
        self.parts: list[_Stratum] = []
        for trials, values in blocks:
            apart = units.people[trials, None] != units.people[trials]
            if split := _split(trials, np.where(apart, values, np.nan), sides):
                self.parts.append(split[0])
                self._add_products(units.people[split[0].trials], split[1])
        if not self.parts:
            return

        self.trials = np.concatenate([part.trials for part in self.parts])
        self._units, self._sides = units[self.trials], sides[self.trials]
        self.design = Design(self._units, self._sides)
        self._levels = self.design.estimate(np.concatenate([part.levels for part in self.parts]))
        weights = np.array([part.weight for part in self.parts])
        self._products /= weights.sum()
        self.shares = weights / weights.sum()
        """Of each stratum in the means."""
        self.deviation = float(np.sqrt(self.shares @ [part.variance for part in self.parts]))
        """Of the pairs of one kind in one stratum."""

    def _add_products(self, people: np.ndarray, products: np.ndarray) -> None:
        count = len(self._products[0])
        places = (people[:, None] * count + people).ravel()
        for total, added in zip(self._products, products, strict=True):
            np.add.at(total.reshape(-1), places, added.ravel())

    def contrast(self, first: Mix, second: Mix, sign: int = 0) -> PairContrast:
        """Two-sided, or with a `sign` one-sided: for a difference of that sign."""
        rests = np.array([part.rests for part in self.parts])
        means = _LEVELS @ [self._levels.first, self._levels.second] + self.shares @ rests
        mix = first - second
        of_trials = self._levels.variance or Variance(0.0, 1.0)
        of_trials = Variance((mix @ _LEVELS[:, 0]) ** 2 * of_trials.value, of_trials.df)

        influences = [mix @ part.influences for part in self.parts]
        of_rest = self.variance(rests @ mix, influences)
        total = of_trials.value + of_rest.value
        variance = Variance(total, max(satterthwaite(total, of_trials, of_rest), 1))
        products = np.tensordot(mix, self._products, 1)
        p_value = _p_value(mix @ means, sign, products, of_trials)
        return PairContrast(float(first @ means), float(second @ means), variance, p_value)

    def variance(self, values: np.ndarray, influences: list[np.ndarray]) -> Variance:
        """Of the strata's mean value, given how far each trial moves its stratum's value."""
        scaled = np.concatenate([s * i for s, i in zip(self.shares, influences, strict=True)])
        people, stimuli = self._units.people, self._units.stimuli
        fewest = min(len(np.unique(people[self._sides == side])) for side in (True, False))
        count = len(np.unique(people))
        inflation = count / max(count - 2, 1)
        of_people = Variance(
            inflation * (np.bincount(people, scaled) ** 2).sum(),
            min(count - 1, 2 * (fewest - 1)),
        )

        owners = np.unique(
            stimuli[np.cumsum([len(i) for i in influences]) - 1], return_inverse=True
        )[1]
        if not (df := owners.max()):
            return of_people
        shares = np.bincount(owners, self.shares)
        gaps = np.bincount(owners, self.shares * (values - self.shares @ values))
        cells = np.unique(people * (stimuli.max() + 1) + stimuli, return_inverse=True)[1]
        # A trial's influence holds its pairs' noise twice, and the stimuli's variance only once.
        of_cells = inflation * (np.bincount(cells, scaled) ** 2).sum() / 2
        of_stimuli = Variance((gaps**2 / (1 - shares)).sum(), df)
        both = two_way(of_people, of_stimuli, Variance(of_cells, df * of_people.df))
        return Variance(max(both.value, of_stimuli.value), both.df)


@dataclass(frozen=True)
class _Stratum:
    trials: np.ndarray
    weight: float
    """What least squares gives to a difference of so many trials."""
    levels: Float[np.ndarray, "n"]
    """The value to expect of a pair of two trials such as each."""
    rests: Float[np.ndarray, "3"]
    influences: Float[np.ndarray, "3 n"]
    variance: float


def _split(trials: np.ndarray, values: Square, sides: Sides) -> tuple[_Stratum, np.ndarray] | None:
    """Also gives what each pair adds to the rest of each of the three means."""
    partnered = np.isfinite(values).any(1)
    trials, values = trials[partnered], values[np.ix_(partnered, partnered)]
    known, first = np.isfinite(values), sides[trials]
    kinds = known & [np.outer(first, first), np.outer(~first, ~first), first[:, None] != first]
    counts, pairs = kinds.sum((1, 2)), known.sum() / 2
    if not counts.all() or pairs <= len(trials):
        return None

    # The values and the weights of the three means lose what single trials can explain.
    whole = np.concatenate([np.nan_to_num(values)[None], kinds / counts[:, None, None]])
    parts = np.linalg.solve(known + np.diag(known.sum(1) + _RIDGE), whole.sum(2).T).T
    centred = (whole - parts[:, :, None] - parts[:, None]) * known
    centred[0, abs(centred[0]) < 1e-7 * abs(whole[0]).max()] = 0
    products = centred[1:] * centred[0]

    def within_kinds(square: Square) -> Square:
        return square - np.tensordot((whole[1:] * square).sum((1, 2)), kinds, 1)

    weight = first.sum() * (~first).mean()
    lost_freedom = np.sqrt(pairs / (pairs - len(trials)))
    influences = 2 * (centred[1:] * within_kinds(centred[0])).sum(2)
    variance = (within_kinds(whole[0]) ** 2).sum() / known.sum()
    stratum = _Stratum(trials, weight, 2 * parts[0], products.sum((1, 2)), influences, variance)
    return stratum, weight * lost_freedom * products


def _p_value(difference: float, sign: int, products: Square, of_trials: Variance) -> float:
    """`products` holds what each pair of people adds to the difference."""
    variance = 2 * (products**2).sum() + of_trials.value
    if variance < 1e-20:
        return float(of_trials.p_value(difference * (abs(difference) > 1e-7)))
    z = difference / np.sqrt(variance)
    skew = 8 * (products * (products @ products)).sum() / variance**1.5
    if sign:
        return float(stats.pearson3.sf(sign * z, max(sign * skew, 0)))

    tails = stats.pearson3.sf(abs(z), skew) + stats.pearson3.cdf(-abs(z), skew)
    if not of_trials.value:
        return float(tails)
    df = satterthwaite(variance, of_trials)
    return float(2 * special.stdtr(df, special.ndtri(max(tails, 1e-300) / 2)))
