"""Box geometry. Boxes are (x1, y1, x2, y2); every function takes NumPy and JAX arrays alike."""

from typing import Any, TypeAlias

import numpy as np
from jaxtyping import Bool, Float

AnyArray: TypeAlias = Any


def area(boxes: Float[AnyArray, "*n 4"]) -> Float[AnyArray, "*n"]:
    return (boxes[..., 2:] - boxes[..., :2]).clip(0).prod(-1)


def centre(boxes: Float[AnyArray, "*n 4"]) -> Float[AnyArray, "*n 2"]:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def iou(
    first: Float[AnyArray, "*frames n 4"], second: Float[AnyArray, "*frames m 4"]
) -> Float[AnyArray, "*frames n m"]:
    """Intersection over union of every pair; 0 where either box is empty."""
    a, b = first[..., :, None, :], second[..., None, :, :]
    shared = (a[..., 2:].clip(max=b[..., 2:]) - a[..., :2].clip(min=b[..., :2])).clip(0).prod(-1)
    return shared / (area(a) + area(b) - shared).clip(1e-12)


def coverage(
    boxes: Float[AnyArray, "*n 4"], height: int, width: int
) -> tuple[Float[AnyArray, "*n h"], Float[AnyArray, "*n w"]]:
    """The share of each row and column of a grid on the unit square that a box covers.

    Their outer product is the box, filled, with exact fractions at its edges.
    """

    def along(start: AnyArray, end: AnyArray, cells: int) -> AnyArray:
        edges = np.arange(cells, dtype=np.float32)
        reach, skip = end[..., None] * cells - edges, start[..., None] * cells - edges
        return (reach.clip(0, 1) - skip.clip(0, 1)).clip(0)

    return along(boxes[..., 1], boxes[..., 3], height), along(boxes[..., 0], boxes[..., 2], width)


def filled(
    boxes: Float[AnyArray, "*frames n 4"], height: int, width: int
) -> Float[AnyArray, "*frames h w"]:
    """The union of a frame's boxes as a map."""
    rows, columns = coverage(boxes, height, width)
    return (rows.swapaxes(-1, -2) @ columns).clip(max=1)


def ray_meets(
    origin: Float[np.ndarray, "2"], through: Float[np.ndarray, "2"], boxes: Float[np.ndarray, "n 4"]
) -> Bool[np.ndarray, "n"]:
    """Whether the half-line from `origin` through `through` touches each box (the slab test)."""
    direction = np.where(through == origin, 1e-12, through - origin)
    crossings = (boxes.reshape(-1, 2, 2) - origin) / direction
    enters, leaves = crossings.min(1).max(1), crossings.max(1).min(1)
    return leaves >= np.maximum(enters, 0)


def peak_of(values: Float[np.ndarray, "h w"]) -> Float[np.ndarray, "2"]:
    """The centre of a map's highest cell, in the unit square."""
    return ((np.array(np.unravel_index(values.argmax(), values.shape)) + 0.5) / values.shape)[::-1]
