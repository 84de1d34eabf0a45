"""A chart's axes, known by their numbers: a row or a column of them that grows evenly."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int

from tdattn_jax.gaze.charts.labels import Labels
from tdattn_jax.gaze.charts.question import is_year

X, Y = 0, 1
_LEAST_TICKS = 4
_LEAST_SHARE = 0.6
"""Of the numbers in its row or column. The others are misread, or belong to something else."""
_SLACK = 0.2
"""How far a tick may be from its place, as a share of the distance between ticks."""


@dataclass(frozen=True, eq=False)
class Axis:
    direction: int
    """`X` or `Y`."""
    ticks: Int[np.ndarray, "ticks"]
    """Which labels they are, from the left or from the bottom."""
    places: Float[np.ndarray, "ticks"]
    """Along the axis, in pixels."""
    values: Float[np.ndarray, "ticks"]
    level: float
    """Where its numbers stand, across the axis."""

    @property
    def is_time(self) -> bool:
        return all(map(is_year, self.values)) and np.diff(self.values).min() < 100

    def place(self, value: float) -> float | None:
        """None beyond the axis. Its numbers may count thousands or millions."""
        step = np.diff(self.values).min()
        ends = self.places[[0, -1]] + np.diff(self.places)[[0, -1]] * (-1, 1)
        known = [self.values[0] - step, *self.values, self.values[-1] + step]
        for scaled in value / np.array([1] if self.is_time else [1, 1e3, 1e6, 1e9]):
            if known[0] < scaled < known[-1] and (scaled == value or scaled > step / 2):
                return float(np.interp(scaled, known, [ends[0], *self.places, ends[1]]))
        return None


def find_axes(labels: Labels, numbers: Bool[np.ndarray, "labels"]) -> list[Axis]:
    """`numbers` are the labels that may be ticks."""
    axes: list[Axis] = []
    for direction, aligned in ((X, labels.same_row), (Y, labels.same_column)):
        free = numbers.copy()
        for seed in np.argsort(-(aligned & numbers).sum(1), kind="stable"):
            if free[seed] and len(group := np.flatnonzero(aligned[seed] & free)) >= _LEAST_TICKS:
                free[group] = False
                axes += _axis_among(labels, group, direction)
    return axes


def _axis_among(labels: Labels, group: np.ndarray, direction: int) -> Iterator[Axis]:
    rising = labels.centres[:, direction] * (1 if direction == X else -1)
    group = group[np.argsort(rising[group])]
    printed = labels.values[group]
    readings = [(values, values) for values in (_with_signs(printed), _with_centuries(printed))]
    readings += [(printed, np.log(printed))] if printed.min() > 0 else []
    fits = [(values, _on_one_line(rising[group], scale)) for values, scale in readings]
    values, even = max(fits, key=lambda fit: fit[1].sum())
    values, first = np.unique(values[even], return_index=True)
    ticks = group[even][first]
    if len(ticks) >= max(_LEAST_TICKS, _LEAST_SHARE * len(group)):
        level = float(labels.centres[ticks, 1 - direction].mean())
        yield Axis(direction, ticks, labels.centres[ticks, direction], values, level)


def _on_one_line(places: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The most ticks that a rising line through two of them passes, as a mask."""
    first = np.tile(np.arange(len(places)), 2)
    second = (first + np.repeat([1, len(places) // 2], len(places))) % len(places)
    rise, run = values[second] - values[first], places[second] - places[first]
    pixels_per_unit = np.divide(run, rise, out=np.zeros(len(run)), where=rise * run > 0)
    expected = places[first, None] + (values - values[first, None]) * pixels_per_unit[:, None]
    near = abs(expected - places) < _SLACK * np.median(np.diff(places))
    return near[near.sum(1).argmax()]


def _with_centuries(values: np.ndarray) -> np.ndarray:
    """1990, 95, 2000, 05 are all years."""
    full = np.flatnonzero([is_year(value) for value in values])
    if not len(full) or ((values >= 100) & (values < 1500)).any():
        return values
    years = values.copy()
    for index in np.flatnonzero(values < 100):
        if len(earlier := full[full < index]):
            years[index] = values[earlier[-1]] + (values[index] - values[earlier[-1]]) % 100
        else:
            years[index] = values[full[0]] - (values[full[0]] - values[index]) % 100
    return years


def _with_signs(values: np.ndarray) -> np.ndarray:
    """Numbers before a zero are negative, whether or not a minus sign was printed and read."""
    zero = np.flatnonzero(values == 0)
    return np.where(np.arange(len(values)) < zero[0], -abs(values), values) if len(zero) else values
