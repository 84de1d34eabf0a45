"""The detector's regions through a video: found on key frames, and carried by the flow between."""

from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from jaxtyping import Float, UInt8
from scipy.ndimage import gaussian_filter1d

from tdattn_jax.configs.gaze import GazePerception
from tdattn_jax.media.frames import Frame
from tdattn_jax.media.pictures import resize
from tdattn_jax.perception import owl_model
from tdattn_jax.perception.flow import Flow
from tdattn_jax.perception.key_frames import KeyFrames
from tdattn_jax.scene.regions import Regions

Picture = UInt8[np.ndarray, "h w 3"]

_SAMPLES = np.array([(x, y) for x in (0.3, 0.5, 0.7) for y in (0.3, 0.5, 0.7)])
"""Where in a box its flow is read."""
_SEAM_SIGMA = 1 / 32
"""Of the width: how far from a seam its detail is counted."""


class RegionTracker:
    """Give it one video's frames in order.

    In the `background`, only the first frame and those after a cut wait for the detector.
    """

    def __init__(self, settings: GazePerception, wraps: bool, background: bool) -> None:
        self._settings, self._wraps = settings, wraps
        self._key_frames = KeyFrames(settings.detect_every_s)
        self._worker = ThreadPoolExecutor(1) if background else None
        self._regions: Regions | None = None
        self._pending: tuple[Future[Regions], list[Flow]] | None = None

    def __call__(self, frame: Frame, image: Picture, flow: Flow) -> Regions:
        if self._key_frames.advance(image, frame.time_s):
            self._regions = self._pending = None
        if self._regions is not None:
            self._regions = self._carried(self._regions, [flow])

        if self._pending:
            future, flows = self._pending
            flows.append(flow)
            if future.done():
                self._regions, self._pending = self._carried(future.result(), flows), None
        elif self._key_frames.take():
            picture = resize(frame.rgb, *self._settings.detector_size)
            if self._worker and self._regions is not None:
                self._pending = self._worker.submit(self._detect, picture), []
            else:
                self._regions = self._detect(picture)
        assert self._regions is not None
        return self._regions

    def _detect(self, picture: Picture) -> Regions:
        seam = quietest_column(picture) if self._wraps else 0
        found = Regions(*owl_model.propose(self._settings.detector, np.roll(picture, -seam, 1)))
        return found._replace(boxes=found.boxes + np.tile([seam / picture.shape[1], 0], 2))

    def _carried(self, regions: Regions, flows: list[Flow]) -> Regions:
        for flow in flows:
            regions = regions._replace(boxes=_moved(regions.boxes, flow, self._wraps))
        return regions


def quietest_column(panorama: Picture) -> int:
    """Where a 360° frame is cut open for the detector.

    The cut passes through as little as it can, and it turns with the camera, so that the
    detector's answer does too.
    """
    grey = panorama.mean(-1)
    detail = abs(np.diff(grey, axis=0)).sum(0)
    return int(gaussian_filter1d(detail, _SEAM_SIGMA * len(detail), mode="wrap").argmin())


def _moved(boxes: Float[np.ndarray, "n 4"], flow: Flow, wraps: bool) -> Float[np.ndarray, "n 4"]:
    """By the median of a few vectors each, since there are hundreds of boxes."""
    size = np.array(flow.shape[1::-1])
    points = boxes[:, None, :2] + _SAMPLES * (boxes[:, None, 2:] - boxes[:, None, :2])
    x, y = np.floor(points * size).astype(int).transpose(2, 0, 1)
    x = x % size[0] if wraps else x.clip(0, size[0] - 1)
    return boxes + np.tile(np.median(flow[y.clip(0, size[1] - 1), x], 1) / size, 2)
