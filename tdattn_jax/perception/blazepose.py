"""BlazePose (Bazarevsky et al., 2020) on one frame: where bodies may be, and one body's joints."""

from typing import NamedTuple

import numpy as np
from jaxtyping import UInt8

from tdattn_jax.geometry import skeleton
from tdattn_jax.perception import crops, tflite_models
from tdattn_jax.perception.crops import Region
from tdattn_jax.scene.people import Pose

_COCO = [0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28]
"""Where COCO's joints are among BlazePose's 33."""
_ANCHORS = crops.anchors((28, 2), (14, 2), (7, 6))


class Body(NamedTuple):
    pose: Pose
    region: Region
    """Where to look in the next frame: about the hips, and up to a point above the head."""
    presence: float


def find_regions(source: str, rgb: UInt8[np.ndarray, "h w 3"], square: Region) -> list[Region]:
    """The surest first. It goes by the face, so it misses most people seen from behind."""
    seen = crops.crop(rgb, square, 224)
    outputs = tflite_models.run(source, "body detector", seen.pixels * 2 - 1)
    return [found.points[:2] for found in crops.decode(outputs, _ANCHORS, seen, 0.5)]


def find_body(source: str, rgb: UInt8[np.ndarray, "h w 3"], region: Region) -> Body:
    seen = crops.crop(rgb, region, 256, margin=1.25)
    outputs = tflite_models.run(source, "body landmarks", seen.pixels)
    marks = outputs[0].reshape(39, 5)
    points = seen.to_frame(marks[:, :2])
    inside = ((points >= 0) & (points <= rgb.shape[1::-1])).all(1)
    # A joint that is hidden or outside the frame is a guess.
    scores = crops.sigmoid(marks[:, 3:].min(1)) * inside
    pose = skeleton.no_pose()
    pose[:17] = np.column_stack([points, scores * (scores > 0.3)])[_COCO]
    return Body(pose, points[33:35], float(outputs[1][0]))
