"""BlazePose on one frame: where bodies may be, and the joints of one body."""

from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float, UInt8

from tdattn_jax.geometry import skeleton
from tdattn_jax.media.pictures import resize
from tdattn_jax.perception import pose_models

_COCO = [0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28]
"""Where COCO's joints are among BlazePose's 33."""
_ANCHORS = np.concatenate(
    [
        (np.mgrid[:cells, :cells][::-1].reshape(2, -1).T.repeat(copies, 0) + 0.5) / cells
        for cells, copies in ((28, 2), (14, 2), (7, 6))
    ]
)
Region = Float[np.ndarray, "2 2"]
"""The middle of the hips, and the point above the head that sets a body's size and tilt."""


class Body(NamedTuple):
    pose: Float[np.ndarray, "joints 3"]
    region: Region
    """Where to look in the next frame."""
    presence: float


def find_regions(
    source: str, rgb: UInt8[np.ndarray, "h w 3"], square: tuple[int, int, int], min_score: float
) -> list[Region]:
    """In the square (left, top, side), which may reach outside the frame. The surest first."""
    left, top, side = square
    region = np.array([[left + side / 2, top + side / 2], [left + side / 2, top]])
    outputs = pose_models.run(source, "detector", _crop(rgb, region, 224, 1)[0] * 2 - 1)
    scores = _sigmoid(outputs[len(_ANCHORS)])
    found = np.flatnonzero(scores > min_score)
    found = found[np.argsort(-scores[found])]
    values = outputs[12 * len(_ANCHORS)].reshape(-1, 6, 2)[found] / 224
    faces, points = values[:, 0] + _ANCHORS[found], values[:, 2:4] + _ANCHORS[found, None]
    regions, free = [], np.ones(len(found), bool)
    for index in range(len(found)):
        if free[index]:  # The anchors that see one face vote on its body.
            same = free & (abs(faces - faces[index]) < 0.6 * values[index, 1]).all(1)
            same[index] = True
            regions.append(np.average(points[same], 0, scores[found][same]) * side + (left, top))
            free &= ~same
    return regions


def find_body(source: str, rgb: UInt8[np.ndarray, "h w 3"], region: Region) -> Body:
    crop, to_frame = _crop(rgb, region, 256, 1.25)
    outputs = pose_models.run(source, "landmarks", crop)
    marks = outputs[39 * 5].reshape(39, 5)
    points = marks[:, :2] @ to_frame[:, :2].T + to_frame[:, 2]
    inside = ((points >= 0) & (points <= rgb.shape[1::-1])).all(1)
    # A joint that is hidden or outside the frame is a guess.
    scores = _sigmoid(marks[:, 3:].min(1)) * inside
    pose = skeleton.no_pose()
    pose[:17] = np.column_stack([points, scores * (scores > 0.3)])[_COCO]
    return Body(pose, points[33:35], float(outputs[1][0]))


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2


def _crop(
    rgb: UInt8[np.ndarray, "h w 3"], region: Region, size: int, margin: float
) -> tuple[Float[np.ndarray, "size size 3"], Float[np.ndarray, "2 3"]]:
    """The upright square around a region, from 0 to 1, and the map from it to the frame."""
    x, y = (region[0] - region[1]) * 2 * margin / size
    turn = np.array([[y, x], [-x, y]])
    to_frame = np.column_stack([turn, region[0] - turn @ (size / 2, size / 2)])
    shrink = 2 ** int(np.log2(max(np.hypot(x, y), 1)))  # Warping alone would alias.
    small = resize(rgb, *(max(1, side // shrink) for side in rgb.shape[:2])) if shrink > 1 else rgb
    warp = np.column_stack([turn, to_frame[:, 2] + turn @ (0.5, 0.5)]) / shrink - [0, 0, 0.5]
    crop = cv2.warpAffine(small, warp, (size, size), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    return crop.astype(np.float32) / 255, to_frame
