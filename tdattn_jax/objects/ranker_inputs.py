"""What the ranker is told about one person and their candidates. Mirroring changes no cue."""

import re
import zlib

import numpy as np
from jaxtyping import Float

from tdattn_jax.core.types import Arrays, Field, Kind
from tdattn_jax.geometry import boxes, skeleton
from tdattn_jax.objects.evidence import evidence_for
from tdattn_jax.objects.meanings import KINDS, LABEL_COUNT, Meanings
from tdattn_jax.perception import holding
from tdattn_jax.perception.vocabulary import OBJECT
from tdattn_jax.scene.candidates import MAX_CANDIDATES, Candidate, Candidates, boxes_of
from tdattn_jax.scene.people import Person
from tdattn_jax.scene.scene import Scene

CUES = {
    "detector": ("detected", "objectness", "rank", "labelled", *KINDS),
    "layout": ("person", "backdrop", "size", "shape", "central", "height", "cut", "surface", "part",
               "twin"),
    "place": ("placed", "across", "down", "top", "bottom", "scale", "on_them", "around_them",
              "overlap", "beside"),
    "hands": ("handed", "grasp", "near", "whole", "held", "both_hands", "is_hand", "hand_scale",
              "covers_hand", "at_fingers", "best_grasp"),
    "pose": ("posed", "wrist", "far_wrist", "ankle", "hip", "forearm", "worn"),
    "face": ("headed", "head", "near_head", "below_head", "face", "faced", "line_of_sight"),
    "motion": ("motion", "shared_motion"),
    "words": ("named",),
}  # fmt: skip
"""The columns of `cues`, in the groups that go missing together."""
COLUMNS = tuple(name for names in CUES.values() for name in names)
BEARINGS = ("face", "nose", "hands", "body", "centre", "down")
"""The rows of `bearings`: vectors from the head that hint at where the person looks."""
STANCE = (
    "headed",
    "faced",
    "away",
    "nosed",
    "handed",
    "hands_raised",
    "size",
    "head_size",
    "shape",
)
CLOCK_PERIOD_S = 1024
"""`clock` wraps round, so that float32 holds it to a fraction of a millisecond."""
_EMBEDDING_SIZE = 512
"""OWL-ViT base's. A box from another detector has no `appearance`."""
_ID_RANGE = 2**24
"""Whole numbers that float32 holds exactly."""
_HEAD_DEPTH = 0.15
"""How far down a person's box their head is, where nothing else shows it."""

Cues = dict[str, Float[np.ndarray, "n"] | float]
Boxes = Float[np.ndarray, "n 4"]


def ranker_fields(text_size: int) -> dict[str, Field]:
    shapes = {
        "cues": (MAX_CANDIDATES, len(COLUMNS)),
        "meanings": (MAX_CANDIDATES, text_size),
        "fits": (MAX_CANDIDATES, LABEL_COUNT),
        "appearance": (MAX_CANDIDATES, _EMBEDDING_SIZE),
        "tracks": (MAX_CANDIDATES,),
        "sights": (MAX_CANDIDATES, 2),
        "eye": (2,),
        "bearings": (len(BEARINGS), 2),
        "stance": (len(STANCE),),
        "clock": (),
    }
    return {name: Field(Kind.PLAIN, shape) for name, shape in shapes.items()}


def ranker_inputs(scene: Scene, person: Person, meanings: Meanings, detector: str) -> Arrays:
    """`tracks` numbers each candidate's id, and is 0 for padding. `sights` are the points at which
    one looks to see each candidate. They, `eye` and `bearings` are in the unit square.
    """
    candidates, size = scene.candidates_for(person), scene.frame.scale[:2]
    corners, (vectors, kinds, fits) = boxes_of(candidates), meanings(candidates, detector)
    table, sights = np.zeros((len(candidates), len(COLUMNS))), boxes.centre(corners)
    if candidates:
        cues: Cues = {**evidence_for(scene, person), **dict(zip(KINDS, kinds.T, strict=True))}
        cues |= _detector_cues(candidates) | _layout_cues(candidates, corners / scene.frame.scale)
        cues |= _place_cues(person, corners) | _hand_cues(person, candidates)
        cues |= _pose_cues(person, corners) | _face_cues(person, corners, size)
        cues["named"] = np.array([_names(scene.text, each.label) for each in candidates], float)
        for column, name in enumerate(COLUMNS):
            table[:, column] = cues.get(name, 0)
        sights = np.where(cues["person"] > 0, _head_in(corners).T, sights.T).T

    tracks = np.array([1 + zlib.crc32(each.id.encode()) % (_ID_RANGE - 1) for each in candidates])
    rows = {"cues": table, "meanings": vectors, "fits": fits, "tracks": tracks}
    rows["sights"] = sights / size
    rows["appearance"] = np.reshape(list(map(_appearance, candidates)), (-1, _EMBEDDING_SIZE))
    inputs = {name: _padded(values) for name, values in rows.items()} | _outlook(person, size)
    inputs["clock"] = np.array(scene.frame.time_s % CLOCK_PERIOD_S)
    return {name: values.astype(np.float32) for name, values in inputs.items()}


def _appearance(candidate: Candidate) -> Float[np.ndarray, "d"]:
    if candidate.embedding is None or len(candidate.embedding) != _EMBEDDING_SIZE:
        return np.zeros(_EMBEDDING_SIZE)
    return candidate.embedding


def _detector_cues(candidates: Candidates) -> Cues:
    scores = np.array([each.score for each in candidates])
    return {
        "detected": np.array([each.embedding is not None for each in candidates], float),
        "rank": 1 / (1 + (scores > scores[:, None]).sum(1)),
        "labelled": np.array([each.label not in ("", OBJECT) for each in candidates], float),
    }


def _layout_cues(candidates: Candidates, corners: Boxes) -> Cues:
    """Of the boxes in the unit square, and among each other."""
    scores, sides = np.array([each.score for each in candidates]), _sides(corners)
    others = 1 - np.eye(len(corners))
    overlap, inside = boxes.iou(corners, corners) * others, boxes.share_inside(corners, corners)
    return {
        "size": np.log(sides).mean(1) + 2,
        "shape": np.log(sides[:, 0] / sides[:, 1]),
        "central": 1 - 4 * abs(boxes.centre(corners)[:, 0] - 0.5),
        "height": 4 * (boxes.centre(corners)[:, 1] - 0.5),
        "cut": ((corners < 0.01) | (corners > 0.99)).sum(1) / 2,
        "part": ((inside > 0.8) * (overlap > 0.1) * scores**8).max(1),
        "twin": (overlap * (scores > scores[:, None])).max(1),
    }


def _place_cues(person: Person, corners: Boxes) -> Cues:
    if person.box is None:
        return {}
    own = np.array([person.box])
    sides, offset = _sides(own)[0], boxes.centre(corners) - boxes.centre(own)
    gap = np.maximum(corners[:, :2] - own[:, 2:], own[:, :2] - corners[:, 2:]).clip(0)
    return {
        "placed": 1.0,
        "across": np.log1p(2 * abs(offset[:, 0]) / sides[0]),
        "down": np.arcsinh(2 * offset[:, 1] / sides[1]),
        "top": np.arcsinh(2 * (corners[:, 1] - own[0, 1]) / sides[1]),
        "bottom": np.arcsinh(2 * (corners[:, 3] - own[0, 3]) / sides[1]),
        "scale": np.log(_sides(corners) / sides).mean(1) + 1,
        "on_them": boxes.share_inside(corners, own)[:, 0],
        "around_them": boxes.share_inside(own, corners)[0],
        "overlap": boxes.iou(own, corners)[0] * 2,
        "beside": _closeness(np.linalg.norm(gap, axis=1), 0.2 * sides.max()),
    }


def _hand_cues(person: Person, candidates: Candidates) -> Cues:
    if not person.hands:
        return {}
    corners, hands = boxes_of(candidates), np.array([hand.box for hand in person.hands])
    grasps = np.array([holding.grasps(hand, candidates) for hand in person.hands])
    grips = np.array([holding.grip_points(hand).mean(0) for hand in person.hands])
    to_centre = np.linalg.norm(boxes.centre(corners) - grips[:, None], axis=-1).min(0)
    width, sure = _sides(hands).mean(), grasps.max(0) * [each.score**8 for each in candidates]
    return {
        "handed": 1.0,
        "held": np.array([any(h.object == c.id for h in person.hands) for c in candidates], float),
        "both_hands": grasps.min(0) * (len(hands) > 1),
        "is_hand": boxes.iou(hands, corners).max(0) * 2,
        "hand_scale": np.log(_sides(corners) / width).mean(1) / 2,
        "covers_hand": boxes.share_inside(hands, corners).max(0),
        "at_fingers": _closeness(to_centre, 1.5 * width),
        "best_grasp": sure / (sure.max() + 0.1),
    }


def _pose_cues(person: Person, corners: Boxes) -> Cues:
    if not (extent := skeleton.extent(person.pose)):
        return {}

    def closeness(part: str) -> np.ndarray:
        points = skeleton.seen(person.pose, skeleton.both(part))
        return _closeness(boxes.distance(points, corners), 0.1 * extent)

    arms = (skeleton.indices(f"{side}_elbow", f"{side}_wrist") for side in ("left", "right"))
    whole_arms = [arm for joints in arms if len(arm := skeleton.seen(person.pose, joints)) == 2]
    along = [_cosines(corners, elbow, wrist - elbow) for elbow, wrist in whole_arms]
    return {
        "posed": 1.0,
        "wrist": closeness("wrist").max(0, initial=0),
        "far_wrist": closeness("wrist").prod(0) * (len(closeness("wrist")) == 2),
        "ankle": closeness("ankle").max(0, initial=0),
        "hip": closeness("hip").max(0, initial=0),
        "forearm": np.max([np.zeros(len(corners)), *along], axis=0) ** 3,
    }


def _face_cues(person: Person, corners: Boxes, size: np.ndarray) -> Cues:
    if person.head is None:
        return {}
    head = np.array(person.head)
    reach = _sides(np.array(person.box)).max() if person.box else size.max() / 2
    distance = boxes.distance(head[None], corners)[0]
    direction = np.array(person.face.direction[:2]) if person.face else _nose_direction(person)
    return {
        "headed": 1.0,
        "head": _closeness(distance, 0.05 * reach),
        "near_head": _closeness(distance, 0.5 * reach),
        "below_head": _cosines(corners, head, np.array([0, 1])),
        "faced": float(person.face is not None),
        "line_of_sight": _cosines(corners, head, direction) * np.linalg.norm(direction) * 2,
    }


def _outlook(person: Person, size: np.ndarray) -> dict[str, np.ndarray]:
    """Where the person looks from, and the hints of where to."""
    own = np.array(person.box or (0, 0, *size))
    eye = np.array(person.head) if person.head else _head_in(own)
    face = np.array(person.face.direction if person.face else (0, 0, 0))
    hands = np.array([boxes.centre(np.array(each.box)) for each in person.hands] or [eye]).mean(0)
    nose, reach = _nose_direction(person), _sides(own).max()
    bearings = [
        face[:2] * size.mean() / 2,
        nose * size.mean() / 2,
        hands - eye,
        boxes.centre(own) - eye,
        size / 2 - eye,
        (0, size[1] / 4),
    ]
    stance = [
        person.head is not None,
        person.face is not None,
        face[2],
        np.linalg.norm(nose),
        bool(person.hands),
        bool(person.hands) * _closeness(np.linalg.norm(hands - eye), 0.4 * reach),
        reach / size.max(),
        4 * boxes.side(np.array(person.face.box)) / size.max() if person.face else 0,
        np.log(np.divide(*_sides(own))),
    ]
    return {"eye": eye / size, "bearings": np.array(bearings) / size, "stance": np.array(stance)}


def _nose_direction(person: Person) -> Float[np.ndarray, "2"]:
    """From between the ears to the nose: of length 1 in profile, and shorter from the front."""
    nose = skeleton.seen(person.pose, skeleton.indices("nose"))
    ears = skeleton.seen(person.pose, skeleton.both("ear"))
    if not (len(nose) and len(ears)):
        return np.zeros(2)
    forward = nose[0] - ears.mean(0)
    return forward / np.linalg.norm([*forward, *(ears[0] - ears[-1]), 1e-6])


def _names(text: str, label: str) -> bool:
    """Whether the task has the label as whole words, or as their plural."""
    pattern = rf"\b{re.escape(label)}(e?s)?\b"
    return label not in ("", OBJECT) and bool(re.search(pattern, text, re.IGNORECASE))


def _head_in(corners: np.ndarray) -> np.ndarray:
    depth = (corners[..., 3] - corners[..., 1]) * _HEAD_DEPTH
    return np.stack([boxes.centre(corners)[..., 0], corners[..., 1] + depth], -1)


def _cosines(corners: Boxes, origin: np.ndarray, direction: np.ndarray) -> Float[np.ndarray, "n"]:
    offsets = boxes.centre(corners) - origin
    lengths = np.linalg.norm(offsets, axis=1) * np.linalg.norm(direction)
    return offsets @ direction / lengths.clip(1e-6)


def _closeness(distance: boxes.AnyArray, fade: float) -> np.ndarray:
    return np.exp(-distance / fade)


def _sides(corners: np.ndarray) -> np.ndarray:
    return (corners[..., 2:] - corners[..., :2]).clip(1e-3)


def _padded(rows: np.ndarray) -> np.ndarray:
    return np.concatenate([rows, np.zeros((MAX_CANDIDATES - len(rows), *rows.shape[1:]))])
