"""`areas.csv`: areas of interest as boxes or polygons, and what makes a row wrong."""

from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float

from tdattn_jax.data.checks import CLIP, LabelTable
from tdattn_jax.data.object_tables import CORNERS
from tdattn_jax.data.scale import check_not_shares
from tdattn_jax.data.tables import NO_VALUE, Column, Table
from tdattn_jax.geometry.shapes import around_points

_OVERHANG = 0.02
"""Of the picture's side. An area that was drawn by hand may pass the edge by less, unremarked."""


def polygon(points: str) -> Float[np.ndarray, "n 2"] | None:
    """The corners that `x y x y …` lists; None unless they are at least three."""
    try:
        corners = np.array(points.split(), float).reshape(-1, 2)
    except ValueError:
        return None
    return corners if len(corners) >= 3 and np.isfinite(corners).all() else None


def outline(row: Any) -> Float[np.ndarray, "n 2"]:
    """The corners of a checked row's polygon, or else of its box."""
    box = [(row.x1, row.y1), (row.x2, row.y1), (row.x2, row.y2), (row.x1, row.y2)]
    return np.array(box) if (corners := polygon(row.points)) is None else corners


def _check_areas(table: Table, media: pd.DataFrame) -> None:
    """Also gives each polygon the box around it."""
    rows = table.rows

    def refuse(wrong: pd.Series, fault: str) -> None:
        table.refuse(wrong, lambda row: f"the area '{row['area']}' of '{row['clip']}' {fault}")

    drawn = ~rows["points"].str.lower().isin(NO_VALUE)
    shapes = [polygon(points) for points in rows["points"][drawn]]
    around = [[np.nan] * 4 if shape is None else around_points(shape) for shape in shapes]
    rows.loc[drawn, CORNERS] = np.reshape(around, (-1, 4))
    shapeless = rows[CORNERS].isna().any(axis=1)
    refuse(
        shapeless & drawn,
        "has points that are not a polygon. Write three or more corners as 'x y x y x y', with "
        "spaces between the numbers and a point before any decimals.",
    )
    refuse(shapeless & ~drawn, "has no shape. Give x1, y1, x2 and y2, or else points.")
    refuse(
        (rows["x2"] <= rows["x1"]) | (rows["y2"] <= rows["y1"]),
        "covers nothing. Give the top-left corner and then the bottom-right one, not a width and "
        "a height.",
    )
    check_not_shares(table, CORNERS)

    size = media[["width", "height"]].to_numpy()
    low, high = rows[["x1", "y1"]].to_numpy() / size, rows[["x2", "y2"]].to_numpy() / size
    off = ((low >= 1) | (high <= 0)).any(1)
    table.refuse(
        off,
        lambda row: (
            f"the area '{row['area']}' of '{row['clip']}' lies off the {media['width'][row.name]}×"
            f"{media['height'][row.name]} picture. Give it in the media's own pixels."
        ),
    )
    over = rows[((low < -_OVERHANG) | (high > 1 + _OVERHANG)).any(1) & ~off]
    if len(over):
        others = f" (and {len(over) - 1} more)" * (len(over) > 1)
        table.faults.notices.append(
            f"{table.place(over.index[0])}: the area '{over['area'].iloc[0]}' of "
            f"'{over['clip'].iloc[0]}'{others} lies partly off the picture, where no gaze counts."
        )

    refuse(
        rows["end_ms"] <= rows["start_ms"].fillna(0),
        "ends before it starts. Count start_ms and end_ms from the clip's start.",
    )
    refuse(
        (media["frames"] > 1) & (rows["start_ms"] >= 1000 * media["duration_s"]),
        "starts after the video's end. Count milliseconds from the clip's start.",
    )


AREAS = LabelTable(
    (
        CLIP,
        Column("area"),
        *(Column(name, "number", optional=True) for name in CORNERS),
        Column("points", optional=True),
        Column("start_ms", "number", optional=True),
        Column("end_ms", "number", optional=True),
    ),
    _check_areas,
    fills_picture=False,
)
