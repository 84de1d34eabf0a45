"""The forms in which a caller may give a frame's boxes and poses."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tdattn_jax.data.annotations import FIRST_PERSON, Candidates, Poses
from tdattn_jax.geometry import skeleton
from tdattn_jax.system.errors import UserError, suggestion


def as_candidates(boxes: Any) -> Candidates:
    if isinstance(boxes, Candidates):
        return boxes
    if isinstance(boxes, Mapping):
        boxes = [(*box, label) for label, box in boxes.items()]
    rows: Sequence[Any] = () if boxes is None else boxes
    try:
        corners = np.array([row[:4] for row in rows], float).reshape(len(rows), 4)
    except (LookupError, TypeError, ValueError):
        raise UserError(
            "Give boxes as rows of (x1, y1, x2, y2) or (x1, y1, x2, y2, label)."
        ) from None
    if not (corners[:, 2:] > corners[:, :2]).all():
        raise UserError("A box has x2 <= x1 or y2 <= y1. Give two corners, not a width and height.")
    labels = tuple(str(row[4]) if len(row) > 4 else "object" for row in rows)
    return Candidates(corners, labels, (1.0,) * len(rows), ("",) * len(rows))


def as_poses(pose: Any) -> Poses:
    if pose is None:
        return {}
    several = isinstance(pose, Mapping) and all(
        isinstance(value, Mapping) or np.ndim(value) == 2 for value in pose.values()
    )
    people = pose if several else {FIRST_PERSON: pose}
    return {str(person): _as_pose(joints) for person, joints in people.items()}


def _as_pose(joints: Any) -> np.ndarray:
    if not isinstance(joints, Mapping):
        if np.shape(joints) not in ((17, 2), (17, 3), (18, 2), (18, 3)):
            raise UserError("Give a pose as {joint: (x, y)}, or as an array of COCO's 17 joints.")
        joints = dict(zip(skeleton.JOINTS, joints, strict=False))
    pose = skeleton.no_pose()
    for name, point in joints.items():
        if name not in skeleton.JOINTS:
            raise UserError(f"'{name}' is not a joint. {suggestion(name, skeleton.JOINTS)}")
        if np.isfinite(point).all():
            pose[skeleton.JOINTS.index(name)] = [*point, 1][:3]
    return pose
