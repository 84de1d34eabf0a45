"""Objects through a video: detected on key frames, and followed between them by flow and look."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from jaxtyping import Float

from tdattn_jax.data.annotations import Candidates
from tdattn_jax.geometry import boxes
from tdattn_jax.media.frames import Frame, slot
from tdattn_jax.perception.appearance import Appearance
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
        self._pending: Future[tuple[Candidates, list[Appearance]]] | None = None
        self._looks: dict[str, Appearance] = {}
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
        self._objects = self._recognised(self._objects, frame)
        key = slot(frame.time_s - self._start_s, 1 / self._every_s)
        if self._pending:
            self._flows_since = [*self._flows_since, flow][:_LONGEST_WAIT]
            if self._pending.done():
                self._merge(*self._pending.result(), frame)
                self._pending = None
        elif key != self._key:
            self._key, self._flows_since = key, []
            if self._worker:
                self._pending = self._worker.submit(self._look, frame.rgb.copy())
            else:
                self._merge(*self._look(frame.rgb), frame)
        pairs = enumerate(zip(self._objects.identities, self._objects.boxes, strict=True))
        return self._objects.take(
            [
                n
                for n, (name, box) in pairs
                if not self._looks[name].is_gone(frame.rgb, box / frame.scale)
            ]
        )

    def _look(self, rgb: np.ndarray) -> tuple[Candidates, list[Appearance]]:
        found = self._detect(rgb)
        return found, [Appearance(rgb, box) for box in found.boxes / np.tile(rgb.shape[1::-1], 2)]

    def _recognised(self, objects: Candidates, frame: Frame) -> Candidates:
        pairs = zip(objects.identities, objects.boxes / frame.scale, strict=True)
        found = [self._looks[identity].find(frame.rgb, box) for identity, box in pairs]
        return replace(objects, boxes=np.reshape(found, (-1, 4)).clip(0, 1) * frame.scale)

    def _merge(self, found: Candidates, looks: list[Appearance], frame: Frame) -> None:
        """An object that goes undetected but is still in sight gets one more chance."""
        found = replace(found, identities=tuple(map(str, range(len(looks)))))
        for flow in self._flows_since:
            found = carried(found, flow, frame.scale)
        looks, old = [looks[int(number)] for number in found.identities], self._objects
        found = self._identities(replace(found, identities=("",) * len(looks)), old)
        covered = boxes.iou(old.boxes, found.boxes).max(1, initial=0) > 0.3
        gone = {
            *found.identities,
            *self._missed,
            *(n for n in old.identities if self._looks[n].lost),
        }
        kept = old.take(
            [n for n, name in enumerate(old.identities) if not (covered[n] or name in gone)]
        )
        self._looks = {name: self._looks[name] for name in kept.identities}
        self._looks |= dict(zip(found.identities, looks, strict=True))
        self._objects, self._missed = found + kept, set(kept.identities)
        if self._flows_since:
            self._objects = self._recognised(self._objects, frame)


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
