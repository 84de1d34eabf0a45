"""Which detections become candidates.

What a whole person holds is small and often has a low score, so the first key frame of such a scene
admits every detection. Otherwise only what is sure, named or at a hand is admitted, or a video
would gather identities for shadows and for the parts of its objects.
"""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float

from tdattn_jax.geometry import boxes
from tdattn_jax.perception.flow import Flow, carry
from tdattn_jax.perception.tracks import Track, boxes_in, odds
from tdattn_jax.perception.vocabulary import FACE, OBJECT, PERSON

Boxes = Float[np.ndarray, "n 4"]
"""In the unit square."""

SURE, _TOUCHED, _LIKELY, _PERSON = 0.91, 0.88, 0.75, 0.82
"""The least scores of any object, of one at a hand, of a named one or a head, and of a person."""
_GLIMPSED, _MOVING = 0.62, 0.008
"""A hand's score, and the share of the frame that it moves between two frames."""
_MARGIN = 0.03
"""A box nearer than this to an edge of the frame is cut off by it."""
_FAVOUR = 5
"""The odds are multiplied by this for what is named or at a hand, and again in someone's reach."""


def admits_person(new: Track, shown: Sequence[Track]) -> bool:
    """Not if it is a part of someone who is already known."""
    people = boxes_in(
        [track for track in shown if track.kind == PERSON and track.score > new.score]
    )
    return new.score >= _PERSON and not (boxes.share_inside(new.box[None], people) > 0.85).any()


def is_wide_view(tracks: Sequence[Track]) -> bool:
    """Whether someone shows whole, and not just as hands, an arm or a torso."""
    seen = [track for track in tracks if track.visible]
    heads = boxes_in([t for t in seen if t.kind == FACE and t.score >= _LIKELY])
    people = [track for track in seen if track.kind == PERSON and track.score >= _PERSON]
    corners, is_sure = boxes_in(people), np.array([t.score >= SURE for t in people], bool)

    upper_halves = corners - np.outer(corners[:, 3] - corners[:, 1], (0, 0, 0, 0.5))
    has_head = (boxes.distance(boxes.centre(heads), upper_halves) == 0).any(0) & (
        corners[:, 1] > 0.002
    )
    is_uncut = is_sure & (corners.min(1) > _MARGIN) & (corners.max(1) < 1 - _MARGIN)
    return bool((has_head | is_uncut).any()) or any(
        t.kind == FACE and t.score >= SURE for t in seen
    )


def reaches_in(hand: Track, flow: Flow) -> bool:
    """Whether it moves at an edge of the frame, where only a part shows, and scores low."""
    own = carry(hand.box[None], flow)[0, :2] - hand.box[:2]
    camera = np.median(flow[::8, ::8], (0, 1)) / flow.shape[1::-1]
    at_edge = hand.box.min() < _MARGIN or hand.box.max() > 1 - _MARGIN
    return hand.score >= _GLIMPSED and at_edge and bool(np.linalg.norm(own - camera) > _MOVING)


def admitted(
    tracks: Sequence[Track], hands: Boxes, names: Sequence[str], first: bool
) -> list[Track]:
    """Those of the objects without an id that become candidates."""
    new = [track for track in tracks if track.kind == OBJECT and not track.id]
    if first and is_wide_view(tracks):
        return new

    known = [track for track in tracks if track.kind == OBJECT and track.id and track.visible]
    holds = boxes.iou(hands, boxes_in([t for t in known if t.score >= SURE])) > 0.1
    touched = at_hand(boxes_in(new), hands[~holds.any(1)])
    joined = []
    for track, is_touched in sorted(
        zip(new, touched, strict=True), key=lambda pair: -pair[0].score
    ):
        least = _LIKELY if track.label in names else _TOUCHED if is_touched else SURE
        if track.score >= least and not _repeats(track, [*known, *joined], first):
            joined.append(track)
    return joined


def likeliest(
    tracks: Sequence[Track], people: Boxes, hands: Boxes, names: Sequence[str]
) -> list[Track]:
    """In the order in which a crowded scene keeps them."""
    favoured = at_hand(boxes_in(tracks), hands) | np.isin([t.label for t in tracks], names)
    favoured &= np.array([track.kind != PERSON for track in tracks], bool)
    priority = np.array([odds(track.score) for track in tracks]) * np.where(favoured, _FAVOUR, 1)
    in_reach = boxes.share_inside(boxes_in(tracks), boxes.scaled(people, 1.2)) > 0.1
    priority *= np.where(in_reach.any(1), _FAVOUR, 1)
    return [tracks[index] for index in np.argsort(-priority, kind="stable")]


def at_hand(objects: Boxes, hands: Boxes) -> Bool[np.ndarray, "n"]:
    return (boxes.iou(objects, boxes.scaled(hands, 1.4)) > 0.01).any(1)


def _repeats(track: Track, others: Sequence[Track], first: bool) -> bool:
    """Whether it is another box around a known object, or a less sure part or whole of one."""
    own, theirs = track.box[None], boxes_in(others)
    overlap = boxes.iou(own, theirs)[0]
    nested = np.maximum(boxes.share_inside(own, theirs)[0], boxes.share_inside(theirs, own)[:, 0])
    lead = np.array([odds(other.score) for other in others]) / odds(track.score)
    twin = (overlap > 0.5) & (lead > 0.5)
    part = (nested > 0.7) & (overlap > 0.1) & (lead > (2.5 if first else 1.2))
    return bool((twin | part).any())
