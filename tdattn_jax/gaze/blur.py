"""From gaze points in the unit square to maps."""

import functools
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from tdattn_jax.geometry import sphere

Points = Float[np.ndarray, "n 2"]
Shape = tuple[int, int]


def histogram(points: Points, shape: Shape) -> Float[np.ndarray, "h w"]:
    """How many points lie in each cell."""
    columns, rows = (points * shape[::-1]).astype(int).clip(0, np.subtract(shape[::-1], 1)).T
    counts = np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1])
    return counts.reshape(shape).astype(np.float32)


@dataclass(frozen=True)
class FlatBlur:
    sigma: float
    """As a share of the picture's width."""
    aspect: float
    """The picture's height over its width. The blur is round on the picture, not on the map."""

    def __call__(self, points: Points, weights: np.ndarray, shape: Shape) -> np.ndarray:
        across = (sphere.centres(shape[1]) - points[:, :1]) / self.sigma
        down = (sphere.centres(shape[0]) - points[:, 1:]) * self.aspect / self.sigma
        return ((_gaussian(down).T * weights) @ _gaussian(across)).astype(np.float32)


@dataclass(frozen=True)
class SphereBlur:
    sigma: float
    """In radians along a great circle."""

    def __call__(self, points: Points, weights: np.ndarray, shape: Shape) -> np.ndarray:
        """Each point is shared among its four nearest nodes, and each ring of nodes is convolved
        with each row through the FFT, so the cost hardly grows with the number of points.
        """
        height, width = shape
        finer = -(-128 // height)
        rings, around = height * finer + 1, width * (finer | 1)
        down, across = points[:, 1] * (rings - 1), points[:, 0] * around - 0.5
        nodes = np.zeros((rings + 1, around))
        for ring in (np.floor(down), np.floor(down) + 1):
            for place in (np.floor(across), np.floor(across) + 1):
                share = weights * (1 - abs(down - ring)) * (1 - abs(across - place))
                np.add.at(nodes, (ring.astype(int), place.astype(int) % around), share)
        used = np.flatnonzero(nodes.any(1))
        spectra = np.fft.rfft(nodes[used]).astype(np.complex64)
        kernel = _ring_spectra(self.sigma, height, rings, around)
        rows = np.fft.irfft(np.einsum("rhf,rf->hf", kernel[used], spectra), around)
        return rows[:, (finer | 1) // 2 :: finer | 1].clip(0).astype(np.float32)


Blur = FlatBlur | SphereBlur


def _gaussian(distance: np.ndarray) -> np.ndarray:
    return np.exp(-np.minimum(distance**2 / 2, 40))  # Denormal numbers would be slow.


@functools.lru_cache(4)
def _ring_spectra(sigma: float, height: int, rings: int, around: int) -> np.ndarray:
    """[ring, row, frequency]: what one node of a ring adds along a row."""
    ring = np.linspace(0, np.pi, rings)[:, None, None]
    row = np.pi * sphere.centres(height).astype(float)[:, None]
    turn = np.cos(2 * np.pi * np.arange(around) / around)
    angle = np.arccos((np.cos(ring) * np.cos(row) + np.sin(ring) * np.sin(row) * turn).clip(-1, 1))
    return np.fft.rfft(_gaussian(angle / sigma)).real.astype(np.float32)
