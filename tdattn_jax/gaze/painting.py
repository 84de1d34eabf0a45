"""Boxes as maps, so that a weighted sum over the detector's regions is one matrix product."""

import functools

import numpy as np
from jaxtyping import Float
from scipy.special import expit

from tdattn_jax.geometry.sphere import centres

Maps = Float[np.ndarray, "boxes cells"]

_SPREAD = 0.2
"""A blob's sigma, as a share of its box's side."""
_LEAST_SIGMA = np.array([0.025, 0.033], np.float32)
"""Across and down, in the unit square: about the error of gaze on a point."""
_EDGE = np.array([0.015, 0.02], np.float32)
"""The softness of a filled box's edges."""
_LEVELS = 128


class Brushes:
    """Each box as a map with its cells in one row, in three styles."""

    def __init__(
        self, boxes: Float[np.ndarray, "n 4"], shape: tuple[int, int], wraps: bool
    ) -> None:
        self._sides = (boxes[:, 2:] - boxes[:, :2]).astype(np.float32)
        self._sigmas = np.hypot(_SPREAD * self._sides, _LEAST_SIGMA)
        middle = (boxes[:, :2] + boxes[:, 2:]) / 2
        across, down = centres(shape[1]) - middle[:, :1], centres(shape[0]) - middle[:, 1:]
        across = (across + 0.5) % 1 - 0.5 if wraps else across
        self._distances = abs(across).astype(np.float32), abs(down).astype(np.float32)

    @functools.cached_property
    def blobs(self) -> Maps:
        """Gaussians with a peak of 1."""
        pairs = zip(self._distances, self._sigmas.T, strict=True)
        # Far tails are cut short, since subnormal numbers make products many times slower.
        return _outer(*(np.exp(-0.5 * (d / s[:, None]).clip(max=7) ** 2) for d, s in pairs))

    @functools.cached_property
    def densities(self) -> Maps:
        """Gaussians with a mean of 1, so that a small thing stands higher than a large one."""
        return self.blobs / (2 * np.pi * self._sigmas.prod(1, keepdims=True))

    @functools.cached_property
    def fills(self) -> Maps:
        """About 1 inside the box."""
        parts = zip(self._distances, self._sides.T, _EDGE, strict=True)
        return _outer(*(expit(((s[:, None] / 2 - d) / e + 1).clip(-20)) for d, s, e in parts))


def as_maps(
    rows: Float[np.ndarray, "n cells"], shape: tuple[int, int]
) -> Float[np.ndarray, "h w n"]:
    """Rounded, so that they take a fifth of the room in the records."""
    return (np.rint(rows * _LEVELS) / _LEVELS).T.reshape(*shape, -1)


def _outer(across: Float[np.ndarray, "n w"], down: Float[np.ndarray, "n h"]) -> Maps:
    return (down[:, :, None] * across[:, None]).reshape(len(down), -1)
