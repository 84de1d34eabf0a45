"""The tables of boxes, people, looks, poses and steps: their columns, and their checks."""

import pandas as pd

from tdattn_jax.data.cells import keyword
from tdattn_jax.data.checks import CLIP, FRAME, POINT, LabelTable, check_frames
from tdattn_jax.data.scale import check_not_shares
from tdattn_jax.data.tables import Column, Table
from tdattn_jax.geometry.skeleton import JOINTS
from tdattn_jax.system.errors import suggestion

CORNERS = ["x1", "y1", "x2", "y2"]
MAX_ATTENDED = 16
_EDGE_SLACK = 1
"""Pixels by which rounding may put a point past the picture's edge."""


def check_corners(table: Table, media: pd.DataFrame) -> None:
    rows = table.rows
    check_not_shares(table, CORNERS)
    for low, high in (("x1", "x2"), ("y1", "y2")):
        table.refuse(
            rows[high] <= rows[low],
            lambda row, low=low, high=high: (  # type: ignore[misc]
                f"{high} ({row[high]:g}) is not above {low} ({row[low]:g}). Give the top-left "
                "corner and then the bottom-right one, not a width and a height."
            ),
        )
    beyond = (rows["x1"] >= media["width"]) | (rows["y1"] >= media["height"])
    table.refuse(
        beyond | (rows["x2"] < 0) | (rows["y2"] < 0),
        lambda row: (
            f"the box lies outside the {media['width'][row.name]}×"
            f"{media['height'][row.name]} picture. Give it in the media's own pixels."
        ),
    )


def _check_boxes(table: Table, media: pd.DataFrame) -> None:
    check_frames(table, media)
    check_corners(table, media)
    attended = table.rows.groupby(["clip", "frame", "person"])["attended"].transform("sum")
    table.refuse(
        attended > MAX_ATTENDED,
        lambda _: (
            f"one person attends to over {MAX_ATTENDED} boxes in this frame. "
            "Set attended to 0 for the other candidates."
        ),
    )


def _check_people(table: Table, media: pd.DataFrame) -> None:
    rows = table.rows
    check_frames(table, media)
    check_corners(table, media)
    check_not_shares(table, ["head_x", "head_y"])
    table.refuse(
        rows["head_x"].isna() != rows["head_y"].isna(),
        lambda _: "only one of head_x and head_y has a value. Give both, or neither.",
    )
    table.refuse(
        rows.duplicated(["clip", "frame", "person"]),
        lambda row: (
            f"frame {row['frame']:.0f} already has the person '{row['person']}'. "
            "Give each person their own name, and one row in a frame."
        ),
    )


def _check_looks(table: Table, media: pd.DataFrame) -> None:
    rows = table.rows
    check_frames(table, media)
    check_not_shares(table, ["x", "y"])
    table.refuse(
        rows["x"].isna() != rows["y"].isna(),
        lambda _: "only one of x and y has a value. Give both, or neither.",
    )
    points, size = rows[["x", "y"]].to_numpy(), media[["width", "height"]].to_numpy()
    table.refuse(
        ((points < -_EDGE_SLACK) | (points > size + _EDGE_SLACK)).any(axis=1),
        lambda row: (
            f"the point lies outside the {media['width'][row.name]}×{media['height'][row.name]} "
            "picture. Give it in the media's own pixels, or leave x and y blank where the person "
            "looks out of the picture."
        ),
    )


def _check_poses(table: Table, media: pd.DataFrame) -> None:
    rows = table.rows
    rows["joint"] = rows["joint"].map({name: keyword(name) for name in rows["joint"].unique()})
    check_frames(table, media)
    check_not_shares(table, ["x", "y"])
    table.refuse(
        ~rows["joint"].isin(JOINTS),
        lambda row: f"'{row['joint']}' is not a joint. {suggestion(row['joint'], JOINTS)}",
    )
    table.refuse(
        rows.duplicated(["clip", "frame", "person", "joint"]) & ~rows.duplicated(),
        lambda row: (
            f"frame {row['frame']:.0f} already has a {row['joint']}. "
            "Tell people apart with a person column."
        ),
    )


def _check_steps(table: Table, media: pd.DataFrame) -> None:
    check_frames(table, media, "start_frame")
    check_frames(table, media, "end_frame")
    table.refuse(
        table.rows["end_frame"] < table.rows["start_frame"],
        lambda _: "end_frame comes before start_frame. Swap them.",
    )


_SCORE, _PERSON = Column("score", "number", optional=True), Column("person", optional=True)

BOXES = LabelTable(
    (
        CLIP,
        FRAME,
        *(Column(name, "number") for name in CORNERS),
        Column("label", blanks=True),
        _SCORE,
        Column("object", optional=True),
        _PERSON,
        Column("attended", "flag", blanks=True),
    ),
    _check_boxes,
)
PEOPLE = LabelTable(
    (
        CLIP,
        FRAME,
        Column("person"),
        *(Column(name, "number") for name in CORNERS),
        Column("head_x", "number", optional=True),
        Column("head_y", "number", optional=True),
    ),
    _check_people,
)
LOOKS = LabelTable((CLIP, FRAME, _PERSON, *POINT), _check_looks)
POSES = LabelTable((CLIP, FRAME, Column("joint"), *POINT, _SCORE, _PERSON), _check_poses)
STEPS = LabelTable(
    (CLIP, Column("start_frame", "count"), Column("end_frame", "count"), Column("text")),
    _check_steps,
)
