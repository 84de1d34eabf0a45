"""MultiMatch (Jarodzka et al., 2010; Dewhurst et al., 2012): five similarities of two scanpaths.

The scanpaths are not simplified first. That is also the default of `multimatch-gaze`.
"""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from tdattn_jax.analysis.scanpaths import LONGEST, Batch, Pairs, batches
from tdattn_jax.core.statistics import spread

DIMENSIONS = ("vector", "direction", "length", "position", "duration")
_FEWEST_SACCADES = 2


def multimatch(
    paths: Sequence[Float[np.ndarray, "n 3"]], pairs: Pairs, size: tuple[int, int]
) -> Float[np.ndarray, "pairs 5"]:
    """From 0 to 1, which is alike. NaN where a path has fewer than three fixations.

    A path's columns are x and y, in pixels of a picture of this `size`, and the duration.
    """
    saccades = [_saccades(spread(path, LONGEST)) for path in paths]
    long_enough = np.array([len(each) >= _FEWEST_SACCADES for each in saccades])
    compared = np.flatnonzero(long_enough[pairs].all(1))
    diagonal = np.hypot(*size)

    gaps = np.full((len(pairs), len(DIMENSIONS)), np.nan)
    for numbers, first, second in batches(saccades, pairs[compared]):
        rows, columns, steps = _align(first, second)
        each = np.arange(len(numbers))[:, None]
        found = _gaps(first[0][:, rows, each], second[0][:, columns, each])
        gaps[compared[numbers]] = _medians(found, steps).T
    return 1 - gaps / [2 * diagonal, np.pi, diagonal, diagonal, 1]


def _saccades(path: np.ndarray) -> Float[np.ndarray, "n 7"]:
    """Each one's vector, direction and length, and the place and duration of its first fixation."""
    across, down = np.diff(path[:, :2], axis=0).T
    polar = np.arctan2(down, across), np.hypot(across, down)
    return np.column_stack([across, down, *polar, path[:-1]])


def _align(first: Batch, second: Batch) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cheapest route through the saccades' vector differences, from its end to its start.

    Returns [pairs, steps] numbers of the first path's saccades and of the second's, and each
    route's number of steps. A shorter route repeats its last step.
    """
    (ours, rows), (theirs, columns) = first, second
    costs = np.empty((ours.shape[1] + 1, theirs.shape[1] + 1, len(rows)))
    costs[0], costs[:, 0], costs[0, 0] = np.inf, np.inf, 0
    for row in range(ours.shape[1]):
        gaps = np.sqrt((theirs[0] - ours[0, row]) ** 2 + (theirs[1] - ours[1, row]) ** 2)
        # With the row's running total taken off, a step along the row costs nothing.
        totals = gaps.cumsum(0)
        entries = np.minimum(costs[row, :-1], costs[row, 1:]) + gaps - totals
        np.add(np.minimum.accumulate(entries), totals, out=costs[row + 1, 1:])

    flat, (down, along, _) = costs.ravel(), np.array(costs.strides) // costs.itemsize
    starts = down + along + np.arange(len(rows))
    places = [starts + (rows - 1) * down + (columns - 1) * along]
    moves = np.array([down + along, down, along])
    while (going := places[-1] != starts).any():
        places.append(places[-1] - going * moves[flat[places[-1] - moves[:, None]].argmin(0)])
    route = np.transpose(places) - starts[:, None]
    return route // down, route % down // along, 1 + (route > 0).sum(1)


def _gaps(ours: np.ndarray, theirs: np.ndarray) -> Float[np.ndarray, "5 pairs steps"]:
    across, down, turn, length, x, y, time = abs(ours - theirs)
    longer = np.maximum(ours[-1], theirs[-1]).clip(1e-9)
    vector, position = np.sqrt(across**2 + down**2), np.sqrt(x**2 + y**2)
    return np.stack([vector, np.minimum(turn, 2 * np.pi - turn), length, position, time / longer])


def _medians(values: Float[np.ndarray, "5 pairs steps"], steps: np.ndarray) -> np.ndarray:
    """Of each pair's first `steps` values, leaving out any that are NaN."""
    values[:, np.arange(values.shape[2]) >= steps[:, None]] = np.nan
    values.sort()
    counts = np.isfinite(values).sum(2, keepdims=True)
    middles = np.concatenate([(counts - 1) // 2, counts // 2], 2)
    return np.take_along_axis(values, middles, 2).mean(2)
