"""From frames, boxes and poses to the network's inputs, for records, files and streams alike."""

import functools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tdattn_jax.configs.objects import ObjectsConfig
from tdattn_jax.core import skeleton
from tdattn_jax.core.errors import UserError, suggestion
from tdattn_jax.data.annotations import FIRST_PERSON, Candidates, Poses
from tdattn_jax.media.frames import Frame
from tdattn_jax.media.pictures import resize
from tdattn_jax.perception import detection
from tdattn_jax.perception.flow import FlowEstimator, quantise
from tdattn_jax.perception.identities import Identities
from tdattn_jax.perception.people import PeopleTracker
from tdattn_jax.perception.tracking import ObjectTracker
from tdattn_jax.problem import Observation

MAX_CANDIDATES = 100


@dataclass
class Scene(Observation):
    candidates: Candidates


class Observer:
    """Give it one video's frames in order.

    It detects objects and estimates poses if it is told to, until the caller brings their own.
    `labels` are those of the training data, which are candidates even if they are scenery.
    """

    def __init__(
        self,
        config: ObjectsConfig,
        labels: Collection[str] = (),
        detect: bool = False,
        estimate: bool = False,
        background: bool = False,
    ) -> None:
        self._config, tools = config, config.perception
        self._flow, self._identities = FlowEstimator(), Identities()
        find = functools.partial(
            detection.detect,
            model=tools.detector,
            size=tools.detector_size,
            min_score=config.data.min_score,
            ignored=detection.SCENERY - {label.lower() for label in labels},
        )
        self._objects = ObjectTracker(find, tools.detect_every_s, background) if detect else None
        self._people = PeopleTracker(tools.pose_model, tools.people) if estimate else None

    def __call__(self, frame: Frame, text: str, boxes: Any = None, pose: Any = None) -> Scene:
        """`boxes` and `pose` are in the frame's pixels, in any form that `Stream.step` takes."""
        data = self._config.data
        image = resize(frame.rgb, *data.size)
        motion = self._flow(image)
        self._objects = self._objects if boxes is None else None
        self._people = self._people if pose is None else None
        boxes = self._objects(frame, image, motion) if self._objects else boxes
        pose = self._people(frame.rgb) if self._people else pose
        flow = quantise(motion, data.cue_stride)
        shared = {"image": image, "flow": flow, "text": text, "subtask": ""}
        to_unit = np.array([*frame.scale[:2], 1], np.float32)
        poses = _as_poses(pose) or {FIRST_PERSON: skeleton.no_pose()}
        inputs = {
            person: shared | {"pose": skeleton.with_neck(joints) / to_unit}
            for person, joints in poses.items()
        }
        candidates = _usable(_as_candidates(boxes), data.min_score)
        return Scene(frame, text, inputs, self._identities(candidates))


def _usable(candidates: Candidates, min_score: float) -> Candidates:
    """The confident ones, each box once, in an order that does not depend on the given one."""
    boxes = list(map(tuple, candidates.boxes))
    keys = list(zip(-np.array(candidates.scores), boxes, candidates.labels, strict=True))
    first: dict[tuple[float, ...], int] = {}
    for index in sorted(range(len(keys)), key=keys.__getitem__):
        if candidates.scores[index] >= min_score:
            first.setdefault(boxes[index], index)
    return candidates.take(list(first.values())[:MAX_CANDIDATES])


def _as_candidates(boxes: Any) -> Candidates:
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


def _as_poses(pose: Any) -> Poses:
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
            raise UserError(f"'{name}' is no joint. {suggestion(name, skeleton.JOINTS)}")
        if np.isfinite(point).all():
            pose[skeleton.JOINTS.index(name)] = [*point, 1][:3]
    return pose
