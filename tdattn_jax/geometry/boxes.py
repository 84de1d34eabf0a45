"""Box geometry. Boxes are (x1, y1, x2, y2); every function takes NumPy and JAX arrays alike."""

from typing import Any, TypeAlias

import numpy as np
from jaxtyping import Bool, Float

AnyArray: TypeAlias = Any
Box: TypeAlias = tuple[float, float, float, float]
Point: TypeAlias = tuple[float, float]


def area(boxes: Float[AnyArray, "*n 4"]) -> Float[AnyArray, "*n"]:
    return (boxes[..., 2:] - boxes[..., :2]).clip(0).prod(-1)


def centre(boxes: Float[AnyArray, "*n 4"]) -> Float[AnyArray, "*n 2"]:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def iou(
    first: Float[AnyArray, "*frames n 4"], second: Float[AnyArray, "*frames m 4"]
) -> Float[AnyArray, "*frames n m"]:
    """Intersection over union of every pair; 0 where either box is empty."""
    a, b = first[..., :, None, :], second[..., None, :, :]
    shared = _intersection(a, b)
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


def as_box(corners: AnyArray) -> Box:
    x1, y1, x2, y2 = map(float, corners)
    return x1, y1, x2, y2


def as_point(position: AnyArray) -> Point:
    x, y = map(float, position)
    return x, y


def around(points: Float[np.ndarray, "n 2"]) -> Float[np.ndarray, "4"]:
    return np.concatenate([points.min(0), points.max(0)])


def side(boxes: Float[np.ndarray, "*n 4"]) -> Float[np.ndarray, "*n"]:
    """Of the square with the same area."""
    return np.sqrt(area(boxes))


def scaled(boxes: Float[np.ndarray, "*n 4"], factor: float) -> Float[np.ndarray, "*n 4"]:
    """About their centres."""
    return factor * boxes - (factor - 1) * np.tile(centre(boxes), 2)


def share_inside(
    first: Float[np.ndarray, "n 4"], second: Float[np.ndarray, "m 4"]
) -> Float[np.ndarray, "n m"]:
    """How much of each box of `first` lies in each box of `second`."""
    return _intersection(first[:, None], second[None]) / area(first)[:, None].clip(1e-12)


def distance(
    points: Float[np.ndarray, "n 2"], boxes: Float[np.ndarray, "m 4"]
) -> Float[np.ndarray, "n m"]:
    """From each point to each box; 0 inside it."""
    nearest = points[:, None].clip(boxes[:, :2], boxes[:, 2:])
    return np.linalg.norm(nearest - points[:, None], axis=-1)


def suppress(boxes: Float[np.ndarray, "n 4"], most_iou: float) -> list[int]:
    """Non-maximum suppression: the indices of the boxes that overlap no earlier kept one."""
    overlaps, kept = iou(boxes, boxes), list[int]()
    for index in range(len(boxes)):
        if (overlaps[index, kept] < most_iou).all():
            kept.append(index)
    return kept


def _intersection(a: AnyArray, b: AnyArray) -> AnyArray:
    return (a[..., 2:].clip(max=b[..., 2:]) - a[..., :2].clip(min=b[..., :2])).clip(0).prod(-1)
