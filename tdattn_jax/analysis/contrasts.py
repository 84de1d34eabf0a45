"""Every contrast between two conditions, with its interval, effect size and adjusted p-value."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tdattn_jax.analysis.crossed import Design, Variance, holm
from tdattn_jax.analysis.factors import Factor
from tdattn_jax.analysis.likeness import EDR, Likeness
from tdattn_jax.analysis.map_test import map_contrast
from tdattn_jax.analysis.pair_tests import (
    BETWEEN,
    WITHIN,
    WITHIN_FIRST,
    WITHIN_SECOND,
    Block,
    PairContrast,
    PairTest,
    Square,
)
from tdattn_jax.analysis.study import Study
from tdattn_jax.analysis.trial_measures import Measure
from tdattn_jax.data.gaze_tables import CORRECT

MAP_CC = Measure("map cc", "correlation of the maps")
SEPARATION = ("between", "within")


@dataclass(frozen=True)
class Contrast:
    name: str
    measure: Measure
    by: str
    conditions: tuple[str, str]
    sides: tuple[str, str]
    """What `first` and `second` are of: the conditions, or kinds of pair."""
    first: float
    second: float
    interval: tuple[float, float] | None
    """None where the design allows no test. The p-value is then 1."""
    p_value: float
    df: float | None
    effect_size: float | None
    """The difference in standard deviations of single trials or pairs. For maps, Cohen's q."""
    trials: tuple[int, int]
    people: int
    stimuli: int
    questions: int
    correct: int
    incorrect: int
    within: tuple[str, ...]
    """Whether the conditions are compared within `people`, and within `stimuli`."""
    holds_for: tuple[str, ...]
    """Whether the error allows for other `people`, and for other `stimuli`."""
    p_adjusted: float = 1.0

    @property
    def difference(self) -> float:
        return self.first - self.second

    def to_dict(self) -> dict[str, Any]:
        """An entry of `contrasts` in `analysis.json`."""
        named = {"contrast": self.name, "measure": self.measure.name, "unit": self.measure.unit}
        named |= {"area": self.measure.area} if self.measure.area else {}
        rest = {k: v for k, v in vars(self).items() if k not in ("name", "measure", "sides")}
        return named | {"difference": self.difference} | rest


def all_contrasts(
    study: Study,
    factors: Sequence[Factor],
    measures: Mapping[Measure, pd.Series],
    likenesses: Sequence[Likeness],
) -> list[Contrast]:
    """`measures` are indexed by the trial's number. Holm's adjustment is over all the tests."""
    found = []
    for factor in factors:
        for pair in factor.pairs:
            comparison = _Comparison(study, factor, pair)
            found += [*comparison.of_trials(measures), *comparison.of_pairs(likenesses)]
    tested = [number for number, each in enumerate(found) if each.interval]
    for number, p in zip(tested, holm(np.array([found[n].p_value for n in tested])), strict=True):
        found[number] = replace(found[number], p_adjusted=float(p))
    return found


class _Comparison:
    """Of two conditions. Trials are counted among those of these two."""

    def __init__(self, study: Study, factor: Factor, pair: tuple[str, str]) -> None:
        self._by, self._pair = factor.column, pair
        self._numbers, self._units, self._sides = factor.compared(study, pair)
        self._clips = pd.factorize(study.trials["clip"])[0][self._numbers]
        self._answers = study.trials[CORRECT].to_numpy()[self._numbers]

    def of_trials(self, measures: Mapping[Measure, pd.Series]) -> Iterator[Contrast]:
        previous, design = np.zeros(0, int), None
        for measure, series in measures.items():
            values = series.reindex(self._numbers).to_numpy(float)
            known = np.flatnonzero(np.isfinite(values))
            if len(np.unique(self._sides[known])) < 2:
                continue
            if not design or not np.array_equal(known, previous):
                previous, design = known, Design(self._units[known], self._sides[known])

            found = design.estimate(values[known])
            p_value = found.variance.p_value(found.difference) if found.variance else 1
            size = found.difference / found.deviation if found.deviation else None
            means = found.first, found.second
            yield self._contrast(
                measure, self._pair, means, found.variance, p_value, size, design, known
            )

    def of_pairs(self, likenesses: Sequence[Likeness]) -> Iterator[Contrast]:
        if not likenesses:
            return
        within_first, within_second = (f"within {name}" for name in self._pair)
        for measure in likenesses[0].scanpaths:
            blocks = self._blocks(likenesses, lambda each, m=measure: each.square(m))  # type: ignore[misc]
            if not (test := PairTest(blocks, self._units, self._sides)).parts:
                continue
            found = {SEPARATION: test.contrast(BETWEEN, WITHIN, 1 if measure == EDR else -1)}
            if measure == EDR:  # Those of Jiang et al., section 4.
                found[within_second, within_first] = test.contrast(WITHIN_SECOND, WITHIN_FIRST)
                found["between", within_first] = test.contrast(BETWEEN, WITHIN_FIRST)
                found["between", within_second] = test.contrast(BETWEEN, WITHIN_SECOND)
            for sides, each in found.items():
                size = (each.first - each.second) / test.deviation if test.deviation else None
                yield self._of_test(measure, sides, each, size, test)

        blocks = self._blocks(likenesses, lambda each: each.covariances)
        test, maps = map_contrast(list(blocks), self._units, self._sides)
        if maps:
            first, second = np.arctanh(np.clip([maps.first, maps.second], -0.9999, 0.9999))
            contrast = self._of_test(MAP_CC, ("observed", "shuffled"), maps, first - second, test)
            groups = "the groups" if self._by == CORRECT else " and ".join(self._pair)
            yield replace(contrast, name=f"{MAP_CC.name} of {groups}: observed − shuffled")

    def _blocks(
        self, likenesses: Sequence[Likeness], square: Callable[[Likeness], Square]
    ) -> Iterator[Block]:
        """Each stratum that has both conditions."""
        for each in likenesses:
            _, ours, theirs = np.intersect1d(self._numbers, each.stimulus.trials, True, True)
            strata, sides = self._units.strata[ours], self._sides[ours]
            if len(shared := np.intersect1d(strata[sides], strata[~sides])):
                values = square(each)
                for own in (strata == stratum for stratum in shared):
                    yield ours[own], values[np.ix_(theirs[own], theirs[own])].astype(float)

    def _of_test(
        self,
        measure: Measure,
        sides: tuple[str, str],
        found: PairContrast,
        size: float | None,
        test: PairTest,
    ) -> Contrast:
        means = found.first, found.second
        contrast = self._contrast(
            measure, sides, means, found.variance, found.p_value, size, test.design, test.trials
        )
        # Right and wrong answerers are one pair of conditions; other columns can have several.
        if self._by != CORRECT and "between" in sides:
            between = "between " + " and ".join(self._pair)
            return replace(contrast, name=f"{measure.name}: {between} − {sides[1]}")
        return contrast

    def _contrast(
        self,
        measure: Measure,
        sides: tuple[str, str],
        means: tuple[float, float],
        variance: Variance | None,
        p_value: float,
        size: float | None,
        design: Design,
        trials: np.ndarray,
    ) -> Contrast:
        first, second = map(float, means)
        margin, used = float(variance.margin()) if variance else 0, trials[design.used]
        units, where = self._units[used], f" in {measure.area}" if measure.area else ""

        def which(people: bool, stimuli: bool) -> tuple[str, ...]:
            return ("people",) * people + ("stimuli",) * stimuli

        return Contrast(
            f"{measure.name}{where}: {sides[0]} − {sides[1]}",
            measure,
            self._by,
            self._pair,
            sides,
            first,
            second,
            (first - second - margin, first - second + margin) if variance else None,
            float(p_value),
            float(variance.df) if variance else None,
            None if size is None else float(size),
            (int(self._sides[used].sum()), int((~self._sides[used]).sum())),
            len(np.unique(units.people)),
            len(np.unique(units.stimuli)),
            len(np.unique(self._clips[used])),
            int((self._answers[used] == 1).sum()),
            int((self._answers[used] == 0).sum()),
            which(design.within_people, design.within_strata),
            which(design.over_people, design.over_stimuli),
        )
