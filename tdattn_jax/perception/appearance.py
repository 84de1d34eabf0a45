"""Knowing an object again by its pattern and its colours."""

import functools
from collections.abc import Sequence

import cv2
import numpy as np
from jaxtyping import Float, UInt8

from tdattn_jax.geometry.boxes import coverage
from tdattn_jax.media.pictures import resize

Picture = UInt8[np.ndarray, "h w 3"]
UnitBox = Float[np.ndarray, "4"]

_CELLS = 12
_REACH = 2.5
"""How many of its own widths an object may move between two frames."""
_SAME, _ALIKE = 14, 40
"""Root mean square differences, in levels of 255."""
_NOISE = 6
_COST_PER_WIDTH = 6
"""A far place must match clearly better, or a hidden object would jump to its neighbour."""
_LEVELS = 4
"""Of each channel, in the histogram of colours."""


class Appearance:
    def __init__(self, rgb: Picture, box: UnitBox) -> None:
        self._patch = _cut(rgb, box, _CELLS, _CELLS).astype(np.float32)

    @functools.cached_property
    def colours(self) -> Float[np.ndarray, "bins"]:
        return _histogram(self._patch)

    @functools.cached_property
    def _contrast(self) -> float:
        return float(cv2.meanStdDev(self._patch)[1].mean())

    def is_bare_beside(self, earlier: "Appearance") -> bool:
        """Whether this is a plain surface, as where an object has been carried away."""
        return self._contrast < earlier._contrast / 3 and self._error(earlier) > _SAME

    def find(self, rgb: Picture, expected: UnitBox, there: "Appearance") -> UnitBox | None:
        """Where the same pattern is, near `expected`, which now looks like `there`."""
        alike = min(_ALIKE, 0.7 * self._contrast + _SAME / 2)
        if self._error(there) < min(_SAME, alike):
            return expected

        size = expected[2:] - expected[:2]
        start = (expected[:2] - _REACH * size).clip(0)
        end = (expected[2:] + _REACH * size).clip(max=1)
        cells = np.rint((end - start) / size * _CELLS).astype(int).clip(_CELLS)
        window = _cut(rgb, np.concatenate([start, end]), cells[1], cells[0]).astype(np.float32)
        squares = cv2.matchTemplate(window, self._patch, cv2.TM_SQDIFF).clip(0)

        x, y = (
            start[n] + np.arange(squares.shape[1 - n]) * (end - start)[n] / cells[n] for n in (0, 1)
        )
        widths = np.hypot((x - expected[0]) / size[0], (y[:, None] - expected[1]) / size[1])
        costs = np.sqrt(squares / self._patch.size) + _COST_PER_WIDTH * widths
        row, column = np.unravel_index(costs.argmin(), costs.shape)
        if widths[row, column] < 1.5 / _CELLS:  # The search's coarse steps must not shift a box.
            return expected if self._error(there) <= alike else None
        found = np.array([x[column], y[row], x[column] + size[0], y[row] + size[1]])
        return found if self._error(Appearance(rgb, found)) <= alike else None

    def _error(self, other: "Appearance") -> float:
        return cv2.norm(other._patch, self._patch) / self._patch.size**0.5


def has_changed(before: Picture, now: Picture, boxes: Float[np.ndarray, "n 4"]) -> np.ndarray:
    """Whether each box of the unit square shows more of a difference than a camera's noise."""
    moved = cv2.absdiff(before[::2, ::2, 1], now[::2, ::2, 1]) > _NOISE
    rows, columns = coverage(boxes, *moved.shape)
    return ((rows @ moved.astype(np.float32)) * columns).sum(1) > 0.01 * rows.sum(1) * columns.sum(
        1
    )


def shared_colours(
    first: Sequence[Appearance], second: Sequence[Appearance]
) -> Float[np.ndarray, "n m"]:
    """From 0 to 1, for every pair. Unlike a pattern, colours survive turning."""
    rows, columns = (np.array([each.colours for each in group]) for group in (first, second))
    return np.minimum(rows[:, None], columns).sum(-1)


def _histogram(patch: Float[np.ndarray, "h w 3"]) -> Float[np.ndarray, "bins"]:
    """Of the middle of the patch. Each pixel is shared between its nearest levels."""
    pixels = patch[1:-1, 1:-1].reshape(-1, 3, 1) * (_LEVELS - 1) / 255
    red, green, blue = (1 - abs(pixels - np.arange(_LEVELS))).clip(0).swapaxes(0, 1)
    pairs = (red[:, :, None] * green[:, None]).reshape(len(pixels), -1)
    return (pairs.T @ blue).ravel() / len(pixels)


def _cut(rgb: Picture, box: UnitBox, height: int, width: int) -> np.ndarray:
    rows, columns = rgb.shape[:2]
    x1, y1, x2, y2 = box.tolist()
    left = min(max(round(x1 * columns), 0), columns - 1)
    top = min(max(round(y1 * rows), 0), rows - 1)
    right, bottom = max(round(x2 * columns), left + 1), max(round(y2 * rows), top + 1)
    return resize(rgb[top:bottom, left:right], height, width)
