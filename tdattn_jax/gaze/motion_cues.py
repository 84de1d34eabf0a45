"""What moves, as maps. Directions are left out, so that a mirrored frame has mirrored maps."""

import cv2
import numpy as np
from jaxtyping import Float

from tdattn_jax.configs.gaze import GazeConfig
from tdattn_jax.scene.scene import Scene

NAMES = ("speed", "own speed", "share of the fastest")
_STILL = 0.3
"""Pixels a frame. Slower flow is mostly noise."""


def maps(
    scene: Scene, shape: tuple[int, int], config: GazeConfig, wraps: bool
) -> Float[np.ndarray, "h w names"]:
    """A place's own speed is what remains without the camera's, which is the median flow."""
    assert scene.flow is not None
    flow = cv2.resize(scene.flow, shape[::-1], interpolation=cv2.INTER_AREA)
    speed = np.linalg.norm(flow, axis=-1)
    own = np.linalg.norm(flow - np.median(flow, (0, 1)), axis=-1)
    levels = [np.log1p(each / _STILL) / 2 for each in (speed, own)]
    return np.stack([*levels, own / (own.max() + _STILL)], -1)
