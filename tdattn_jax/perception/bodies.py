"""Bodies through a video: each is followed from its last pose."""

import itertools
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from tdattn_jax.geometry import boxes, skeleton
from tdattn_jax.perception import crops
from tdattn_jax.perception.blazepose import Body, find_body, find_regions
from tdattn_jax.perception.crops import Region
from tdattn_jax.scene.people import Pose

_SEARCH_EVERY = 3
_REMEMBERED = 30
"""Frames for which a lost body can return under the same number."""
_FOLLOWED, _FIRST_LOOK, _SECOND_LOOK = 0.5, 0.8, 0.9
"""The least presence. A new body must be surer than one that is followed."""
_UPPER_BODY = np.concatenate([skeleton.HEAD, skeleton.both("shoulder")])


@dataclass
class _Track:
    number: int
    body: Body
    lost: int = 0


class BodyTracker:
    """Give it a video's frames in order."""

    def __init__(self, source: str, most: int) -> None:
        self._source, self._most = source, most
        self._tracks: list[_Track] = []
        self._frames, self._numbers = itertools.count(), itertools.count()

    def __call__(
        self, rgb: np.ndarray, hints: Float[np.ndarray, "n 4"], search: bool = True
    ) -> dict[int, Pose]:
        """`hints` are boxes around people. Without `search`, it looks for new bodies only there."""
        frame, seen = next(self._frames), list[_Track]()
        for track in self._tracks:
            body = None if track.lost > 1 else self._body(rgb, track.body.region, seen, _FOLLOWED)
            track.body, track.lost = (body, 0) if body else (track.body, track.lost + 1)
            seen += [track] if body else []

        if frame % _SEARCH_EVERY == 0:
            squares = crops.search_squares(*rgb.shape[:2]) if search else []
            turn = frame // _SEARCH_EVERY % max(len(squares), 1)
            for square in squares[turn : turn + 1] if frame else squares:  # All at first.
                self._add(rgb, find_regions(self._source, rgb, square), seen)
            for box in hints[: self._most]:
                if not any(fit(track.body.pose, box) > 0.5 for track in seen):
                    near = find_regions(self._source, rgb, crops.square_around(box, 1.25))
                    self._add(rgb, [*near, _standing_in(box)], seen)

        self._tracks = [track for track in self._tracks if track.lost <= _REMEMBERED]
        return {track.number: track.body.pose for track in seen}

    def _add(self, rgb: np.ndarray, regions: list[Region], seen: list[_Track]) -> None:
        for region in regions:
            if len(seen) == self._most or any(_gap(region, t.body.region) < 0.3 for t in seen):
                continue
            body = self._body(rgb, region, seen, _FIRST_LOOK)
            # A second look, from the first one's joints, sharpens them and drops phantoms.
            if body and (body := self._body(rgb, body.region, seen, _SECOND_LOOK)):
                seen.append(self._recognise(body))

    def _body(
        self, rgb: np.ndarray, region: Region, others: list[_Track], least: float
    ) -> Body | None:
        body = find_body(self._source, rgb, region)
        if body.presence < least or not _plausible(body):
            return None
        return None if any(_same(body, other.body) for other in others) else body

    def _recognise(self, body: Body) -> _Track:
        lost = [t for t in self._tracks if t.lost and _gap(body.region, t.body.region) < 1]
        if not lost:
            self._tracks.append(_Track(next(self._numbers), body))
            return self._tracks[-1]
        track = min(lost, key=lambda track: _gap(body.region, track.body.region))
        track.body, track.lost = body, 0
        return track


def fit(pose: Pose, box: Float[np.ndarray, "4"]) -> float:
    """From 0 to 1: how well a pose fills a box, without leaving it."""
    joints = skeleton.seen(pose, np.arange(len(pose)))
    if not len(joints):
        return 0.0
    inside = (boxes.distance(joints, boxes.scaled(box, 1.1)[None]) == 0).mean()
    span = skeleton.extent(pose) / np.linalg.norm(box[2:] - box[:2])
    return float(inside**2 * min(1, 1.5 * span))


def _standing_in(box: Float[np.ndarray, "4"]) -> Region:
    """The region of an upright body that fills the box, or that the box cuts off."""
    width, height = box[2:] - box[:2]
    hips = max(0.52 * height, min(1.3 * width, height))
    x = boxes.centre(box)[0]
    return np.array([[x, box[1] + hips], [x, box[1] - 0.1 * hips]])


def _plausible(body: Body) -> bool:
    """The model also invents bodies for hands alone: a real one shows a head and shoulders, and
    does not hang upside down, as those seen in a hand from above do.
    """
    size, rise = crops.radius(body.region), body.region[0, 1] - body.region[1, 1]
    return bool((body.pose[_UPPER_BODY, 2] > 0.5).sum() >= 4 and size > 8 and rise > -0.5 * size)


def _same(first: Body, second: Body) -> bool:
    apart = np.linalg.norm(first.pose[_UPPER_BODY, :2] - second.pose[_UPPER_BODY, :2], axis=1)
    return bool(apart.mean() < 0.2 * max(crops.radius(first.region), crops.radius(second.region)))


def _gap(first: Region, second: Region) -> float:
    """In half body heights."""
    return float(np.linalg.norm(first - second, axis=1).mean()) / crops.radius(second)
