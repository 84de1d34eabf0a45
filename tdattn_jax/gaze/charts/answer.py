"""Where the answer to a question lies: among the marks, the printed numbers, or the legend."""

import functools
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from tdattn_jax.gaze.charts.axes import Axis, X, Y
from tdattn_jax.gaze.charts.chart import Chart, Grid
from tdattn_jax.gaze.charts.labels import PerLabel
from tdattn_jax.gaze.charts.matching import Matches
from tdattn_jax.gaze.charts.question import Question, numbers_in

_CLEAR = 0.3
"""A weaker match does not narrow the search."""
_NEARLY_EXTREME = 0.04
"""Of an axis's length: marks this far behind the extreme one are looked at a third as much."""


@dataclass(frozen=True, eq=False)
class Search:
    chart: Chart
    question: Question
    matches: Matches

    @functools.cached_property
    def headings(self) -> Float[np.ndarray, "2 labels"]:
        """The labels whose columns the question is about, and those whose rows it is about."""
        wanted = np.maximum(self.matches.named, self.matches.meant * self.matches.shared**0.5)
        weights = wanted * self.chart.heads
        best = weights.max(1, keepdims=True, initial=0)
        return best * (weights / best.clip(1e-9)) ** 3

    @functools.cached_property
    def stated(self) -> list[tuple[Axis, float]]:
        """Where the question's years and amounts lie on the axes."""
        question = self.question
        return [
            (axis, place)
            for axis in self.chart.axes
            for value in (question.years if axis.is_time else question.amounts[:1])
            if (place := axis.place(value)) is not None
            and (axis.is_time or not question.bounds or axis is self.value_axis)
        ]

    @functools.cached_property
    def bands(self) -> tuple[Grid, Grid]:
        """The columns and the rows that the question picks."""
        bands = [self.chart.bands(self.headings[direction], direction) for direction in (X, Y)]
        for axis, place in self.stated:
            if axis.is_time or not self.question.bounds:
                bands[axis.direction] = np.maximum(
                    bands[axis.direction], self.line(axis.direction, place)
                )
        return bands[X], bands[Y]

    def line(self, direction: int, place: float) -> Grid:
        distance = (self.chart.places(direction) - place) / (2 * self.chart.cell)
        return np.broadcast_to(np.exp(-(distance**2)), self.chart.shape)

    @functools.cached_property
    def value_axis(self) -> Axis | None:
        """Of several, the one that spans the question's bound, or whose title is in it."""
        labels = self.chart.labels

        def merit(axis: Axis) -> float:
            ticks = labels.boxes[axis.ticks]
            gaps = np.maximum(
                ticks[:, :2].min(0) - labels.boxes[:, 2:], labels.boxes[:, :2] - ticks[:, 2:].max(0)
            )
            near = gaps.max(1) < 2 * labels.heights[axis.ticks].mean()
            has_bound = any(axis.place(bound) is not None for bound in self.question.bounds or ())
            return has_bound + self.matches.shared[near].max() + 0.2 * (axis.direction == Y)

        return max((axis for axis in self.chart.axes if not axis.is_time), key=merit, default=None)

    @functools.cached_property
    def keys(self) -> PerLabel:
        """The entries of the legend that the question names, or whose values it asks for."""
        chart, question = self.chart, self.question
        keys = (
            self.matches.shared
            * chart.is_key
            * np.maximum(self.matches.meant, self.matches.named) ** 0.25
        )
        keys = (keys / max(_CLEAR, keys.max(initial=0))) ** 3
        ranges = {
            index: np.mean(found) + 1e-3 * ((">" in text) - ("<" in text))
            for index in chart.ink.keys
            if not any(map(str.isalpha, text := chart.labels.texts[index]))
            and (found := numbers_in(text))
            and not chart.labels.is_year[index]
        }
        if ranges:
            keys[list(ranges)] = _asked_for(np.array(list(ranges.values())), question) ** 2
        return keys

    @functools.cached_property
    def series(self) -> Grid:
        """Whatever has the colours of `keys`."""
        chart, series = self.chart, np.zeros(self.chart.shape)
        for index in np.flatnonzero(self.keys > 0.1).tolist():
            coloured = chart.on_grid(chart.ink.coloured_like(index, loosely=bool(self.value_axis)))
            if coloured.mean() < 0.3:  # Or it is the paper's colour.
                series = np.maximum(series, self.keys[index] * coloured)
        return series * (chart.blurred(chart.paint(chart.is_key) > 0, 0.015) < 0.02)

    @functools.cached_property
    def ends(self) -> Grid:
        """Where values are read off: the ends of bars, and the course of lines."""
        chart, axis = self.chart, self.value_axis
        if not axis:
            return chart.marks
        marks = chart.marks * self._plot
        if (series := self.series * self._plot).max() > _CLEAR:
            marks = np.maximum(series, 0.15 * marks)
        rising = 1 if axis.direction == X else -1
        zero = axis.place(0) if axis.values[0] < 0 else None
        outwards = [
            (marks - np.roll(marks, -way * rising, 1 - axis.direction)).clip(0) for way in (1, -1)
        ]
        if zero is None:
            return outwards[0]
        return np.where(rising * (chart.places(axis.direction) - zero) > 0, *outwards)

    @functools.cached_property
    def marks(self) -> Grid:
        """The ends that answer the question."""
        chart, axis, question = self.chart, self.value_axis, self.question
        if not axis:
            return np.zeros(chart.shape)
        across, along = self.bands[1 - axis.direction], self.bands[axis.direction]
        ends, picked = self.ends, (self.ends * across).max() > _CLEAR**2
        places = chart.places(axis.direction) * (1 if axis.direction == X else -1)
        if picked and not (question.asks_which and (question.bounds or question.extreme)):
            return ends * across**2
        if question.bounds:
            low, high = (axis.place(bound) for bound in question.bounds)
            for bound, side in ((low, 1), (high, -1)):
                if bound is not None:
                    ends = ends * (side * (places - bound * np.sign(places)) > -chart.cell)
            return ends * (low is not None or high is not None)
        if question.extreme and ends.any():
            lead = np.broadcast_to(question.extreme * places, chart.shape)
            behind = lead[ends >= ends.max() / 2].max() - lead
            return ends * np.exp(-abs(behind) / (_NEARLY_EXTREME * np.ptp(axis.places)))
        if any(each is axis for each, _ in self.stated):
            return ends * along
        return ends * self.series

    @functools.cached_property
    def numbers(self) -> PerLabel:
        """The printed values that answer the question."""
        chart, question = self.chart, self.question
        columns, rows = (chart.under_labels(band) * chart.is_datum for band in self.bands)
        picked = np.maximum(columns, rows)
        picked = picked * (picked.sum() > 1.5 * picked.max(initial=0))
        if not (question.bounds or question.extreme):
            equal = np.isin(chart.labels.values, question.amounts) & chart.is_datum
            return np.maximum(equal, (columns + rows) ** 2 / 4)
        among = picked > picked.max() / 2 if picked.max(initial=0) > _CLEAR else chart.is_datum
        numbers = np.zeros(len(picked))
        numbers[among] = _asked_for(chart.labels.values[among], question)
        return numbers * (0.3 if self.value_axis or self.keys.max(initial=0) > _CLEAR else 1)

    @functools.cached_property
    def _plot(self) -> Grid:
        """The part of the picture that the axes span."""
        chart, plot = self.chart, np.ones(self.chart.shape)
        for axis in chart.axes:
            if axis.is_time or axis is self.value_axis:
                along, slack = chart.places(axis.direction), abs(np.diff(axis.places)).mean() * 0.7
                plot *= (along > axis.places.min() - slack) & (along < axis.places.max() + slack)
            offset = chart.places(1 - axis.direction) - axis.level
            margin = chart.labels.heights[axis.ticks].mean()
            plot *= max(
                (offset > margin, offset < -margin), key=lambda side: (chart.marks * side).sum()
            )
        return plot


def _asked_for(values: np.ndarray, question: Question) -> np.ndarray:
    """1 for those within the bounds; or 1 for the extreme one, and half as much for each next."""
    if question.bounds:
        return 1.0 * ((values >= question.bounds[0]) & (values <= question.bounds[1]))
    ranks = np.unique(-question.extreme * values, return_inverse=True)[1]
    return abs(question.extreme) * 0.5**ranks
