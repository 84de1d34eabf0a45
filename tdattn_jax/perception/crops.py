"""What the models for bodies, hands and faces share: upright crops, and anchors that vote."""

from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float, UInt8

from tdattn_jax.geometry import boxes
from tdattn_jax.media.pictures import resize

Region = Float[np.ndarray, "2 2"]
"""A turned square: its centre, and the middle of its top edge."""


class Crop(NamedTuple):
    pixels: Float[np.ndarray, "size size 3"]
    """From 0 to 1, and black outside the frame."""
    transform: Float[np.ndarray, "2 3"]

    def to_frame(self, points: Float[np.ndarray, "*n 2"]) -> Float[np.ndarray, "*n 2"]:
        return points @ self.transform[:, :2].T + self.transform[:, 2]


class Detection(NamedTuple):
    centre: Float[np.ndarray, "2"]
    size: float
    points: Float[np.ndarray, "n 2"]


def sigmoid(logits: np.ndarray | float) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2


def square_around(box: Float[np.ndarray, "4"], margin: float = 1) -> Region:
    centre = boxes.centre(box)
    return np.array([centre, centre - (0, margin * (box[2:] - box[:2]).max() / 2)])


def radius(region: Region) -> float:
    return float(np.linalg.norm(region[0] - region[1]))


def search_squares(height: int, width: int) -> list[Region]:
    """The whole frame and, for what is smaller, its two ends."""
    long, short = max(height, width), min(height, width)
    squares = [((width - long) // 2, (height - long) // 2, long)]
    if long > short:
        squares += [(0, 0, short), (width - short, height - short, short)]
    return [square_around(np.array([x, y, x + side, y + side])) for x, y, side in squares]


def crop(rgb: UInt8[np.ndarray, "h w 3"], region: Region, size: int, margin: float = 1) -> Crop:
    x, y = (region[0] - region[1]) * 2 * margin / size
    turn = np.array([[y, x], [-x, y]])
    transform = np.column_stack([turn, region[0] - turn @ (size / 2, size / 2)])
    shrink = 2 ** int(np.log2(max(np.hypot(x, y), 1)))  # Warping alone would alias.
    small = resize(rgb, *(max(1, side // shrink) for side in rgb.shape[:2])) if shrink > 1 else rgb
    warp = np.column_stack([turn, transform[:, 2] + turn @ (0.5, 0.5)]) / shrink - [0, 0, 0.5]
    pixels = cv2.warpAffine(
        small, warp, (size, size), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    )
    return Crop(pixels.astype(np.float32) / 255, transform)


def anchors(*levels: tuple[int, int]) -> Float[np.ndarray, "n 2"]:
    """Their centres in the unit square. A level is (cells along a side, anchors in each cell)."""
    return np.concatenate(
        [
            (np.mgrid[:cells, :cells][::-1].reshape(2, -1).T.repeat(copies, 0) + 0.5) / cells
            for cells, copies in levels
        ]
    )


def decode(
    outputs: list[np.ndarray], centres: Float[np.ndarray, "n 2"], seen: Crop, min_score: float
) -> list[Detection]:
    """A detector's offsets and logits, as detections in the frame's pixels, the surest first."""
    scores, size = sigmoid(outputs[1]), len(seen.pixels)
    found = np.flatnonzero(scores > min_score)
    found = found[np.argsort(-scores[found])]
    values = outputs[0].reshape(len(centres), -1, 2)[found]
    extents, points = values[:, 1], values + size * centres[found, None]

    detections, free = [], np.ones(len(found), bool)
    for index in range(len(found)):
        if free[index]:  # The anchors that see one thing vote on it.
            same = free & (abs(points[:, 0] - points[index, 0]) < 0.6 * extents[index]).all(1)
            same[index] = True
            mean = seen.to_frame(np.average(points[same], 0, scores[found][same]))
            extent = extents[same].mean(0).max() * np.linalg.norm(seen.transform[:, 0])
            detections.append(Detection(mean[0], float(extent), mean[2:]))
            free &= ~same
    return detections
