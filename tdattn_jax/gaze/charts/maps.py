"""The cue maps."""

import cv2
import numpy as np
from jaxtyping import Float

from tdattn_jax.gaze.charts.answer import Search
from tdattn_jax.gaze.charts.axes import X, Y
from tdattn_jax.gaze.charts.chart import Chart, Grid

_BLUR = 0.025


def _whole(values: Grid, sure: float | None = None) -> Grid:
    """Scaled so that its mean is its highest value, or `sure`."""
    return values / max(values.mean(), 1e-9), min(1, values.max() if sure is None else sure)


def layers(search: Search) -> dict[str, Grid]:
    chart, matches, question = search.chart, search.matches, search.question
    labels, (columns, rows) = chart.labels, search.bands

    def text(weights: np.ndarray) -> Grid:
        return _whole(chart.paint(weights), weights.max(initial=0))

    words = np.isnan(labels.values)
    long = np.array([len(each.split()) for each in labels.texts])
    written = np.minimum(1, 1e3 * chart.paint(np.ones(len(labels))))
    marks = chart.on_grid(chart.ink.marks)
    content = np.maximum(written, search.ends)
    listed = (np.maximum(*chart.peers) / 5).clip(0, 1) * ~chart.is_key * ~chart.is_tick
    peers = (labels.alike & (labels.same_row | labels.same_column)) @ search.headings.max(0)
    stated = np.zeros(chart.shape); ticks = np.zeros(chart.shape)
    for axis, place in search.stated:
        line = search.line(axis.direction, place)
        stated += line
        ticks += line * search.line(1 - axis.direction, axis.level)

    found = search.marks
    readings, scale = np.zeros(chart.shape), np.zeros(chart.shape)
    for axis in chart.axes:
        profile = found.sum(axis.direction, keepdims=True) * search.line(1 - axis.direction, axis.level)
        if axis is search.value_axis: scale += profile
        else: readings += profile
    def heads(answer: Grid) -> np.ndarray:
        by_row = chart.under_labels(np.broadcast_to(answer.max(1, keepdims=True), chart.shape))
        by_column = chart.under_labels(np.broadcast_to(answer.max(0, keepdims=True), chart.shape))
        weights = by_row * chart.heads[Y] + by_column * chart.heads[X]
        return weights / max(weights.max(initial=0), 1e-9) * min(1, answer.max())
    def near(answer: Grid) -> np.ndarray:
        weights = chart.under_labels(chart.blurred(answer, 0.03)) * labels.is_name * ~chart.is_key * ~chart.is_tick
        return (weights / max(weights.max(initial=0), 1e-9)) ** 2 * min(1, answer.max())
    numbers = chart.bands(search.numbers, X) * 0 + chart.paint(search.numbers)
    numbers = numbers / max(numbers.max(), 1e-9) * search.numbers.max(initial=0)
    named = chart.paint(matches.named)
    top = np.exp(-labels.centres[:, 1] / (0.15 * chart.size[0]))
    yy, xx = chart.places(Y) / chart.size[0], chart.places(X) / chart.size[1]
    return {
        "words": text(1.0 * words * labels.is_name),
        "prose": text(1.0 * (long > 4)),
        "title": text(words * top / max(top.max(initial=0), 1e-9)),
        "data": text(1.0 * chart.is_datum),
        "ticks": text(1.0 * chart.is_tick),
        "legend": text(1.0 * chart.is_key),
        "list": text(np.maximum(*chart.heads)),
        "marks": _whole(marks),
        "ends": _whole(search.ends * bool(search.value_axis)),
        "shared": text(matches.shared**2),
        "shared short": text(matches.shared * labels.is_name * (1 - top)),
        "meant": text(matches.meant),
        "named": text(matches.named),
        "headings": text(search.headings.max(0)),
        "by name": _whole(content * chart.blurred(named, 0.05), matches.named.max(initial=0)),
        "peers": text(peers.clip(0, 1)),
        "rows": _whole(rows * content),
        "columns": _whole(columns * content),
        "crossing": _whole(rows * columns),
        "stated": _whole(stated),
        "stated tick": _whole(ticks),
        "keys": text(search.keys),
        "series": _whole(search.series * bool(search.value_axis)),
        "areas": _whole(search.series * (not search.value_axis)),
        "series labels": text(near(search.series * (not search.value_axis))),
        "answer": _whole(found),
        "answer scale": _whole(scale, found.max()),
        "answer time": _whole(readings, found.max()),
        "answer heads": text(heads(found)),
        "answer near": text(near(found)),
        "numbers": text(search.numbers),
        "number heads": text(heads(numbers)),
        "number near": text(near(numbers)),
        "wide answer": _whole(chart.blurred(_whole(found)[0] + _whole(named)[0] + _whole(numbers)[0], 0.08), max(found.max(), named.max(), numbers.max())),
        "answer lanes": _whole(content * found.max(0, keepdims=True) if search.value_axis and search.value_axis.direction == Y else content * found.max(1, keepdims=True), found.max()),
        "answer keys": text(np.array([(found * chart.on_grid(chart.ink.coloured_like(i, True))).sum() / max(found.sum(), 1e-9) if i in chart.ink.keys else 0 for i in range(len(labels))])),
        "list top": text(np.maximum(*chart.heads) * np.exp(-labels.centres[:, 1] / (0.3 * chart.size[0]))),
        "middle words": text(words * np.exp(-((labels.centres / chart.size[::-1] - (.45, .35))**2).sum(1) / .1)),
        "centre": _whole(np.exp(-((xx - .5) ** 2 + (yy - .45) ** 2) / .1)),
        "upper left": _whole(np.exp(-((xx - .25) ** 2 + (yy - .2) ** 2) / .1)),
    }
