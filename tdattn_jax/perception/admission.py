"""Which detections become candidates.

What a whole person holds is small and often has a low score, so the first key frame of such a scene
admits every detection. Otherwise only what is sure, named, at a hand or like a candidate is
admitted, or a video would gather identities for shadows and for the parts of its objects.
"""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float

from tdattn_jax.geometry import boxes
from tdattn_jax.perception.appearance import Appearance, Picture, shared_colours
from tdattn_jax.perception.flow import Flow, carry
from tdattn_jax.perception.tracks import Track, boxes_in, odds
from tdattn_jax.perception.vocabulary import FACE, OBJECT, PERSON

Boxes = Float[np.ndarray, "n 4"]
"""In the unit square."""

SURE, _EXPECTED, _LIKELY, _PERSON = 0.91, 0.86, 0.75, 0.82
"""The least scores of any object, of an expected one, of a named one or a head, and of a person."""
GLIMPSED, _MOVING = 0.62, 0.008
"""A hand's score, and the share of the frame that it moves between two frames."""
_MARGIN = 0.03
"""A box nearer than this to an edge of the frame is cut off by it."""
_HELD_IOU, _SAME_KIND = 0.07, 0.9
"""The overlap of a hand with what it holds; the cosine of two embeddings of one kind of thing."""
_SKIN = 0.78
"""The share of its colours that a box has in common with the middle of a hand."""
_TORSO = 0.25
"""The share of a person's box from which a thing on them may be their clothes."""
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
    if hand.score < GLIMPSED or (hand.box.min() > _MARGIN and hand.box.max() < 1 - _MARGIN):
        return False
    own = carry(hand.box[None], flow)[0, :2] - hand.box[:2]
    camera = np.median(flow[::8, ::8], (0, 1)) / flow.shape[1::-1]
    return bool(np.linalg.norm(own - camera) > _MOVING)


def admitted(
    tracks: Sequence[Track], hands: Boxes, names: Sequence[str], first: bool
) -> list[Track]:
    """Those of the objects without an id that become candidates."""
    new = [track for track in tracks if track.kind == OBJECT and not track.id]
    if first and is_wide_view(tracks):
        return new

    people = boxes_in([t for t in tracks if t.kind == PERSON and t.visible and t.score >= SURE])
    new = [track for track in new if track.label in names or not _is_torso(track.box, people)]
    known = [track for track in tracks if track.kind == OBJECT and track.id and track.visible]
    holds = (
        boxes.iou(hands, boxes_in([t for t in known if t.score >= SURE and t.usual_side < 0.5]))
        > _HELD_IOU
    )
    # What lies wholly within a hand's box is more often a finger or a bracelet.
    sticks_out = (boxes.share_inside(boxes_in(new), hands) < 0.8).all(1)
    touched = at_hand(boxes_in(new), hands[~holds.any(1)]) & sticks_out

    joined: list[Track] = []
    for track, is_touched in sorted(
        zip(new, touched, strict=True), key=lambda pair: -pair[0].score
    ):
        others = [*known, *joined]
        expected = is_touched or sum(_is_like(track, other) for other in others) > 1
        is_named = track.label in names
        least = _LIKELY if is_named and first else _EXPECTED if is_named or expected else SURE
        if track.score >= least and not _repeats(track, others, first):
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


def without_skin(tracks: Sequence[Track], rgb: Picture, hands: Boxes) -> list[Track]:
    """Without the boxes that lie on a hand and show nothing but its skin."""

    def is_skin(track: Track, hand: np.ndarray) -> bool:
        palm = Appearance(rgb, boxes.scaled(hand, 0.4))
        return shared_colours([Appearance(rgb, track.box)], [palm]).item() > _SKIN

    on_hand = boxes.share_inside(boxes_in(tracks), hands) > 0.7
    return [
        t
        for t, on in zip(tracks, on_hand, strict=True)
        if not any(is_skin(t, h) for h in hands[on])
    ]


def at_hand(objects: Boxes, hands: Boxes) -> Bool[np.ndarray, "n"]:
    return (boxes.iou(objects, boxes.scaled(hands, 1.4)) > 0.01).any(1)


def _is_torso(box: Float[np.ndarray, "4"], people: Boxes) -> bool:
    """Whether it is the clothes of someone whose head is above the frame."""
    on_them = boxes.share_inside(box[None], people)[0] > 0.85
    is_large = boxes.area(box) > _TORSO * boxes.area(people)
    return bool(box[1] < _MARGIN and (on_them & is_large).any())


def _is_like(track: Track, other: Track) -> bool:
    """As one block is like another."""
    sides = sorted((track.usual_side, other.usual_side))
    return bool(track.embedding @ other.embedding > _SAME_KIND and sides[0] > 0.7 * sides[1])


def _repeats(track: Track, others: Sequence[Track], first: bool) -> bool:
    """Whether it is another box around a known object, or a less sure part or whole of one."""
    own, theirs = track.box[None], boxes_in(others)
    overlap = boxes.iou(own, theirs)[0]
    nested = np.maximum(boxes.share_inside(own, theirs)[0], boxes.share_inside(theirs, own)[:, 0])
    lead = np.array([odds(other.score) for other in others]) / odds(track.score)
    twin = (overlap > 0.5) & (lead > 0.5)
    part = (nested > 0.7) & (overlap > 0.1) & (lead > (2.5 if first else 1.2))
    return bool((twin | part).any())
