"""A table's rows, looked up by frame, as the parts of a scene."""

import numpy as np
import pandas as pd

from tdattn_jax.data.embeddings import Embeddings
from tdattn_jax.data.object_tables import CORNERS
from tdattn_jax.geometry import skeleton
from tdattn_jax.geometry.boxes import Box, as_box
from tdattn_jax.scene.candidates import Candidate, Candidates
from tdattn_jax.scene.people import FIRST_PERSON, Person, Pose

Rows = dict[str, np.ndarray]
"""By column. Empty for a frame that has none."""


class ByFrame:
    """A table as arrays, which are far quicker to slice than a data frame."""

    def __init__(self, rows: pd.DataFrame | None) -> None:
        self.columns = {} if rows is None else {name: rows[name].to_numpy() for name in rows}
        self.frames = {} if rows is None else rows.groupby("frame").indices

    def __getitem__(self, frame: int) -> Rows:
        if frame not in self.frames:
            return {}
        return {name: column[self.frames[frame]] for name, column in self.columns.items()}


def candidates_in(rows: Rows, embeddings: Embeddings | None = None) -> Candidates:
    if not rows:
        return ()
    scores = np.nan_to_num(rows["score"], nan=1).tolist()
    vectors = map((embeddings or {}).get, rows["object"])
    return tuple(map(Candidate, _boxes(rows), rows["label"], scores, rows["object"], vectors))


def poses_in(rows: Rows) -> dict[str, Pose]:
    poses: dict[str, Pose] = {}
    if rows:
        points = np.stack([rows["x"], rows["y"], np.nan_to_num(rows["score"], nan=1)], -1)
        for person, joint, point in zip(rows["person"], rows["joint"], points, strict=True):
            if np.isfinite(point).all():
                pose = poses.setdefault(person or FIRST_PERSON, skeleton.no_pose())
                pose[skeleton.JOINTS.index(joint)] = point
    return poses


def people_in(rows: Rows) -> tuple[Person, ...]:
    if not rows:
        return ()
    heads = zip(rows["head_x"].tolist(), rows["head_y"].tolist(), strict=True)
    return tuple(
        Person(name or FIRST_PERSON, box, head=head if np.isfinite(head).all() else None)
        for name, box, head in zip(rows["person"], _boxes(rows), heads, strict=True)
    )


def _boxes(rows: Rows) -> list[Box]:
    return [as_box(corners) for corners in zip(*(rows[name] for name in CORNERS), strict=True)]
