"""Geometry of equirectangular frames, whose unit square covers the sphere."""

import numpy as np
from jaxtyping import Float

FLAT, EQUIRECTANGULAR = PROJECTIONS = ("flat", "equirectangular")


def centres(cells: int) -> Float[np.ndarray, "cells"]:
    """Of equal cells from 0 to 1."""
    return (np.arange(cells, dtype=np.float32) + 0.5) / cells


def directions(points: Float[np.ndarray, "*n 2"]) -> Float[np.ndarray, "*n 3"]:
    """Unit vectors for points of the unit square."""
    longitude, colatitude = 2 * np.pi * points[..., 0], np.pi * points[..., 1]
    ring = np.sin(colatitude)
    return np.stack([ring * np.cos(longitude), ring * np.sin(longitude), np.cos(colatitude)], -1)


def cell_areas(height: int, width: int, spherical: bool) -> Float[np.ndarray, "h w"]:
    """They sum to 1. On the sphere they follow the cosine of the latitude."""
    rows = np.sin(np.pi * centres(height)) if spherical else np.ones(height, np.float32)
    return np.broadcast_to(rows[:, None] / (rows.sum() * width), (height, width))
