"""Dense optical flow between the frames that a model sees (Kroeger et al., DIS)."""

import cv2
import numpy as np
from jaxtyping import Float, Int8, UInt8

Flow = Float[np.ndarray, "h w 2"]

_STEP = 3
"""Pixels between the vectors that move a box."""
FLOW_UNITS = 4.0
"""Quantised flow counts quarters of a pixel, so it reaches 32 pixels a frame."""
_SEAM_MARGIN = 64
"""Pixels from across the seam that each side of a 360° frame is given."""


class FlowEstimator:
    """Give it a video's frames in order."""

    def __init__(self, wraps: bool = False) -> None:
        self._margin = _SEAM_MARGIN if wraps else 0
        self._previous: np.ndarray | None = None
        self._dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._dis.setFinestScale(1)  # The preset's quarter size loses small objects.

    def __call__(self, rgb: UInt8[np.ndarray, "h w 3"]) -> Flow:
        """How far each pixel of this frame has come since the last one; zero at the first."""
        margin, width = self._margin, rgb.shape[1]
        grey = np.pad(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), ((0, 0), (margin, margin)), "wrap")
        previous, self._previous = self._previous, grey
        if previous is None:
            return np.zeros((*rgb.shape[:2], 2), np.float32)
        # Matching backwards puts the vectors where things are now, not where they were.
        return -self._dis.calc(grey, previous, None)[:, margin : margin + width]


def quantise(flow: Flow, stride: int) -> Int8[np.ndarray, "H W 2"]:
    coarse = cv2.resize(flow, None, fx=1 / stride, fy=1 / stride, interpolation=cv2.INTER_AREA)
    return np.rint(coarse * FLOW_UNITS).clip(-127, 127).astype(np.int8)


def carry(boxes: Float[np.ndarray, "n 4"], flow: Flow) -> Float[np.ndarray, "n 4"]:
    """Each box of the unit square, moved by the median flow of the pixels that left its middle."""
    height, width, _ = flow.shape
    size, vectors = np.array([width, height]), flow[::_STEP, ::_STEP]
    origins = np.mgrid[:height:_STEP, :width:_STEP][::-1] + 0.5 - np.moveaxis(vectors, -1, 0)
    x, y = (origins / size[:, None, None]).astype(np.float32).reshape(2, -1)
    moved, vectors = boxes.copy(), vectors.reshape(-1, 2)
    for box in moved:
        (left, top), (right, bottom) = (
            box[:2] + np.outer([0.15, 0.85], box[2:] - box[:2])
        ).tolist()
        if len(came := vectors[(x > left) & (x < right) & (y > top) & (y < bottom)]):
            box += np.tile(np.sort(came, axis=0)[len(came) // 2] / size, 2)
    return moved
