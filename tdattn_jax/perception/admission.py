"""Which detections become candidates.

A small thing in a wide view often has a low score, so a scene's first key frame admits them all. A
close-up, and every later key frame, admits only what is sure, named or at a hand: otherwise a video
would gather identities for shadows and for the parts of its objects.
"""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float

from tdattn_jax.geometry import boxes
from tdattn_jax.perception.tracks import Track, boxes_in
from tdattn_jax.perception.vocabulary import PERSON

Boxes = Float[np.ndarray, "n 4"]
"""In the unit square."""

SURE, _LIKELY, _PERSON = 0.91, 0.75, 0.82
_CLOSE_UP = 0.14
"""The side of a hand, as a share of the frame's."""
_FAVOUR = 5
"""What is named or at a hand has its odds multiplied by this."""


def admits_person(new: Track, shown: Sequence[Track]) -> bool:
    """Not if it is a part of someone who is already known."""
    people = boxes_in(
        [track for track in shown if track.kind == PERSON and track.score > new.score]
    )
    return new.score >= _PERSON and not (boxes.share_inside(new.box[None], people) > 0.85).any()


def admitted(
    new: Sequence[Track], shown: Sequence[Track], hands: Boxes, names: Sequence[str], first: bool
) -> list[Track]:
    """Those of the `new` detections that join the candidates that are `shown`."""
    if first and not (boxes.side(hands) > _CLOSE_UP).any():
        return list(new)

    known = [track for track in shown if track.kind != PERSON]
    empty_hands = hands[
        ~(boxes.share_inside(hands, boxes_in([t for t in known if t.score >= SURE])) > 0.1).any(1)
    ]
    touched = at_hand(boxes_in(new), hands if first else empty_hands)
    joined = []
    for track, is_touched in sorted(
        zip(new, touched, strict=True), key=lambda pair: -pair[0].score
    ):
        least = _LIKELY if is_touched or track.label in names else SURE
        if track.score >= least and not _repeats(track, [*known, *joined], first):
            joined.append(track)
    return joined


def likeliest(tracks: Sequence[Track], hands: Boxes, names: Sequence[str]) -> list[Track]:
    """In the order in which a crowded scene keeps them."""
    favoured = at_hand(boxes_in(tracks), hands) | np.isin([t.label for t in tracks], names)
    favoured &= np.array([track.kind != PERSON for track in tracks], bool)
    odds = np.array([_odds(track.score) for track in tracks]) * np.where(favoured, _FAVOUR, 1)
    return [tracks[index] for index in np.argsort(-odds, kind="stable")]


def at_hand(objects: Boxes, hands: Boxes) -> Bool[np.ndarray, "n"]:
    return (boxes.iou(objects, boxes.scaled(hands, 1.4)) > 0.01).any(1)


def _repeats(track: Track, others: Sequence[Track], first: bool) -> bool:
    """Whether it is another box around a known object, or a less sure part or whole of one."""
    own, theirs = track.box[None], boxes_in(others)
    overlap = boxes.iou(own, theirs)[0]
    nested = np.maximum(boxes.share_inside(own, theirs)[0], boxes.share_inside(theirs, own)[:, 0])
    lead = np.array([_odds(other.score) for other in others]) / _odds(track.score)
    return bool(
        (
            ((overlap > 0.5) & (lead > 0.5))
            | ((nested > 0.7) & (overlap > 0.1) & (lead > (2.5 if first else 1.2)))
        ).any()
    )


def _odds(score: float) -> float:
    return score / (1.001 - score)
