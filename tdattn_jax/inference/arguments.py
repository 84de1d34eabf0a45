"""The forms in which a caller may give a frame's boxes, poses and people."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from tdattn_jax.geometry import skeleton
from tdattn_jax.geometry.boxes import Box, as_box
from tdattn_jax.scene.candidates import Candidate, Candidates
from tdattn_jax.scene.people import FIRST_PERSON, Person, Pose
from tdattn_jax.system.errors import UserError, suggestion

Row: TypeAlias = Sequence[float | str]
Boxes: TypeAlias = Sequence[Row | Candidate] | Mapping[str, Sequence[float]] | np.ndarray
Joints: TypeAlias = Mapping[str, Sequence[float]] | ArrayLike
Poses: TypeAlias = Joints | Mapping[str, Joints]
People: TypeAlias = Mapping[str, Sequence[float]]

_ROW_FORMS = (
    "Give each box as (x1, y1, x2, y2), followed by a label, a score, or a score and a class."
)


def as_candidates(boxes: Boxes, ids: Sequence[str | int] | np.ndarray | None) -> Candidates:
    if isinstance(boxes, Mapping):
        boxes = [(*box, str(label)) for label, box in boxes.items()]
    if hasattr(boxes, "tolist"):  # An array or a tensor.
        boxes = boxes.tolist()
    names = [""] * len(boxes) if ids is None else [_as_name(value) for value in ids]
    if len(names) != len(boxes) or len(set(names) - {""}) < len(names) - names.count(""):
        raise UserError(f"Give one id for each of the {len(boxes)} boxes, and no id twice.")
    return tuple(_as_candidate(row, name) for row, name in zip(boxes, names, strict=True))


def as_people(people: People) -> tuple[Person, ...]:
    if not isinstance(people, Mapping):
        raise UserError("Give people as {name: (x1, y1, x2, y2)}.")
    return tuple(Person(_as_name(name), _as_box(box)) for name, box in people.items())


def as_poses(pose: Poses) -> dict[str, Pose]:
    if isinstance(pose, Mapping) and all(
        isinstance(value, Mapping) or np.ndim(value) == 2 for value in pose.values()
    ):
        return {str(person): _as_pose(joints) for person, joints in pose.items()}
    return {FIRST_PERSON: _as_pose(pose)}


def _as_candidate(row: Row | Candidate, name: str) -> Candidate:
    """A lone number after the corners is a score if it is a fraction, and else a class."""
    if isinstance(row, Candidate):
        return Candidate(row.box, row.label, row.score, name or row.id, row.embedding)
    box, label, score = _as_box(row), "object", 1.0
    rest = list(row[4:])
    if len(rest) > 2 or sum(isinstance(value, str) for value in rest) > 1:
        raise UserError(f"A box has {len(row)} values. {_ROW_FORMS} Give track ids as ids=.")
    if len(rest) == 2:
        first, second = rest[::-1] if isinstance(rest[0], str) else rest
        score, label = float(first), _as_name(second)
    elif rest and not isinstance(rest[0], str) and 0 < rest[0] < 1:
        score = float(rest[0])
    elif rest:
        label = _as_name(rest[0])
    if not 0 <= score <= 1:
        raise UserError(f"A box has the score {score:g}, which is not from 0 to 1. {_ROW_FORMS}")
    return Candidate(box, label, score, name)


def _as_box(row: Row) -> Box:
    try:
        x1, y1, x2, y2 = box = as_box(row[:4])
    except (LookupError, TypeError, ValueError):
        raise UserError(_ROW_FORMS) from None
    if not (x2 > x1 and y2 > y1):
        raise UserError("A box has x2 <= x1 or y2 <= y1. Give two corners, not a width and height.")
    _refuse_shares(np.array(box), "A box")
    return box


def _as_pose(joints: Poses) -> Pose:
    if not isinstance(joints, Mapping):
        points = np.asarray(joints)
        if points.shape not in ((17, 2), (17, 3), (18, 2), (18, 3)):
            raise UserError("Give a pose as {joint: (x, y)}, or as an array of COCO's 17 joints.")
        joints = dict(zip(skeleton.JOINTS, points, strict=False))
    pose = skeleton.no_pose()
    for name, point in joints.items():
        if name not in skeleton.JOINTS:
            raise UserError(f"'{name}' is not a joint. {suggestion(name, skeleton.JOINTS)}")
        if np.isfinite(values := np.asarray(point, float)).all():
            pose[skeleton.JOINTS.index(name)] = [*values, 1][:3]
    _refuse_shares(skeleton.seen(pose, np.arange(len(pose))), "A pose")
    return pose


def _refuse_shares(coordinates: np.ndarray, what: str) -> None:
    if coordinates.any() and (abs(coordinates) <= 1.5).all():
        raise UserError(
            f"{what} lies within 0..1, so it is in shares of the frame, not in pixels. "
            "Multiply x by the frame's width and y by its height."
        )


def _as_name(value: object) -> str:
    """A class or an id that came in an array of floats is still a whole number."""
    if hasattr(value, "item"):
        value = value.item()
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
