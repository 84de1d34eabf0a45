"""The cue maps: one for each step of reading a chart, from its title to the answer.

Each says where gaze would go if people did that step alone. `gaze/cue_mixture.py` learns how much
of their time each step takes.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float
from scipy.ndimage import gaussian_filter

from tdattn_jax.backbones.word_vectors import word_vectors
from tdattn_jax.configs.gaze import GazeConfig
from tdattn_jax.gaze.charts.answer import Search
from tdattn_jax.gaze.charts.axes import X, Y
from tdattn_jax.gaze.charts.chart import Chart, Grid
from tdattn_jax.gaze.charts.labels import PerLabel
from tdattn_jax.gaze.charts.matching import Matches
from tdattn_jax.gaze.charts.question import Question
from tdattn_jax.scene.scene import Scene

_BLUR = 0.032
"""Of the width: about as far as fixations scatter around what they look at."""
_TYPICAL_PEAK = 4
"""Of the root of a density over the uniform one."""


class Cue(NamedTuple):
    places: Grid
    """At any scale."""
    strength: float
    """From 0 to 1: how clearly it applies to this question."""


def maps(
    scene: Scene, shape: tuple[int, int], config: GazeConfig, wraps: bool
) -> Float[np.ndarray, "h w names"]:
    """Roots of densities, so that gaze gathers on a small target but not wholly."""
    chart, question = Chart.of(scene.frame.rgb, scene.words), Question.of(scene.text)
    vectors = functools.partial(word_vectors, config.model.text_encoder)
    search = Search(chart, question, Matches.of(question, chart.labels, vectors))
    cues = [cue(search) for cue in _CUES.values()]

    sigma = _BLUR * shape[0] * chart.size[1] / chart.size[0], _BLUR * shape[1]
    small = np.stack([_shrunk(cue.places, shape) for cue in cues], -1)
    small /= small.mean((0, 1)).clip(1e-12)
    edges = "constant", "wrap" if wraps else "constant"
    blurred = gaussian_filter(small, np.minimum(sigma, shape), mode=edges, axes=(0, 1))
    return np.sqrt(blurred) * np.clip([cue.strength for cue in cues], 0, 1) ** 0.75 / _TYPICAL_PEAK


def _shrunk(places: Grid, shape: tuple[int, int]) -> Grid:
    return cv2.resize(np.float32(places), shape[::-1], interpolation=cv2.INTER_AREA)


def _area(places: Grid) -> Cue:
    return Cue(places, places.max())


def _text(search: Search, weights: np.ndarray) -> Cue:
    return Cue(search.chart.paint(weights), weights.max(initial=0))


def _relative(weights: PerLabel) -> PerLabel:
    return weights / max(weights.max(initial=0), 1e-9)


def _from_top(search: Search, reach: float) -> PerLabel:
    """Falls to a third at this share of the picture's height."""
    return np.exp(-search.chart.labels.centres[:, Y] / (reach * search.chart.size[0]))


def _content(search: Search) -> Grid:
    return np.maximum(search.chart.written, search.ends)


def _middle(search: Search) -> Cue:
    chart = search.chart
    across, down = chart.places(X) / chart.size[1] - 0.5, chart.places(Y) / chart.size[0] - 0.45
    return _area(np.exp(-(across**2 + down**2) / 0.1))


def _peers(search: Search) -> Cue:
    """The list that people run through to find a name."""
    labels = search.chart.labels
    listed = labels.alike & (labels.same_row | labels.same_column)
    return _text(search, listed[search.headings.max(0) > 0.3].any(0))


def _beside_names(search: Search) -> Cue:
    named = _text(search, search.matches.named)
    return Cue(_content(search) * search.chart.blurred(named.places, 0.05), named.strength)


def _stated(search: Search, at_ticks: bool) -> Cue:
    """The lines across the chart at the question's years and amounts, or their feet."""
    places = np.zeros(search.chart.shape)
    for axis, place in search.stated:
        foot = search.line(1 - axis.direction, axis.level) if at_ticks else 1
        places += search.line(axis.direction, place) * foot
    return _area(places)


def _read_off(search: Search, values: bool) -> Cue:
    """Where the answer's marks are read off the axis of values, or off the other axes."""
    places = np.zeros(search.chart.shape)
    for axis in search.chart.axes:
        if (axis is search.value_axis) == values:
            shadow = search.marks.sum(axis.direction, keepdims=True)
            places += shadow * search.line(1 - axis.direction, axis.level)
    return Cue(places, search.marks.max())


def _lanes_of_marks(search: Search) -> Cue:
    """The whole of the answer's bars, with whatever is written along them."""
    across = 1 - search.value_axis.direction if search.value_axis else X
    return Cue(_content(search) * search.marks.max(across, keepdims=True), search.marks.max())


def _heads_of(search: Search, answer: Cue) -> Cue:
    """The names of the answer's columns and rows."""
    chart = search.chart
    weights = (chart.heads * [chart.in_lanes(answer.places, way) for way in (X, Y)]).sum(0)
    return _text(search, _relative(weights) * answer.strength)


def _names_near(search: Search, answer: Cue) -> Cue:
    chart = search.chart
    nearness = chart.under_labels(chart.blurred(answer.places, 0.03)) * chart.is_item
    return _text(search, _relative(nearness) ** 2 * answer.strength)


def _areas(search: Search) -> Cue:
    """As on a map, where colour alone shows a value."""
    return _area(search.series * (search.value_axis is None))


def _around_answer(search: Search) -> Cue:
    parts = _area(search.marks), _text(search, search.numbers), _text(search, search.matches.named)
    total = np.sum([p.places * p.strength / max(p.places.sum(), 1e-9) for p in parts], axis=0)
    return Cue(search.chart.blurred(total, 0.08), max(part.strength for part in parts))


_CUES: dict[str, Callable[[Search], Cue]] = {
    # Getting to know the chart.
    "middle": _middle,
    "words": lambda s: _text(s, s.chart.labels.is_name),
    "title": lambda s: _text(s, _relative(np.isnan(s.chart.labels.values) * _from_top(s, 0.15))),
    "first heads": lambda s: _text(s, np.maximum(*s.chart.heads) * _from_top(s, 0.3)),
    "ticks": lambda s: _text(s, s.chart.is_tick),
    "legend": lambda s: _text(s, s.chart.is_key),
    "printed values": lambda s: _text(s, s.chart.is_datum),
    "marks": lambda s: _area(s.chart.marks),
    # Finding what the question speaks of.
    "shared words": lambda s: _text(s, s.matches.shared**2),
    "shared labels": lambda s: _text(
        s, s.matches.shared * s.chart.labels.is_name * (1 - _from_top(s, 0.15))
    ),
    "names": lambda s: _text(s, s.matches.named),
    "beside names": _beside_names,
    "headings": lambda s: _text(s, s.headings.max(0)),
    "their peers": _peers,
    "columns": lambda s: _area(s.bands[X] * _content(s)),
    "rows": lambda s: _area(s.bands[Y] * _content(s)),
    "crossing": lambda s: _area(s.bands[X] * s.bands[Y]),
    "stated values": lambda s: _stated(s, at_ticks=False),
    "stated ticks": lambda s: _stated(s, at_ticks=True),
    # Following the legend.
    "keys": lambda s: _text(s, s.keys),
    "series": lambda s: _area(s.series * (s.value_axis is not None)),
    "areas": _areas,
    "names in areas": lambda s: _names_near(s, _areas(s)),
    # Reading the answer.
    "answer's marks": lambda s: _area(s.marks),
    "their lanes": _lanes_of_marks,
    "their values": lambda s: _read_off(s, values=True),
    "their times": lambda s: _read_off(s, values=False),
    "their heads": lambda s: _heads_of(s, _area(s.marks)),
    "answer's numbers": lambda s: _text(s, s.numbers),
    "numbers' heads": lambda s: _heads_of(s, _text(s, s.numbers)),
    "names near numbers": lambda s: _names_near(s, _text(s, s.numbers)),
    "around the answer": _around_answer,
}
NAMES = tuple(_CUES)
