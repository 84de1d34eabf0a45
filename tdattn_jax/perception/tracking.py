"""Objects through a video: detected on key frames, and carried between them by the flow."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from jaxtyping import Float

from tdattn_jax.core import boxes
from tdattn_jax.data.annotations import Candidates
from tdattn_jax.media.frames import Frame, slot
from tdattn_jax.perception.identities import Identities

Flow = Float[np.ndarray, "h w 2"]
_CUT = 45
"""A mean change of this many grey levels between two frames is a cut to another scene."""
_LONGEST_WAIT = 600
"""Frames of flow that are kept for a detection that is still running."""


class ObjectTracker:
    """Give it a video's frames in order. In the `background`, no frame waits for a detection."""

    def __init__(
        self, detect: Callable[[np.ndarray], Candidates], every_s: float, background: bool
    ) -> None:
        self._detect, self._every_s = detect, every_s
        self._worker = ThreadPoolExecutor(1) if background else None
        self._identities, self._objects, self._missed = Identities(), Candidates(), set[str]()
        self._pending: Future[Candidates] | None = None
        self._flows_since: list[Flow] = []
        self._last: np.ndarray | None = None
        self._key: int | None = None
        self._start_s = 0.0

    def __call__(self, frame: Frame, small: np.ndarray, flow: Flow) -> Candidates:
        """`small` is the frame at the size of `flow`."""
        glimpse = small[::4, ::4].astype(np.int16)
        if self._last is None or abs(glimpse - self._last).mean() > _CUT:
            self._objects, self._pending, self._key = Candidates(), None, None
            self._start_s = frame.time_s
        self._last, self._objects = glimpse, carried(self._objects, flow, frame.scale)
        key = slot(frame.time_s - self._start_s, 1 / self._every_s)
        if self._pending:
            self._flows_since = [*self._flows_since, flow][:_LONGEST_WAIT]
            if self._pending.done():
                found, self._pending = self._pending.result(), None
                for past in self._flows_since:
                    found = carried(found, past, frame.scale)
                self._merge(found)
        elif key != self._key and self._worker:
            self._pending, self._flows_since = (
                self._worker.submit(self._detect, frame.rgb.copy()),
                [],
            )
            self._key = key
        elif key != self._key:
            self._merge(self._detect(frame.rgb))
            self._key = key
        return self._objects

    def _merge(self, found: Candidates) -> None:
        """An object that goes undetected, as one in a hand often does, gets one more chance."""
        old, found = self._objects, self._identities(found, self._objects)
        covered = boxes.iou(old.boxes, found.boxes).max(1, initial=0) > 0.3
        gone = {*found.identities, *self._missed}
        kept = old.take(
            [n for n, name in enumerate(old.identities) if not (covered[n] or name in gone)]
        )
        self._objects, self._missed = found + kept, set(kept.identities)


def carried(objects: Candidates, flow: Flow, scale: np.ndarray) -> Candidates:
    """Each box, moved by the median flow of the pixels that came from its middle."""
    height, width, _ = flow.shape
    size, vectors = np.array([width, height]), flow[::2, ::2].reshape(-1, 2)
    x, y = (np.mgrid[:height:2, :width:2][::-1].reshape(2, -1) + 0.5 - vectors.T) / size[:, None]
    moved = objects.boxes / scale
    for box in moved:
        (left, top), (right, bottom) = box[:2] + np.outer([0.15, 0.85], box[2:] - box[:2])
        if (came := (x > left) & (x < right) & (y > top) & (y < bottom)).any():
            box += np.tile(np.median(vectors[came], 0) / size, 2)
    visible = boxes.area(moved.clip(0, 1)) > 0.5 * boxes.area(moved)
    return replace(objects, boxes=moved.clip(0, 1) * scale).take(np.flatnonzero(visible).tolist())
