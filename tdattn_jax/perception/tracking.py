"""Objects through a video: detected on key frames, and followed between them by flow and look."""

import itertools
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from tdattn_jax.geometry import boxes
from tdattn_jax.geometry.matching import match
from tdattn_jax.media.frames import Frame
from tdattn_jax.media.pictures import resize
from tdattn_jax.perception import admission
from tdattn_jax.perception.appearance import Picture, has_changed
from tdattn_jax.perception.flow import Flow, FlowEstimator, carry
from tdattn_jax.perception.key_frame_detection import (
    Boxes,
    Detect,
    View,
    best_detections,
    closer_look,
)
from tdattn_jax.perception.key_frames import KeyFrames
from tdattn_jax.perception.tracks import Track, affinities, boxes_in, kind_of
from tdattn_jax.perception.vocabulary import HAND, OBJECT, PERSON
from tdattn_jax.scene.candidates import Candidate, Candidates
from tdattn_jax.scene.people import Person

_PICTURE, _FLOW = (384, 512), (192, 256)
"""The sizes at which looks are compared, and at which the flow is computed."""
_REPLACED_IOU = 0.5
"""An undetected track that overlaps a detected one this much has slid onto its object."""
_MISSES, _MISSES_IN_HAND = 1, 4
"""Key frames through which an undetected track is carried, while it still looks like itself."""
_MISS_COST = 0.95
"""Each of them multiplies its score by this."""
_LARGE_HAND = 0.15
"""Of the frame's side. The middle of a smaller hand's box is often what it holds."""
_SMALL_OBJECT = 0.125
"""Of the frame's side: three of the detector's patches."""
_CROP_COST = 0.35
"""Of a closer look, in detections."""
_REMEMBERED_S = 10.0
"""For how long an object that is out of sight can return under the same id."""
_LONGEST_WAIT = 600
"""Frames of flow that are kept for a detection that is still running."""


@dataclass
class _Pending:
    found: Future[list[Track]]
    flows: list[Flow] = field(default_factory=list)


class ObjectTracker:
    """For each frame of a video, call `advance` and then `candidates`.

    In the `background`, no frame waits for a detection.
    """

    def __init__(self, detect: Detect, every_s: float, min_score: float, background: bool) -> None:
        self._detect, self._min_score = detect, min_score
        self._worker = ThreadPoolExecutor(1) if background else None
        self._key_frames, self._flow = KeyFrames(every_s), FlowEstimator()
        self._tracks: list[Track] = []
        self._numbers, self._detections = itertools.count(1), 0
        self._names: tuple[str, ...] = ()
        self._hands: list[Boxes] = []
        """Each person's, in the unit square."""
        self._picture = np.zeros((*_PICTURE, 3), np.uint8)
        self._pending: _Pending | None = None
        self._first_look: Sequence[Candidate] | None = None
        self._late: list[Track] | None = None

    def advance(self, frame: Frame, names: tuple[str, ...]) -> list[Candidate]:
        """Moves on to a frame, and returns its people, faces and hands."""
        before, self._picture = self._picture, resize(frame.rgb, *_PICTURE)
        flow = self._flow(resize(self._picture, *_FLOW))
        if self._key_frames.advance(self._picture, frame.time_s):
            self._cut()
        if names != self._names:
            self._look_for(names)
        followed = [t for t in self._tracks if not t.lost and (t.id or t.kind != OBJECT)]
        changed = has_changed(before, self._picture, boxes_in(followed))
        self._follow(list(itertools.compress(followed, changed)), [flow])

        if (found := self._detection(frame, flow)) is not None:
            self._merge([t for t in found if t.kind != OBJECT], frame.time_s, objects=False)
        is_wide = admission.is_wide_view(self._tracks)
        for track in (track for track in self._tracks if track.visible):
            if track.kind == PERSON and is_wide and admission.admits_person(track, self._shown()):
                self._identify(track)
            elif track.kind == HAND and admission.reaches_in(track, flow):
                track.score = max(track.score, admission.SURE)
        parts = (t for t in self._tracks if t.visible and t.kind != OBJECT)
        return [t.as_candidate(frame.scale) for t in parts if t.id or t.kind != PERSON]

    def candidates(self, frame: Frame, people: Sequence[Person], most: int) -> Candidates:
        """The frame's objects and people, the surest first, once its `people` are known."""
        self._hands = [np.reshape([h.box for h in p.hands], (-1, 4)) / frame.scale for p in people]
        found, self._late = self._late, None
        if self._first_look is not None:
            found = self._complete(self._first_look, frame, self._picture, self._hands)
            self._first_look = None

        new = []
        if found is not None:
            self._merge([t for t in found if t.kind == OBJECT], frame.time_s, objects=True)
            self._detections += 1
            new = admission.admitted(
                self._tracks, self._all_hands, self._names, self._detections == 1
            )

        bodies = np.reshape([each.box for each in people if each.box], (-1, 4)) / frame.scale
        shown, large = [*self._shown(), *new], boxes.side(self._all_hands) > _LARGE_HAND
        shown = admission.without_skin(shown, self._picture, self._all_hands[large])
        ranked = admission.likeliest(shown, bodies, self._all_hands, self._names)
        kept = sorted(ranked[:most], key=lambda track: -track.score)
        return tuple(self._identify(track).as_candidate(frame.scale) for track in kept)

    @property
    def _all_hands(self) -> Boxes:
        return np.concatenate([np.zeros((0, 4)), *self._hands])

    def _shown(self) -> list[Track]:
        return [t for t in self._tracks if t.id and t.visible and t.score >= self._min_score]

    def _identify(self, track: Track) -> Track:
        track.id = track.id or f"#{next(self._numbers)}"
        return track

    def _cut(self) -> None:
        self._detections, self._pending = 0, None
        for track in self._tracks:
            track.lose()

    def _look_for(self, names: tuple[str, ...]) -> None:
        """Another task names other things, so the next detection decides each label."""
        self._names = names
        self._key_frames.request()
        for track in self._tracks:
            track.votes = {track.label: 0}

    def _detection(self, frame: Frame, flow: Flow) -> list[Track] | None:
        """Starts the detection of a key frame, and returns any that has just ended."""
        if self._pending:
            pending = self._pending
            pending.flows = [*pending.flows, flow][:_LONGEST_WAIT]
            if pending.found.done():
                self._follow(found := pending.found.result(), pending.flows)
                self._pending, self._late = None, [track for track in found if track.visible]
            return self._late
        if not self._key_frames.take():
            return None
        view = self._view()
        if self._worker:
            rgb, picture, hands = frame.rgb.copy(), self._picture, self._hands
            kept = Frame(frame.index, frame.time_s, lambda: rgb)  # The caller may reuse its buffer.
            self._pending = _Pending(
                self._worker.submit(
                    lambda: self._complete(
                        self._detect(rgb, self._names, view), kept, picture, hands
                    )
                )
            )
            return None
        self._first_look = self._detect(frame.rgb, self._names, view)
        parts = [each for each in self._first_look if kind_of(each.label) != OBJECT]
        return self._complete(parts, frame, self._picture, [])

    def _view(self) -> View:
        """The quicker view does once a scene is known, except for a close-up of small things."""
        sides = [track.usual_side for track in self._shown() if track.kind == OBJECT]
        are_small = not sides or np.median(sides) < _SMALL_OBJECT
        needs_detail = are_small and not admission.is_wide_view(self._tracks)
        return "stretched" if needs_detail or not self._detections else "fitted"

    def _complete(
        self, first_look: Sequence[Candidate], frame: Frame, picture: Picture, hands: list[Boxes]
    ) -> list[Track]:
        closer, crops = closer_look(
            self._detect, frame.rgb, self._names, [h * frame.scale for h in hands]
        )
        self._key_frames.charge(crops * _CROP_COST)
        found = best_detections([*first_look, *closer], self._names)
        return [Track.of(each, picture, frame, each.label in self._names) for each in found]

    def _follow(self, tracks: list[Track], flows: list[Flow]) -> None:
        expected = boxes_in(tracks)
        for flow in flows:
            expected = carry(expected, flow)
        inside = expected.clip(0, 1)
        gone = boxes.area(inside) <= 0.3 * boxes.area(expected)
        held = admission.at_hand(inside, self._all_hands)
        for track, box, has_left, in_hand in zip(tracks, inside, gone, held, strict=True):
            if has_left:
                track.visible = False
            else:
                track.follow(self._picture, box if track.visible else track.box, in_hand)

    def _merge(self, found: list[Track], time_s: float, objects: bool) -> None:
        """Either the `objects` or the rest. Sure detections are handed out first."""
        others = [t for t in self._tracks if (t.kind == OBJECT) != objects]
        tracks = [t for t in self._tracks if (t.kind == OBJECT) == objects and t.id]
        missed, free = list(tracks), list(found)
        for least in (admission.SURE, 0):
            offers = [each for each in free if each.score >= least]
            pairs = [
                (missed[r], offers[c]) for r, c in match(affinities(missed, offers), 0.5).items()
            ]
            for track, offer in pairs:
                track.update(offer)
                missed.remove(track)
                free.remove(offer)

        detected = boxes_in([track for track in tracks if track not in missed])
        replaced = boxes.iou(boxes_in(missed), detected).max(1, initial=0) > _REPLACED_IOU
        held = admission.at_hand(boxes_in(missed), self._all_hands) & objects
        for track, in_hand, is_replaced in zip(missed, held, replaced, strict=True):
            track.misses += 1
            if is_replaced or track.misses > (_MISSES_IN_HAND if in_hand else _MISSES):
                track.lose()
            elif not in_hand:
                track.score *= _MISS_COST

        remembered = [track for track in tracks if abs(time_s - track.time_s) <= _REMEMBERED_S]
        least = self._min_score if objects else admission.GLIMPSED
        self._tracks = others + remembered + [track for track in free if track.score >= least]
