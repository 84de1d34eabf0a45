"""Dense optical flow between the frames that a model sees (Kroeger et al., DIS)."""

import cv2
import numpy as np
from jaxtyping import Float, Int8, UInt8

FLOW_UNITS = 4.0
"""Quantised flow counts quarters of a pixel, so it reaches 32 pixels a frame."""


class FlowEstimator:
    """Give it a video's frames in order."""

    def __init__(self) -> None:
        self._previous: np.ndarray | None = None
        self._dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._dis.setFinestScale(1)  # The preset's quarter size loses small objects.

    def __call__(self, rgb: UInt8[np.ndarray, "h w 3"]) -> Float[np.ndarray, "h w 2"]:
        """How far each pixel of this frame has come since the last one; zero at the first."""
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        previous, self._previous = self._previous, grey
        if previous is None:
            return np.zeros((*grey.shape, 2), np.float32)
        # Matching backwards puts the vectors where things are now, not where they were.
        return -self._dis.calc(grey, previous, None)


def quantise(flow: Float[np.ndarray, "h w 2"], stride: int) -> Int8[np.ndarray, "H W 2"]:
    coarse = cv2.resize(flow, None, fx=1 / stride, fy=1 / stride, interpolation=cv2.INTER_AREA)
    return np.rint(coarse * FLOW_UNITS).clip(-127, 127).astype(np.int8)
