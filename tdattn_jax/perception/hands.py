"""Hands through a video, with their landmarks (Zhang et al., 2020) where those show."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from tdattn_jax.geometry import boxes, skeleton
from tdattn_jax.perception import crops, tflite_models
from tdattn_jax.perception.crops import Region
from tdattn_jax.scene.candidates import Candidate
from tdattn_jax.scene.people import Hand, Pose, Side

_ANCHORS = crops.anchors((24, 2), (12, 6))
_WRIST, _KNUCKLES = 0, [5, 9, 13]
_PALM = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]
"""The landmarks that hardly move when fingers bend."""
_FOLLOWED, _NEW = 0.5, 0.8
"""The least presence. A new hand must be surer than one that is followed."""
_LIKELY, _SURE = 0.7, 0.84
"""Scores of the detector's hands: worth a closer look, and a hand even without landmarks."""
_SAME_HAND = 0.3
"""The share of the smaller of two boxes that lies in the other."""
_ARM = 1.7
"""A box this many times as wide as a hand with landmarks is an arm."""
_SMALLEST = 24
"""Pixels across a hand whose landmarks can still be found."""
_SIDES: tuple[Side, Side] = ("left", "right")


class _Found(NamedTuple):
    hand: Hand
    region: Region


class HandTracker:
    """Give it a video's frames in order."""

    def __init__(self, source: str, most: int) -> None:
        self._source, self._most = source, most
        self._regions: list[Region] = []
        self._frames = itertools.count()

    def __call__(
        self, rgb: np.ndarray, detected: Sequence[Candidate], poses: Sequence[Pose]
    ) -> list[Hand]:
        """`detected` are the detector's hands. Hands that only a wrist shows are left out."""
        found: list[_Found] = []
        if all(tflite_models.has(self._source, m) for m in ("palm detector", "hand landmarks")):
            for region in self._regions:
                self._add(rgb, region, _FOLLOWED, found)
            hints = [hand.box for pose in poses for hand in hands_at_wrists(pose)]
            hints += [hand.box for hand in detected if hand.score >= _LIKELY]
            self._search(rgb, np.reshape(hints, (-1, 4)), found)
        self._regions = [each.region for each in found]

        hands = [each.hand for each in found]
        largest = _ARM * max((boxes.side(np.array(hand.box)) for hand in hands), default=np.inf)
        detected = [hand for hand in detected if boxes.side(np.array(hand.box)) < largest]
        for hand in sorted(detected, key=lambda hand: -boxes.area(np.array(hand.box))):
            if hand.score >= _SURE and not _is_among(hand.box, hands):
                hands.append(Hand("unknown", hand.box))
        return hands[: self._most]

    def _search(self, rgb: np.ndarray, hints: np.ndarray, found: list[_Found]) -> None:
        """Everywhere in the first frame; after that, in one place at a time."""
        squares = [
            crops.square_around(box, 2.5)
            for box in hints[: self._most]
            if boxes.side(box) >= _SMALLEST and not _is_among(box, [each.hand for each in found])
        ]
        whole, (turn, phase) = crops.search_squares(*rgb.shape[:2]), divmod(next(self._frames), 3)
        if turn or phase:  # Two frames in three look only where a known hand should be.
            places = squares if phase and (found or len(hints)) else whole
            squares = [places[(turn + phase) % len(places)]] if places else []
        else:
            squares += whole

        for square in squares:
            seen = crops.crop(rgb, square, 192)
            outputs = tflite_models.run(self._source, "palm detector", seen.pixels)
            for palm in crops.decode(outputs, _ANCHORS, seen, min_score=0.4)[:2]:
                held = np.reshape([each.hand.box for each in found], (-1, 4))
                if len(found) < self._most and boxes.distance(palm.centre[None], held).all():
                    self._add(rgb, _hand_above(palm), _NEW, found)

    def _add(self, rgb: np.ndarray, region: Region, least: float, found: list[_Found]) -> None:
        seen = crops.crop(rgb, region, 224)
        marks, presence, rightness, _ = tflite_models.run(
            self._source, "hand landmarks", seen.pixels
        )
        landmarks = seen.to_frame(marks.reshape(21, 3)[:, :2])
        box = boxes.scaled(boxes.around(landmarks), 1.15).clip(0, np.tile(rgb.shape[1::-1], 2))
        others = np.reshape([each.hand.box for each in found], (-1, 4))
        is_new = (boxes.iou(box[None], others) < 0.5).all() and not (
            boxes.share_inside(box[None], others) > 0.85
        ).any()
        if presence[0] >= least and boxes.area(box) and is_new:
            hand = Hand(_SIDES[int(rightness[0] > 0.5)], boxes.as_box(box), landmarks)
            found.append(_Found(hand, _region_of(landmarks)))


def hands_at_wrists(pose: Pose) -> list[Hand]:
    """Where each hand must be: just past its wrist, and two thirds of a forearm across."""
    hands = []
    for side in _SIDES:
        wrist, elbow = pose[skeleton.indices(f"{side}_wrist", f"{side}_elbow")]
        if wrist[2] >= skeleton.MIN_SCORE:
            forearm = (wrist - elbow)[:2] * (elbow[2] >= skeleton.MIN_SCORE)
            half = max(np.linalg.norm(forearm) / 3, skeleton.extent(pose) / 20, 2)
            centre = wrist[:2] + forearm / 4
            hands.append(Hand(side, boxes.as_box([*(centre - half), *(centre + half)])))
    return hands


def _is_among(box: boxes.AnyArray, hands: Sequence[Hand]) -> bool:
    own, others = np.array([box]), np.reshape([hand.box for hand in hands], (-1, 4))
    shares = np.maximum(boxes.share_inside(own, others), boxes.share_inside(others, own).T)
    return bool((shares > _SAME_HAND).any())


def _hand_above(palm: crops.Detection) -> Region:
    """As in the makers' graph: half a palm towards the fingers, and 2.6 palms across."""
    up = _unit(palm.points[2] - palm.points[0])
    centre = palm.centre + up * palm.size / 2
    return np.array([centre, centre + up * 1.3 * palm.size])


def _region_of(landmarks: Float[np.ndarray, "21 2"]) -> Region:
    """As in the makers' graph: twice the palm's own square, and a tenth towards the fingers."""
    up = _unit(landmarks[_KNUCKLES].mean(0) - landmarks[_WRIST])
    axes = np.array([[-up[1], up[0]], up])
    box = boxes.around(landmarks[_PALM] @ axes.T)
    extent = box[2:] - box[:2]
    centre = boxes.centre(box) @ axes + 0.1 * extent[1] * up
    return np.array([centre, centre + up * max(extent.max(), 1)])


def _unit(vector: np.ndarray) -> np.ndarray:
    length = np.linalg.norm(vector)
    return vector / length if length else np.array([0.0, -1.0])
