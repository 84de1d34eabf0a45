"""The upright box around a shape that a labelling tool drew."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

Box = tuple[float, ...]
"""(x1, y1, x2, y2)."""


def around_points(points: ArrayLike) -> Box:
    """Of x, y, x, y, … in any nesting."""
    pairs = np.asarray(points, float).reshape(-1, 2)
    return (*pairs.min(0).tolist(), *pairs.max(0).tolist())


def around_turned(box: Box, degrees: float, ellipse: bool = False) -> Box:
    """Of a box, or of the ellipse inside it, turned about its centre."""
    if not degrees:
        return box
    low, high = np.reshape(box, (2, 2))
    cos, sin = np.abs([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    half_axes = np.array([[cos, sin], [sin, cos]]) * (high - low) / 2
    reach = np.linalg.norm(half_axes, 2 if ellipse else 1, axis=1)
    return around_points(((low + high) / 2 + [-reach, reach]).round(2))


def around_runs(runs: Sequence[int], line: int) -> Box:
    """Of a mask whose rows of `line` pixels are runs of off, on, off, … It may have no area."""
    edges = np.cumsum(runs)
    first, last = edges[:-1:2], edges[1::2] - 1
    first, last = first[last >= first], last[last >= first]
    if not len(first):
        return 0, 0, 0, 0
    wraps = (first // line != last // line).any()
    left, right = (0, line - 1) if wraps else ((first % line).min(), (last % line).max())
    return around_points([left, first[0] // line, right + 1, last[-1] // line + 1])
