"""The tables beside `clips.csv`: their columns, and what makes a row wrong."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from tdattn_jax.core.errors import suggestion
from tdattn_jax.core.skeleton import JOINTS
from tdattn_jax.data.tables import Column, Faults, Table, keyword, read_table
from tdattn_jax.media.frames import MediaInfo

CORNERS = ["x1", "y1", "x2", "y2"]
MAX_ATTENDED = 16


@dataclass(frozen=True)
class LabelTable:
    columns: tuple[Column, ...]
    check: Callable[[Table, pd.DataFrame], None]
    """Given, for each row, the `width`, `height`, `frames` and `duration_s` of its media."""

    def read(self, path: Path, faults: Faults, optional: tuple[str, ...] = ()) -> Table:
        columns = [replace(c, optional=True) if c.name in optional else c for c in self.columns]
        table = read_table(path, columns, faults)
        table.rows = table.rows[[column.name for column in columns]]
        return table

    def by_clip(self, table: Table, media: Mapping[str, MediaInfo]) -> dict[str, pd.DataFrame]:
        """Each clip's checked rows, in an order that does not depend on the file's."""
        table.rows = table.rows[table.rows["clip"].isin(media)]
        if table.rows.empty:
            return {}
        sizes = pd.DataFrame([vars(info) for info in media.values()], index=list(media))
        self.check(table, sizes.loc[table.rows["clip"]].set_axis(table.rows.index))
        ordered = table.rows.sort_values(list(table.rows.columns))
        return {str(clip): rows.drop(columns="clip") for clip, rows in ordered.groupby("clip")}


def _check_frames(table: Table, media: pd.DataFrame, name: str = "frame") -> None:
    table.refuse(
        table.rows[name] >= media["frames"],
        lambda row: (
            f"{name} {row[name]:.0f} is past the end of the media, whose last frame is "
            f"{media['frames'][row.name] - 1}. Count frames from 0, or remove the row."
        ),
    )


def _check_units(table: Table, media: pd.DataFrame, names: list[str]) -> None:
    values = table.rows[names].dropna()
    if len(values) and (values.abs() <= 1.05).all(axis=None) and (values != 0).any(axis=None):
        table.faults.messages.append(
            f"{table.path}: every coordinate lies within 0..1, so they are shares of the picture, "
            "not pixels. Multiply x by the media's width and y by its height."
        )


def _check_boxes(table: Table, media: pd.DataFrame) -> None:
    rows = table.rows
    _check_frames(table, media)
    _check_units(table, media, CORNERS)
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
    attended = rows.groupby(["clip", "frame", "person"])["attended"].transform("sum")
    table.refuse(
        attended > MAX_ATTENDED,
        lambda _: (
            f"one person attends to over {MAX_ATTENDED} boxes in this frame. "
            "Set attended to 0 for the other candidates."
        ),
    )


def _check_poses(table: Table, media: pd.DataFrame) -> None:
    rows = table.rows
    rows["joint"] = rows["joint"].map({name: keyword(name) for name in rows["joint"].unique()})
    _check_frames(table, media)
    _check_units(table, media, ["x", "y"])
    table.refuse(
        ~rows["joint"].isin(JOINTS),
        lambda row: f"'{row['joint']}' is no joint. {suggestion(row['joint'], JOINTS)}",
    )
    table.refuse(
        rows.duplicated(["clip", "frame", "person", "joint"]) & ~rows.duplicated(),
        lambda row: (
            f"frame {row['frame']:.0f} already has a {row['joint']}. "
            "Tell people apart with a person column."
        ),
    )


def _check_steps(table: Table, media: pd.DataFrame) -> None:
    _check_frames(table, media, "start_frame")
    _check_frames(table, media, "end_frame")
    table.refuse(
        table.rows["end_frame"] < table.rows["start_frame"],
        lambda _: "end_frame comes before start_frame. Swap them.",
    )


_CLIP, _FRAME = Column("clip"), Column("frame", "count")
_SCORE, _PERSON = Column("score", "number", optional=True), Column("person", optional=True)
_POINT = Column("x", "number", blanks=True), Column("y", "number", blanks=True)

LABEL_TABLES = {
    "boxes": LabelTable(
        (
            _CLIP,
            _FRAME,
            *(Column(name, "number") for name in CORNERS),
            Column("label", blanks=True),
            _SCORE,
            Column("object", optional=True),
            _PERSON,
            Column("attended", "flag", blanks=True),
        ),
        _check_boxes,
    ),
    "poses": LabelTable((_CLIP, _FRAME, Column("joint"), *_POINT, _SCORE, _PERSON), _check_poses),
    "steps": LabelTable(
        (_CLIP, Column("start_frame", "count"), Column("end_frame", "count"), Column("text")),
        _check_steps,
    ),
}
