"""Which candidate a hand holds or touches."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from jaxtyping import Float

from tdattn_jax.geometry import boxes
from tdattn_jax.perception.vocabulary import is_body
from tdattn_jax.scene.candidates import Candidate, boxes_of
from tdattn_jax.scene.people import Hand, Person

_FINGERTIPS = [4, 8, 12, 16, 20]
_CONTACT = 0.2
"""How near a finger is when it touches, in widths of its hand."""
_SIZE_SPREAD = 1.3
"""Of the logarithm of a held thing's width over the hand's."""
LEAST_GRASP = 0.3

Evidence = Float[np.ndarray, "candidates"]


def grip_points(hand: Hand) -> Float[np.ndarray, "n 2"]:
    """The fingertips; or, without landmarks, points spread over the hand."""
    if hand.landmarks is not None:
        return hand.landmarks[_FINGERTIPS]
    x1, y1, x2, y2 = inner = boxes.scaled(np.array(hand.box), 0.7)
    return np.array([boxes.centre(inner), (x1, y1), (x1, y2), (x2, y1), (x2, y2)])


def gaps(hand: Hand, candidates: Sequence[Candidate]) -> Evidence:
    """From the two nearest fingers to each candidate, in widths of the hand."""
    distances = boxes.distance(grip_points(hand), boxes_of(candidates))
    return np.sort(distances, axis=0)[:2].mean(0) / boxes.side(np.array(hand.box))


def grasps(hand: Hand, candidates: Sequence[Candidate]) -> Evidence:
    """From 0 to 1: the fingers are on it, it is of a size to hold, and is not the hand itself."""
    own, others = np.array([hand.box]), boxes_of(candidates)
    contact = np.exp(-((gaps(hand, candidates) / _CONTACT) ** 2) / 2)
    size = np.exp(-((np.log(boxes.side(others) / boxes.side(own)) / _SIZE_SPREAD) ** 2) / 2)
    return contact * size * (1 - boxes.iou(own, others)[0] ** 2)


def with_held_objects(person: Person, candidates: Sequence[Candidate]) -> Person:
    things = [each for each in candidates if not is_body(each.label)]
    if not things:
        return person

    def holding(hand: Hand) -> Hand:
        evidence = grasps(hand, things) * np.array([each.score for each in things]) ** 4
        best = int(evidence.argmax())
        return replace(hand, object=things[best].id) if evidence[best] >= LEAST_GRASP else hand

    return replace(person, hands=tuple(map(holding, person.hands)))
