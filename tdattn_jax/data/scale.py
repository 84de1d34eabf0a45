"""Whether labels' coordinates are pixels of their media, judged clip by clip."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tdattn_jax.data.tables import Table
from tdattn_jax.media.frames import MediaInfo
from tdattn_jax.system.errors import UserError

_LARGEST_SHARE = 1.5
"""A few coordinates may stray outside 0..1 and still be shares."""
_MIXED = 0.25
"""No clip has so many of its labels between the first two pixels."""
_CORNER_OF_A_CLIP, _CORNER_OF_A_TABLE = 1 / 2, 2 / 3
"""Of each side. 720p labels on 1080p media reach 2/3, but so does gaze at one picture's centre."""
_CHANCE = 0.02
"""How often a table whose labels are spread over their pictures may be reported all the same."""
_GRID = 4
"""Labels in one cell of so many a side, such as an object's in many frames, count as one."""
_OVERSHOOT = 1.1
"""Of a side. Detectors' boxes and joints pass the edge by less."""


def scale_to_media(stated: Sequence[Any], media: MediaInfo) -> np.ndarray:
    """The factors for x and y of labels that were drawn on a picture of the `stated` size.

    Only a copy of the same shape tells where they belong. An unstated size is the media's.
    """
    size = np.array([media.width, media.height])
    if (drawn := np.array([float(side or 0) for side in stated])).min() <= 0:
        return np.ones(2)

    def is_copy(sides: np.ndarray) -> bool:
        # A resized copy's sides are rounded, by a video encoder to even numbers.
        return bool(abs(sides[0] * size[1] - sides[1] * size[0]) <= 2 * max(*sides, *size))

    if is_copy(drawn) or (media.stored and tuple(drawn) == media.stored[:2]):
        return size / drawn
    cause = "turned one way or the other" if is_copy(drawn[::-1]) else "cropped or stretched"
    raise UserError(
        f"its labels were drawn on {drawn[0]:g}×{drawn[1]:g} pixels, but it is shown as "
        f"{size[0]}×{size[1]}. It may have been {cause}, so their place is ambiguous. "
        "Use the very media that were labelled, or correct the labels and their stated size."
    )


def check_not_shares(table: Table, names: list[str]) -> bool:
    """Whether the coordinates in these columns can be pixels in every clip."""
    values = table.rows[names].dropna()
    values = values[(values != 0).any(axis=1)]
    small = (values.abs() <= _LARGEST_SHARE).all(axis=1)
    if not small.any():
        return True

    # Whole numbers alone may be a tracker's marks for a lost sample, such as -1.
    clips = table.rows["clip"][values.index]
    in_shares = (small & (values % 1 != 0).any(axis=1)).groupby(clips).mean() > _MIXED
    if small.mean() <= 0.9 and not in_shares.any():
        return True
    rows = small & (clips.map(in_shares) | ~in_shares.any())
    table.faults.messages.append(
        f"{table.place(rows.idxmax())}: the coordinates of {_some(clips[rows])} lie within 0..1, "
        "so they are shares of the picture, not pixels. Multiply x by the media's width and y by "
        "its height."
    )
    return False


def note_other_resolution(table: Table, sizes: pd.DataFrame) -> None:
    """Reports labels that seem to be drawn on a smaller or a larger copy of their media.

    `sizes` has the `width` and `height` of each clip. The labels may be right, so they stay.
    """
    names = next((n for n in (["x2", "y2"], ["x", "y"]) if {*n} <= {*table.rows}), None)
    if not names or (rows := table.rows.dropna(subset=names)).empty:
        return
    sides = sizes.loc[rows["clip"], ["width", "height"]].to_numpy()
    reach = pd.DataFrame(rows[names].to_numpy() / sides, columns=["x", "y"])
    reach["clip"] = rows["clip"].to_numpy()

    cornered = _are_cornered(reach)
    beyond = (reach[["x", "y"]] > _OVERSHOOT).any(axis=1).groupby(reach["clip"]).mean() > 0.5

    findings = {"keep to the top-left corner": cornered, "mostly reach past the edge": beyond}
    for finding, found in findings.items():
        if found.any():
            size = sizes.loc[first := found.idxmax()]
            x, y = rows.loc[rows["clip"] == first, names].max()
            table.faults.notices.append(
                f"{table.path}: the labels of {_some(found.index[found].to_series())} {finding}: "
                f"up to {x:g}, {y:g} in {size['width']}×{size['height']}. If they were made at "
                "another resolution, scale them to the media's."
            )


def _are_cornered(reach: pd.DataFrame) -> pd.Series:
    """By clip, given the `clip` of each label and its far `x` and `y` as shares of the picture."""
    points, clips = reach[["x", "y"]], reach["clip"]
    farthest = points.groupby(clips).max().clip(lower=1e-6)
    cells = (_GRID * points / farthest.loc[clips].to_numpy()).round().assign(clip=clips)
    distinct = cells.drop_duplicates().groupby("clip").size()

    def is_telling(extent: pd.DataFrame, labels: pd.Series | int, corner: float) -> pd.Series:
        chance = extent.prod(axis=1) ** labels
        return (extent <= corner).all(axis=1) & (chance < _CHANCE / len(extent))

    together = is_telling(farthest.max().to_frame().T, int(distinct.sum()), _CORNER_OF_A_TABLE)
    return is_telling(farthest, distinct, _CORNER_OF_A_CLIP) | together.item()


def _some(clips: pd.Series) -> str:
    first, *others = clips.unique()
    return f"the clip '{first}'" + f" (and of {len(others)} more)" * bool(others)
