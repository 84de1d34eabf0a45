"""Finding an object again by how it looked, where the flow has lost it."""

import cv2
import numpy as np
from jaxtyping import Float, UInt8

from tdattn_jax.media.pictures import resize

Box = Float[np.ndarray, "4"]
"""In the unit square."""
_CELLS = 12
_REACH = 4
"""How many of its own widths an object may move between two frames."""
_SAME, _ALIKE = 14, 48
"""Root mean square differences, in levels of 255."""


class Appearance:
    def __init__(self, rgb: UInt8[np.ndarray, "h w 3"], box: Box) -> None:
        self._patch = _cut(rgb, box, _CELLS, _CELLS).astype(np.float32)
        self.lost = False

    def is_gone(self, rgb: UInt8[np.ndarray, "h w 3"], box: Box) -> bool:
        """Whether `box` now shows a bare surface, as when its object has been carried away."""
        now = _cut(rgb, box, _CELLS, _CELLS)
        bare = _contrast(now) < _contrast(self._patch) / 3
        return bare and self._error(now) > _SAME

    def find(self, rgb: UInt8[np.ndarray, "h w 3"], expected: Box) -> Box:
        """The most alike place near `expected`; `expected` itself if the object is `lost`."""
        self.lost = False
        if self._error(_cut(rgb, expected, _CELLS, _CELLS)) < _SAME:
            return expected
        size = expected[2:] - expected[:2]
        start = (expected[:2] - _REACH * size).clip(0)
        end = (expected[2:] + _REACH * size).clip(max=1)
        cells = np.rint((end - start) / size * _CELLS).astype(int).clip(_CELLS)
        window = _cut(rgb, np.concatenate([start, end]), cells[1], cells[0]).astype(np.float32)
        errors = np.sqrt(
            cv2.matchTemplate(window, self._patch, cv2.TM_SQDIFF).clip(0) / self._patch.size
        )
        corners = start + np.moveaxis(np.indices(errors.shape)[::-1], 0, -1) * (end - start) / cells
        # A far place must be clearly better, or a hidden object would jump to its neighbour.
        costs = errors + 4 * np.linalg.norm((corners - expected[:2]) / size, axis=-1)
        best = np.unravel_index(costs.argmin(), costs.shape)
        self.lost = errors[best] > min(_ALIKE, 1.1 * _contrast(self._patch) + _SAME)
        return expected if self.lost else np.concatenate([corners[best], corners[best] + size])

    def _error(self, patch: np.ndarray) -> float:
        return float(np.sqrt(np.square(patch - self._patch).mean()))


def _contrast(patch: np.ndarray) -> float:
    return float(patch.std((0, 1)).mean())


def _cut(rgb: np.ndarray, box: Box, height: int, width: int) -> np.ndarray:
    size = np.array(rgb.shape[1::-1])
    left, top = np.rint(box[:2] * size).astype(int).clip(0, size - 1)
    right, bottom = np.rint(box[2:] * size).astype(int).clip((left + 1, top + 1))
    return resize(rgb[top:bottom, left:right], height, width)
