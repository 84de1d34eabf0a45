"""Means and differences whose errors allow for both people and stimuli being samples.

The estimate is least squares. Its variance is clustered by person and by stimulus (Cameron,
Gelbach and Miller, 2011), with the small-sample bias removed and the degrees of freedom of Bell and
McCaffrey (2002). In a balanced study its parts are the mean squares of the analysis of variance.
With one stimulus it is Student's t test, paired or not.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int
from scipy import sparse, special

Codes = Int[np.ndarray, "trials"]
Sides = Bool[np.ndarray, "trials"]
"""True for the trials of the first condition."""
Numbers = Any
"""A number, or an array with one for each of several measures."""

_NOTHING = 1e-8
"""A share of a variance that is only rounding error."""
_WORST_CONDITIONING = 30
"""Beyond it, the design cannot tell the variance of people from that of stimuli."""
_FEW_DF = 3
"""Below it, t's quantiles grow so steeply that any further allowance is too much."""


@dataclass(frozen=True)
class Variance:
    value: Numbers
    df: Numbers

    def margin(self) -> Numbers:
        """Half the width of the 95% interval."""
        return special.stdtrit(self.df, 0.975) * np.sqrt(self.value)

    def p_value(self, difference: Numbers) -> Numbers:
        """Two-sided. Where every unit shows the very same difference, only its sign can count."""
        with np.errstate(divide="ignore", invalid="ignore"):
            t = abs(difference) / np.sqrt(self.value)
        alike = np.where(difference == 0, 1, 0.5**self.df)
        return np.where(t < 1 / _NOTHING, 2 * special.stdtr(self.df, -t), alike)


def two_way(people: Variance, stimuli: Variance, trials: Variance) -> Variance:
    """The first two both include the noise of single trials, so that is taken off once.

    By chance the result can be near zero. The two floors keep the test at its level there, where
    rounding each variance component up to zero would halve its rejections.
    """
    parts = people, stimuli, trials
    value = np.maximum(
        people.value + stimuli.value - trials.value, np.minimum(people.value, stimuli.value)
    )
    return Variance(value, np.maximum(satterthwaite(value, *parts), min(people.df, stimuli.df)))


def satterthwaite(value: Numbers, *parts: Variance) -> Numbers:
    """The degrees of freedom of a variance that is made of these parts."""
    return value**2 / np.maximum(sum(part.value**2 / part.df for part in parts), 1e-300)


def mostly_paired(units: Codes, sides: Sides) -> bool:
    """Whether at least half of the units in the rarer condition are in the other one too."""
    first, second = np.unique(units[sides]), np.unique(units[~sides])
    return 2 * len(np.intersect1d(first, second)) >= max(min(len(first), len(second)), 1)


@dataclass(frozen=True)
class Units:
    """Whose each trial is."""

    people: Codes
    stimuli: Codes
    strata: Codes
    """The stimuli, or else the clips, where a stimulus's clips are not to be mixed."""

    def __getitem__(self, trials: np.ndarray) -> "Units":
        return Units(self.people[trials], self.stimuli[trials], self.strata[trials])


@dataclass(frozen=True)
class Estimate:
    first: Numbers
    second: Numbers
    """The conditions' means, adjusted for who saw what. 0 where there is one condition."""
    variance: Variance | None
    """Of `first - second`. None where the design gives no way to know it."""
    deviation: Numbers
    """The standard deviation of trials within a condition."""

    @property
    def difference(self) -> Numbers:
        return self.first - self.second


class Design:
    """Who saw what in which of two conditions. Without `sides`, the estimate is a plain mean.

    The conditions are compared within strata where most strata have both, and the other strata are
    then left out. They are compared within people where most people have both. A person's
    repeated trials in one stratum and condition count as one.
    """

    def __init__(self, units: Units, sides: Sides | None = None) -> None:
        self._compares = sides is not None
        sides = np.ones(len(units.people), bool) if sides is None else sides
        self.within_strata = self._compares and mostly_paired(units.strata, sides)
        paired = np.isin(units.strata, np.intersect1d(units.strata[sides], units.strata[~sides]))
        self.used = np.flatnonzero(paired | (not self.within_strata))
        """The trials that count."""

        units, sides = units[self.used], sides[self.used]
        cells = _indicators(units.people, units.strata, sides)
        self._average = sparse.diags_array(1 / cells.sum(0)) @ cells.T
        firsts = np.unique(cells.indices, return_index=True)[1]
        self._units, self._sides = units[firsts], sides[firsts]
        self.within_people = self._compares and mostly_paired(self._units.people, self._sides)

        self._fits: dict[tuple[bool, bool], _Fit] = {}
        fit = self._fit(self.within_people, self.within_strata)
        if self.within_people and not np.isclose(fit.weights_of_last() @ self._sides, 1):
            # So few people share stimuli that their own means would explain the conditions away.
            self.within_people, fit = False, self._fit(False, self.within_strata)
        self._weights = fit.weights_of_last() if self._compares else self._sides / len(firsts)
        self._choose_sums()

        # Where the design is unbalanced, each variance borrows from the other sums. That costs
        # degrees of freedom, but fewer than if the sums were independent: the middle is taken.
        own = np.array([each.df for each in self._sums])
        terms = self._unbias * [each.noise for each in self._sums]
        self._df = np.sqrt(own / (terms**2 @ (1 / own))).clip(own.clip(max=_FEW_DF))

    def estimate(self, values: Float[np.ndarray, "trials *measures"]) -> Estimate:
        cells, sides = self._average @ values[self.used], self._sides
        mean, share = cells.mean(0), sides.mean()
        cells = cells - cells[0]  # A constant measure then gives exact zeros.
        difference = self._weights @ cells * (abs(self._weights @ cells) > _NOTHING * cells.std(0))

        squares = sum(
            ((c - c.mean(0)) ** 2).sum(0) for c in (cells[sides], cells[~sides]) if len(c)
        )
        deviation = np.sqrt(squares / max(len(cells) - 1 - self._compares, 1))
        values_of_parts = self._unbias @ np.array([each.of(cells) for each in self._sums])
        parts = list(map(Variance, values_of_parts.clip(0), self._df))
        variance = two_way(*parts) if len(parts) > 1 else next(iter(parts), None)
        if not self._compares:
            return Estimate(mean, 0.0, variance, deviation)
        first = mean + (1 - share) * difference
        return Estimate(first, first - difference, variance, deviation)

    def _choose_sums(self) -> None:
        """The sums of squares by person, stimulus and trial, and what makes variances of them."""
        people, stimuli, sides = self._units.people, self._units.stimuli, self._sides
        clusters = _indicators(people), _indicators(stimuli), _indicators(people, stimuli)
        model = self.within_people, self.within_strata
        fewest = min(len(np.unique(people[sides == side])) for side in np.unique(sides))
        replicated = fewest > 1 or len(np.unique(people)) == 1

        # Each sum is cleared of the other factor's intercepts, which would only add noise to it.
        cleared = (model[0], True), (True, model[1]), (True, True)
        sums = [
            _Sum(self._fit(*m), self._weights, c) for m, c in zip(cleared, clusters, strict=True)
        ]
        if replicated and all(each.noise for each in sums):
            slopes = _indicators(people, sides), _indicators(stimuli, sides)
            expected = np.array([[*map(each.expected, slopes), each.noise] for each in sums])
            if np.linalg.cond(expected) < _WORST_CONDITIONING:
                self._sums = sums
                self._unbias = np.array([[1, 0, 1], [0, 1, 1], [0, 0, 1]]) @ np.linalg.inv(expected)
                self.over_people = self.over_stimuli = True
                return

        # There is one person or one stimulus, or each person has stimuli of their own.
        sums = [_Sum(self._fit(*model), self._weights, each) for each in clusters]
        self.over_people = replicated and bool(sums[0].noise)
        self.over_stimuli = replicated and bool(sums[1].noise)
        kept = self.over_people, self.over_stimuli, self.over_people and self.over_stimuli
        self._sums = [each for each, keep in zip(sums, kept, strict=True) if keep]
        self._unbias = np.diag([1 / each.noise for each in self._sums])

    def _fit(self, people: bool, strata: bool) -> "_Fit":
        if (people, strata) not in self._fits:
            columns = [np.ones((len(self._sides), 1))]
            columns += [_indicators(self._units.people)] if people else []
            columns += [_indicators(self._units.strata)] if strata else []
            columns += [self._sides[:, None].astype(float)]
            self._fits[people, strata] = _Fit(sparse.hstack(list(map(sparse.csr_array, columns))))
        return self._fits[people, strata]


class _Fit:
    """Least squares on columns that need not be independent."""

    def __init__(self, columns: Any) -> None:
        self.columns = sparse.csr_array(columns)
        gram = (self.columns.T @ self.columns).toarray()
        self.inverse = np.linalg.pinv(gram, 1e-11, hermitian=True)

    def weights_of_last(self) -> np.ndarray:
        """What each value contributes to the last column's coefficient."""
        return self.columns @ self.inverse[:, -1]

    def residuals(self, values: np.ndarray) -> np.ndarray:
        return values - self.columns @ (self.inverse @ (self.columns.T @ values))


class _Sum:
    """The squares of each cluster's weighted residuals, added up.

    Its expectations are traces, which are taken without any matrix of trials by trials.
    """

    def __init__(self, fit: _Fit, weights: np.ndarray, clusters: sparse.csr_array) -> None:
        self._fit, self._weights = fit, weights
        self._totals = (sparse.diags_array(weights) @ clusters).T
        self._fitted = self._totals @ fit.columns
        self._gram = (self._fitted.T @ self._fitted).toarray()

        sizes, absorbed = clusters.T @ weights**2, fit.inverse @ self._gram
        trace = sizes.sum() - np.trace(absorbed)
        self.noise = trace / sizes.sum() if trace > _NOTHING * sizes.sum() else 0.0
        """Its expectation where trials are independent, as a share of the estimate's variance."""
        mixed = (self._fitted.T @ sparse.diags_array(sizes) @ self._fitted).multiply(fit.inverse)
        squares = sizes @ sizes - 2 * mixed.sum() + (absorbed * absorbed.T).sum()
        self.df = trace**2 / squares if self.noise else 0.0

    def expected(self, effects: sparse.csr_array) -> float:
        """The same share, where each column of `effects` adds one random value to its trials."""
        taken = (effects.T @ self._fit.columns @ self._fit.inverse).T
        direct = self._totals @ effects
        mixed = (self._fitted.T @ direct).multiply(taken).sum()
        total = (direct.data**2).sum() - 2 * mixed + (taken * (self._gram @ taken)).sum()
        return float(total / ((effects.T @ self._weights) ** 2).sum())

    def of(self, values: np.ndarray) -> Numbers:
        return ((self._totals @ self._fit.residuals(values)) ** 2).sum(0)


def _indicators(*keys: np.ndarray) -> sparse.csr_array:
    """[trials, combinations of the keys]: a 1 in each row."""
    codes = pd.factorize(np.ravel_multi_index(keys, [int(key.max()) + 1 for key in keys]))[0]
    return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))


def holm(p_values: Float[np.ndarray, "n"]) -> Float[np.ndarray, "n"]:
    """Adjusted so that the chance of any false rejection among them keeps the stated level."""
    order = np.argsort(p_values)
    steps = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return steps.clip(max=1)[np.argsort(order)]
