"""Objects through a video: detected on key frames, and followed between them by flow and look."""

import itertools
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
from jaxtyping import Float

from tdattn_jax.geometry import boxes
from tdattn_jax.geometry.matching import match
from tdattn_jax.media.frames import Frame
from tdattn_jax.media.pictures import resize
from tdattn_jax.perception.appearance import Picture
from tdattn_jax.perception.flow import Flow, FlowEstimator, carry
from tdattn_jax.perception.key_frames import KeyFrames
from tdattn_jax.perception.tracks import Track, affinities, boxes_in, kind_of
from tdattn_jax.perception.vocabulary import FACE, OBJECT
from tdattn_jax.scene.candidates import Candidate, boxes_of

Detect = Callable[[Picture, tuple[str, ...]], Sequence[Candidate]]
"""From a frame and the names to look for, to every possible box, the surest first."""

_PICTURE, _FLOW = (384, 512), (192, 256)
"""The sizes at which looks are compared, and at which the flow is computed."""
_DUPLICATE_IOU = 0.6
_MOST_DETECTIONS = 60
_SURE = 0.92
"""A later arrival with this score is believed at once."""
_MISSES, _MISSES_IN_HAND = 1, 4
"""Key frames through which an undetected object is carried, while it still looks like itself."""
_REMEMBERED_S = 10.0
"""For how long an object that is out of sight can return under the same id."""
_LONGEST_WAIT = 600
"""Frames of flow that are kept for a detection that is still running."""


@dataclass
class _Pending:
    found: Future[list[Track]]
    flows: list[Flow] = field(default_factory=list)


class ObjectTracker:
    """Give it a video's frames in order. In the `background`, no frame waits for a detection."""

    def __init__(self, detect: Detect, every_s: float, min_score: float, background: bool) -> None:
        self._detect, self._min_score = detect, min_score
        self._worker = ThreadPoolExecutor(1) if background else None
        self._key_frames, self._flow = KeyFrames(every_s), FlowEstimator()
        self._tracks: list[Track] = []
        self._pending: _Pending | None = None
        self._names: tuple[str, ...] = ()
        self._is_new_scene, self._numbers = True, itertools.count(1)

    def __call__(
        self, frame: Frame, names: tuple[str, ...], hands: Float[np.ndarray, "n 4"]
    ) -> list[Candidate]:
        """All that is in sight, people and hands too. `hands` are the boxes of the last frame's."""
        rgb, hands = resize(frame.rgb, *_PICTURE), hands / frame.scale
        flow = self._flow(resize(rgb, *_FLOW))
        if self._key_frames.advance(rgb, frame.time_s):
            self._is_new_scene, self._pending = True, None
            for track in self._tracks:
                track.visible, track.misses = False, _MISSES_IN_HAND + 1
        if names != self._names:  # Another task names other things.
            self._rename(names)
        self._follow([t for t in self._tracks if t.misses <= _MISSES_IN_HAND], rgb, [flow], hands)

        if self._pending:
            self._pending.flows = [*self._pending.flows, flow][:_LONGEST_WAIT]
            if self._pending.found.done():
                pending, self._pending = self._pending, None
                self._follow(found := pending.found.result(), rgb, pending.flows, hands)
                self._merge([track for track in found if track.visible], hands, frame.time_s)
        elif self._key_frames.take():
            if self._worker:
                look = self._worker.submit(self._look, frame.rgb.copy(), rgb, frame.time_s)
                self._pending = _Pending(look)
            else:
                self._merge(self._look(frame.rgb, rgb, frame.time_s), hands, frame.time_s)
        return self._report(frame.scale)

    def _rename(self, names: tuple[str, ...]) -> None:
        self._names = names
        self._key_frames.request()
        for track in self._tracks:
            track.votes = type(track.votes)({track.label: 0})

    def _follow(
        self, tracks: list[Track], rgb: Picture, flows: list[Flow], hands: np.ndarray
    ) -> None:
        expected = boxes_in(tracks)
        for flow in flows:
            expected = carry(expected, flow)
        inside = expected.clip(0, 1)
        gone = boxes.area(inside) <= 0.3 * boxes.area(expected)
        for track, box, left, held in zip(tracks, inside, gone, _touch(inside, hands), strict=True):
            if left:
                track.visible = False
            else:
                track.follow(rgb, box if track.visible else track.box, held)

    def _look(self, whole: Picture, rgb: Picture, time_s: float) -> list[Track]:
        """The detections of each kind that are not duplicates."""
        found, kept = self._detect(whole, self._names), list[Candidate]()
        for kind in {kind_of(each.label) for each in found} - {FACE}:
            alike = [each for each in found if kind_of(each.label) == kind]
            kept += [alike[index] for index in boxes.suppress(boxes_of(alike), _DUPLICATE_IOU)]
        kept.sort(key=lambda each: (each.label not in self._names, -each.score, each.box))
        scale = np.tile(whole.shape[1::-1], 2)
        return [Track.of(each, rgb, scale, time_s) for each in kept[:_MOST_DETECTIONS]]

    def _merge(self, found: list[Track], hands: np.ndarray, time_s: float) -> None:
        """Reported tracks choose first among the sure detections, and weak ones only continue."""
        left, free = list(self._tracks), list(found)
        for least, established in ((_SURE, True), (0, True), (0, False)):
            tracks = [track for track in left if bool(track.id) == established]
            offers = [each for each in free if each.score >= least]
            scores = np.array([[t.score for t in tracks]]).T, np.array([o.score for o in offers])
            affinity = affinities(tracks, offers) * np.minimum(*scores) / np.maximum(*scores)
            for row, column in match(affinity, 0.5).items():
                tracks[row].update(offers[column])
                left.remove(tracks[row])
                free.remove(offers[column])

        detected = boxes_in([track for track in self._tracks if track not in left])
        covered = boxes.iou(boxes_in(left), detected).max(1, initial=0) > _DUPLICATE_IOU
        for track, held, is_duplicate in zip(
            left, _touch(boxes_in(left), hands), covered, strict=True
        ):
            track.misses += 1
            allowed = _MISSES_IN_HAND if held and track.kind == OBJECT else _MISSES
            if track.misses > allowed or is_duplicate:
                track.visible, track.misses = False, _MISSES_IN_HAND + 1
        self._tracks = [
            track
            for track in self._tracks
            if not track.misses or (track.id and abs(time_s - track.time_s) <= _REMEMBERED_S)
        ]
        self._tracks += [each for each in free if each.score >= self._min_score]
        self._admit(hands)

    def _admit(self, hands: np.ndarray) -> None:
        """Gives ids to the tracks that are believed."""
        for track in self._tracks:
            if track.id or track.score < self._min_score:
                continue
            sure = track.score >= _SURE or track.label in self._names or track.kind != OBJECT
            if self._is_new_scene or sure or track.detections >= 3:
                track.id = f"#{next(self._numbers)}"
        self._is_new_scene = False

    def _report(self, scale: np.ndarray) -> list[Candidate]:
        shown = [t for t in self._tracks if t.id and t.visible and t.score >= self._min_score]
        return [
            Candidate(boxes.as_box(t.box * scale), t.label, t.score, t.id, t.embedding)
            for t in sorted(shown, key=lambda track: -track.score)
        ]


def _touch(objects: np.ndarray, hands: np.ndarray) -> np.ndarray:
    return (boxes.iou(objects, boxes.scaled(hands, 1.2)) > 0.02).any(1)
