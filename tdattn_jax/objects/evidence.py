"""What speaks for or against each candidate as the object of a person's attention."""

import numpy as np
from jaxtyping import Float

from tdattn_jax.geometry import boxes, skeleton
from tdattn_jax.perception import holding
from tdattn_jax.perception.vocabulary import WORN, is_body
from tdattn_jax.scene.candidates import boxes_of
from tdattn_jax.scene.people import Person
from tdattn_jax.scene.scene import Scene

Evidence = Float[np.ndarray, "candidates"]
Boxes = Float[np.ndarray, "n 4"]

_REACH = 1.5
"""The distance, in widths of a hand, over which nearness fades."""
_SUREST = 0.99
_SURFACE = 0.6
"""The share of the frame from which a box with several things on it is surely a surface."""
_SMALL_PART = 0.15
"""Of a box's area. Smaller things inside it lie on it; larger ones are parts of it."""


def evidence_for(scene: Scene, person: Person) -> dict[str, Evidence]:
    """Each cue is from 0 to 1, and 0 where what it needs does not show; `objectness` is a logit."""
    candidates = scene.candidates_for(person)
    corners, scores = boxes_of(candidates), np.array([each.score for each in candidates])
    zeros, odds = (
        np.zeros(len(candidates)),
        scores.clip(0.01, _SUREST) / (1 - scores.clip(max=_SUREST)),
    )

    hands = np.reshape([hand.box for hand in person.hands], (-1, 4))
    grasps = np.array([zeros, *(holding.grasps(hand, candidates) for hand in person.hands)])
    gaps = np.reshape(
        [holding.gaps(hand, candidates) for hand in person.hands], (len(hands), len(zeros))
    )
    near = np.exp(-gaps / _REACH)

    motion, hand_motion = _mean_flow(scene, corners), _mean_flow(scene, hands)
    speed = np.linalg.norm(motion, axis=1)
    moving = speed / (speed + 1)
    together = (_unit(hand_motion) @ _unit(motion).T).clip(0) * moving

    inside = boxes.share_inside(corners, corners) * (
        boxes.area(corners)[:, None] < boxes.area(corners)
    )
    overlap, sure_grasps = boxes.iou(corners, corners), grasps.max(0) * scores**8
    lying_on = ((inside.T > 0.85) * (overlap < _SMALL_PART) * scores**2).sum(1)
    share = boxes.area(corners / scene.frame.scale)
    surface = np.tanh((lying_on / 4) ** 2) * (share / _SURFACE).clip(max=1)
    return {
        "objectness": np.log(odds),
        "grasp": grasps.max(0),
        "near": near.max(0, initial=0),
        "motion": moving,
        "shared_motion": (near * together).max(0, initial=0),
        "face": _facing(person, corners),
        "person": np.array([is_body(each.label) for each in candidates], float),
        "worn": _worn(person, corners, [each.label for each in candidates]),
        "backdrop": share**3,
        "whole": ((inside.T > 0.85) * (overlap > _SMALL_PART) * sure_grasps).max(1, initial=0)
        * (1 - surface),
        "surface": surface,
    }


def _mean_flow(scene: Scene, corners: Boxes) -> Float[np.ndarray, "n 2"]:
    """In each box, without the camera's own motion."""
    assert scene.flow is not None
    flow = scene.flow[::2, ::2]
    rows, columns = boxes.coverage(corners / scene.frame.scale, *flow.shape[:2])
    cells = (rows.sum(1) * columns.sum(1)).clip(1e-6)[:, None]
    total = np.einsum("nh,hwc,nw->nc", rows, flow, columns, optimize=True)
    return total / cells - np.median(flow[::4, ::4], (0, 1))


def _facing(person: Person, corners: Boxes) -> Evidence:
    """By the face; or else by where the nose is from the ears."""
    nose, ears = (
        skeleton.seen(person.pose, j) for j in (skeleton.indices("nose"), skeleton.both("ear"))
    )
    if person.face:
        direction = np.array(person.face.direction[:2])
    elif len(nose) and len(ears):
        direction = nose[0] - ears.mean(0)
    else:
        return np.zeros(len(corners))
    return (_unit(boxes.centre(corners) - person.head) @ _unit(direction)).clip(0) ** 3


def _worn(person: Person, corners: Boxes, labels: list[str]) -> Evidence:
    """Whether a box on the person is their head, a foot or a thing to wear."""
    if person.box is None or person.head is None:
        return np.zeros(len(corners))
    ends = np.concatenate([[person.head], skeleton.seen(person.pose, skeleton.both("ankle"))])
    on_an_end = (boxes.distance(ends, boxes.scaled(corners, 1.3)) == 0).any(0)
    on_them = boxes.share_inside(corners, np.array([person.box]))[:, 0] > 0.85
    return (on_them & (on_an_end | np.isin(labels, WORN))).astype(float)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-6)
