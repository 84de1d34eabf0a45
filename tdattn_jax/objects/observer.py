"""From frames, boxes and poses to the network's inputs, for records, files and streams alike."""

import functools
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from tdattn_jax.configs.objects import ObjectsConfig
from tdattn_jax.data.annotations import FIRST_PERSON, Candidates
from tdattn_jax.geometry import skeleton
from tdattn_jax.media.frames import Frame
from tdattn_jax.media.pictures import resize
from tdattn_jax.objects.arguments import as_candidates, as_poses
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
        poses = as_poses(pose) or {FIRST_PERSON: skeleton.no_pose()}
        inputs = {
            person: shared | {"pose": skeleton.with_neck(joints) / to_unit}
            for person, joints in poses.items()
        }
        candidates = _usable(as_candidates(boxes), data.min_score)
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
