"""A clip's boxes, poses and sub-tasks, looked up by frame."""

import functools
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float

from tdattn_jax.data.clip import Clip
from tdattn_jax.data.object_tables import CORNERS
from tdattn_jax.geometry import skeleton

FIRST_PERSON = "1"
"""The name of a person whom no table names."""

Poses = dict[str, Float[np.ndarray, "joints 3"]]


@dataclass(frozen=True)
class Candidates:
    """The objects of one frame, in its pixels."""

    boxes: Float[np.ndarray, "n 4"] = field(default_factory=lambda: np.zeros((0, 4)))
    labels: tuple[str, ...] = ()
    scores: tuple[float, ...] = ()
    identities: tuple[str, ...] = ()
    """Empty text where an object's identity is not known."""

    def __add__(self, other: "Candidates") -> "Candidates":
        return Candidates(
            np.concatenate([self.boxes, other.boxes]),
            self.labels + other.labels,
            self.scores + other.scores,
            self.identities + other.identities,
        )

    def take(self, indices: list[int]) -> "Candidates":
        columns: tuple[Any, ...] = (self.labels, self.scores, self.identities)
        labels, scores, identities = (tuple(column[i] for i in indices) for column in columns)
        return Candidates(self.boxes[indices], labels, scores, identities)


class _ByFrame:
    """A table as arrays, which are far quicker to slice than a data frame."""

    def __init__(self, rows: pd.DataFrame | None) -> None:
        self.columns = {} if rows is None else {name: rows[name].to_numpy() for name in rows}
        self.frames = {} if rows is None else rows.groupby("frame").indices

    def __getitem__(self, frame: int) -> dict[str, np.ndarray]:
        if frame not in self.frames:
            return {}
        return {name: column[self.frames[frame]] for name, column in self.columns.items()}


class Annotations:
    def __init__(self, clip: Clip) -> None:
        self._tables = clip.tables
        self._boxes = _ByFrame(clip.tables.get("boxes"))
        self._poses = _ByFrame(clip.tables.get("poses"))

    @property
    def frames_with_rows(self) -> set[int]:
        return set(self._boxes.frames or self._poses.frames)

    @property
    def labelled_frames(self) -> set[int]:
        rows = self._boxes.columns
        return set(rows["frame"][~np.isnan(rows["attended"])]) if rows else set()

    @property
    def has_distractors(self) -> bool:
        """Whether the table lists any box that the labels do not give away."""
        rows = self._boxes.columns
        labelled = rows and np.isin(rows["frame"], list(self.labelled_frames))
        return bool(rows) and bool((rows["attended"][labelled] != 1).any())

    @functools.cached_property
    def attenders(self) -> list[str]:
        """The people whom `boxes.csv` names."""
        return sorted(set(self._boxes.columns.get("person", ())) - {""})

    @functools.cached_property
    def people(self) -> list[str]:
        """Those with poses, the most prominent first; or else one person."""
        presence: dict[str, float] = {}
        for frame in self._poses.frames:
            for person, pose in self.poses(frame).items():
                presence[person] = presence.get(person, 0) + skeleton.extent(pose)
        return sorted(presence, key=lambda person: -presence[person]) or [self._unnamed]

    @property
    def _unnamed(self) -> str:
        return self.attenders[0] if len(self.attenders) == 1 else FIRST_PERSON

    def candidates(self, frame: int) -> Candidates:
        if not (rows := self._boxes[frame]):
            return Candidates()
        scores = np.nan_to_num(rows["score"], nan=1)
        return Candidates(
            _corners(rows), tuple(rows["label"]), tuple(scores), tuple(rows["object"])
        )

    def attended(self, frame: int, person: str) -> Candidates | None:
        """None where the frame is unlabelled for this person."""
        if not (rows := self._boxes[frame]):
            return None
        theirs, anyones = rows["person"] == person, rows["person"] == ""
        if not (theirs.any() or anyones.all()):
            return None
        flags = np.where(theirs | anyones, rows["attended"], np.nan)
        if np.isnan(flags).all():
            return None
        return self.candidates(frame).take(np.flatnonzero(flags == 1).tolist())

    def poses(self, frame: int) -> Poses:
        poses: Poses = {}
        if rows := self._poses[frame]:
            points = np.stack([rows["x"], rows["y"], np.nan_to_num(rows["score"], nan=1)], -1)
            for person, joint, point in zip(rows["person"], rows["joint"], points, strict=True):
                if np.isfinite(point).all():
                    pose = poses.setdefault(person or self._unnamed, skeleton.no_pose())
                    pose[skeleton.JOINTS.index(joint)] = point
        return poses

    def subtask(self, frame: int) -> str:
        """Where steps overlap, the one that started last."""
        return next((text for start, end, text in self._steps if start <= frame <= end), "")

    @functools.cached_property
    def _steps(self) -> list[tuple[int, int, str]]:
        steps = self._tables.get("steps")
        return [] if steps is None else list(steps.itertuples(index=False, name=None))[::-1]


def _corners(rows: dict[str, np.ndarray]) -> Float[np.ndarray, "n 4"]:
    return np.stack([rows[name] for name in CORNERS], -1)
