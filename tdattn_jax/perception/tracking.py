"""Objects through a video: detected on key frames, and followed between them by flow and look."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
from jaxtyping import Float

from tdattn_jax.geometry import boxes
from tdattn_jax.geometry.matching import match
from tdattn_jax.media.frames import Frame
from tdattn_jax.media.pictures import resize
from tdattn_jax.perception.admission import SURE, admits_person, admitted, at_hand, likeliest
from tdattn_jax.perception.appearance import Picture
from tdattn_jax.perception.flow import Flow, FlowEstimator, carry
from tdattn_jax.perception.key_frames import KeyFrames
from tdattn_jax.perception.tracks import Track, affinities, boxes_in, kind_of
from tdattn_jax.perception.vocabulary import OBJECT, PERSON
from tdattn_jax.scene.candidates import Candidate, Candidates, boxes_of

Detect = Callable[[Picture, tuple[str, ...]], Sequence[Candidate]]
"""From a frame and the names to look for, to every possible box, the surest first."""

_PICTURE, _FLOW = (384, 512), (192, 256)
"""The sizes at which looks are compared, and at which the flow is computed."""
_DUPLICATE_IOU = 0.7
_REPLACED_IOU = 0.5
"""An undetected track that overlaps a detected one this much has slid onto its object."""
_MOST_DETECTIONS = 90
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
        self._detections, self._numbers = 0, itertools.count(1)
        self._hands, self._is_key_frame = np.zeros((0, 4)), False

    def advance(self, frame: Frame, names: tuple[str, ...]) -> list[Candidate]:
        """Moves on to a frame, and returns its people, faces and hands. Then call `candidates`."""
        rgb, hands = resize(frame.rgb, *_PICTURE), self._hands
        flow = self._flow(resize(rgb, *_FLOW))
        if self._key_frames.advance(rgb, frame.time_s):
            self._detections, self._pending = 0, None
            for track in self._tracks:
                track.visible, track.misses = False, _MISSES_IN_HAND + 1
        if names != self._names:  # Another task names other things.
            self._rename(names)
        followed = [
            t for t in self._tracks if t.misses <= _MISSES_IN_HAND and (t.id or t.kind != OBJECT)
        ]
        self._follow(followed, rgb, [flow], hands)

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

        for track in self._tracks:
            if track.kind == PERSON and not track.id and admits_person(track, self._shown()):
                track.id = f"#{next(self._numbers)}"
        parts = (t for t in self._tracks if t.visible and t.kind != OBJECT)
        return [t.as_candidate(frame.scale) for t in parts if t.id or t.kind != PERSON]

    def candidates(self, frame: Frame, hands: Float[np.ndarray, "n 4"], most: int) -> Candidates:
        """The frame's objects and people, the surest first, once its `hands` are known."""
        self._hands = hands / frame.scale
        shown = self._shown()
        if self._is_key_frame:
            new = [t for t in self._tracks if t.kind == OBJECT and not t.id]
            shown += admitted(new, shown, self._hands, self._names, self._detections == 1)
        self._is_key_frame = False

        kept = sorted(likeliest(shown, self._hands, self._names)[:most], key=lambda t: -t.score)
        for track in kept:
            track.id = track.id or f"#{next(self._numbers)}"
        return tuple(track.as_candidate(frame.scale) for track in kept)

    def _shown(self) -> list[Track]:
        return [t for t in self._tracks if t.id and t.visible and t.score >= self._min_score]

    def _rename(self, names: tuple[str, ...]) -> None:
        self._names = names
        self._key_frames.request()
        for track in self._tracks:
            track.votes = Counter({track.label: 0})

    def _follow(
        self, tracks: list[Track], rgb: Picture, flows: list[Flow], hands: np.ndarray
    ) -> None:
        expected = boxes_in(tracks)
        for flow in flows:
            expected = carry(expected, flow)
        inside = expected.clip(0, 1)
        gone = boxes.area(inside) <= 0.3 * boxes.area(expected)
        for track, box, left, held in zip(
            tracks, inside, gone, at_hand(inside, hands), strict=True
        ):
            if left:
                track.visible = False
            else:
                track.follow(rgb, box if track.visible else track.box, held)

    def _look(self, whole: Picture, rgb: Picture, time_s: float) -> list[Track]:
        """The detections of each kind that are not duplicates."""
        found, kept = self._detect(whole, self._names), list[Candidate]()
        for kind in {kind_of(each.label) for each in found}:
            alike = [each for each in found if kind_of(each.label) == kind]
            kept += [alike[index] for index in boxes.suppress(boxes_of(alike), _DUPLICATE_IOU)]
        kept.sort(key=lambda each: (each.label not in self._names, -each.score, each.box))
        scale = np.tile(whole.shape[1::-1], 2)
        return [Track.of(each, rgb, scale, time_s) for each in kept[:_MOST_DETECTIONS]]

    def _merge(self, found: list[Track], hands: np.ndarray, time_s: float) -> None:
        """Reported tracks choose first among the sure detections, and weak ones only continue."""
        left, free = list(self._tracks), list(found)
        for least, established in ((SURE, True), (0, True), (0, False)):
            tracks = [track for track in left if bool(track.id) == established]
            offers = [each for each in free if each.score >= least]
            scores = np.array([[t.score for t in tracks]]).T, np.array([o.score for o in offers])
            affinity = affinities(tracks, offers) * np.minimum(*scores) / np.maximum(*scores)
            for row, column in match(affinity, 0.5).items():
                tracks[row].update(offers[column])
                left.remove(tracks[row])
                free.remove(offers[column])

        detected = boxes_in([track for track in self._tracks if track.id and track not in left])
        covered = boxes.iou(boxes_in(left), detected).max(1, initial=0) > _REPLACED_IOU
        for track, held, is_duplicate in zip(
            left, at_hand(boxes_in(left), hands), covered, strict=True
        ):
            track.misses += 1
            allowed = {OBJECT: _MISSES_IN_HAND if held else _MISSES, PERSON: _MISSES}.get(
                track.kind, 0
            )
            if track.misses > allowed or is_duplicate:
                track.visible, track.misses = False, _MISSES_IN_HAND + 1
        self._tracks = [
            track
            for track in self._tracks
            if not track.misses or (track.id and abs(time_s - track.time_s) <= _REMEMBERED_S)
        ]
        self._tracks += [t for t in free if t.score >= self._min_score or t.kind != OBJECT]
        self._detections, self._is_key_frame = self._detections + 1, True
