"""Knowing an object again by its pattern and its colours."""

import cv2
import numpy as np
from jaxtyping import Float, UInt8

from tdattn_jax.geometry import boxes
from tdattn_jax.media.pictures import resize

Picture = UInt8[np.ndarray, "h w 3"]
UnitBox = Float[np.ndarray, "4"]

_CELLS = 12
_REACH = 2.5
"""How many of its own widths an object may move between two frames."""
_SAME, _ALIKE = 14, 40
"""Root mean square differences, in levels of 255."""
_COST_PER_WIDTH = 6
"""A far place must match clearly better, or a hidden object would jump to its neighbour."""
_LEVELS = 4
"""Of each channel, in the histogram of colours."""


class Appearance:
    def __init__(self, rgb: Picture, box: UnitBox) -> None:
        self._patch = _cut(rgb, box, _CELLS, _CELLS).astype(np.float32)
        self._colours = _histogram(self._patch)
        self._contrast = float(self._patch.std((0, 1)).mean())

    def same_pattern(self, other: "Appearance") -> bool:
        return self._error(other) <= min(_ALIKE, 0.7 * self._contrast + _SAME / 2)

    def shared_colours(self, other: "Appearance") -> float:
        """From 0 to 1. Unlike the pattern, it survives turning."""
        return float(np.minimum(self._colours, other._colours).sum())

    def is_bare_beside(self, earlier: "Appearance") -> bool:
        """Whether this is a plain surface, as where an object has been carried away."""
        return self._contrast < earlier._contrast / 3 and self._error(earlier) > _SAME

    def find(self, rgb: Picture, expected: UnitBox) -> UnitBox:
        """The most alike place near `expected`."""
        if self._error(Appearance(rgb, expected)) < _SAME:
            return expected
        size = expected[2:] - expected[:2]
        start = (expected[:2] - _REACH * size).clip(0)
        end = (expected[2:] + _REACH * size).clip(max=1)
        cells = np.rint((end - start) / size * _CELLS).astype(int).clip(_CELLS)
        window = _cut(rgb, np.concatenate([start, end]), cells[1], cells[0]).astype(np.float32)
        squares = cv2.matchTemplate(window, self._patch, cv2.TM_SQDIFF).clip(0)

        corners = (
            start + np.moveaxis(np.indices(squares.shape)[::-1], 0, -1) * (end - start) / cells
        )
        widths = np.linalg.norm((corners - expected[:2]) / size, axis=-1)
        costs = np.sqrt(squares / self._patch.size) + _COST_PER_WIDTH * widths
        corner = corners[np.unravel_index(costs.argmin(), costs.shape)]
        found = np.concatenate([corner, corner + size])
        # The search has coarse steps, which must not move a box that is already right.
        return expected if boxes.iou(found[None], expected[None]) > 0.8 else found

    def _error(self, other: "Appearance") -> float:
        return float(np.sqrt(np.square(other._patch - self._patch).mean()))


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
