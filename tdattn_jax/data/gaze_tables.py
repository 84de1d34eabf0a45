"""`fixations.csv` and `maps.csv`: their columns, and what makes a row wrong."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from tdattn_jax.data.cells import keyword
from tdattn_jax.data.checks import CLIP, FRAME, POINT, LabelTable, check_frames, check_not_shares
from tdattn_jax.data.clip import located
from tdattn_jax.data.tables import Column, Table, flag
from tdattn_jax.system.errors import suggestion

CORRECT, INCORRECT, ALL = GROUPS = ("correct", "incorrect", "all")
_CURE = "'tdattn import fixations' converts other units, origins and clocks."


def stated_accuracy(columns: Mapping[str, str]) -> float:
    """The share of right answers that a row of `clips.csv` gives, or NaN."""
    named = {keyword(name): value for name, value in columns.items()}
    written = named.get("accuracy", "").replace(",", ".")
    accuracy = float(pd.to_numeric(written.rstrip("% "), errors="coerce"))
    if np.isfinite(accuracy):
        return accuracy / 100 if accuracy > 1 or "%" in written else accuracy
    # Most questions outside 20 to 80% are easy ones.
    return {1.0: 0.5, 0.0: 0.85}.get(flag(named.get("balanced", "")), np.nan)


def _check_fixations(table: Table, media: pd.DataFrame) -> None:
    rows = table.rows
    blank, video = rows[["x", "y"]].isna().any(axis=1), media["frames"] > 1
    if check_not_shares(table, ["x", "y"]):
        _check_not_degrees(table, rows[~blank], media[~blank])
    table.refuse(
        video & ~blank & rows["start_ms"].isna(),
        lambda _: "start_ms is blank, but the clip is a video. Give the time from its start.",
    )
    table.refuse(rows["duration_ms"] < 0, lambda _: "duration_ms is negative. Correct it.")
    _check_clock(table, rows[video & ~blank], media[video & ~blank])
    trials = rows.groupby(["clip", "participant"])["correct"]
    answer = trials.transform("first")
    table.refuse(
        rows["correct"].notna() & (rows["correct"] != answer),
        lambda row: (
            f"'{row['participant']}' is both right and wrong about the clip '{row['clip']}'. "
            "Give a repeated trial its own participant name."
        ),
    )
    rows["correct"] = answer
    inside = rows["x"].between(0, media["width"]) & rows["y"].between(0, media["height"])
    late = video & (rows["start_ms"] > 1000 * media["duration_s"])
    reasons = {
        "have blank coordinates": blank,
        "lie off the picture": ~blank & ~inside,
        "start after the video's end": inside & late,
    }
    for reason, left_out in reasons.items():
        if count := int(left_out.sum()):
            table.faults.notices.append(
                f"{table.path}: {count} of {len(rows)} fixations {reason} and are left out "
                f"(the first in row {left_out.idxmax()})."
            )
    table.rows = rows[inside & ~late]


def _check_not_degrees(table: Table, rows: pd.DataFrame, media: pd.DataFrame) -> None:
    x, y = rows["x"], rows["y"]
    if len(rows) < 4 or ((x.abs() <= 360) & (y.abs() <= 180)).mean() < 0.99:
        return
    signed = ((x < 0) | (y < 0)).mean() > 0.3
    on_sphere = (media["spherical"] & (media["height"] > 400)).all()
    cornered = ((x <= 100) & (y <= 100) & (media[["width", "height"]].min(axis=1) > 400)).all()
    if signed or (len(rows) >= 20 and (on_sphere or cornered)):
        table.faults.messages.append(
            f"{table.path}: x runs from {x.min():g} to {x.max():g} and y from {y.min():g} to "
            f"{y.max():g}, which look like degrees, not pixels from the top left. {_CURE}"
        )


def _check_clock(table: Table, rows: pd.DataFrame, media: pd.DataFrame) -> None:
    start, length_s = rows["start_ms"], media["duration_s"]
    if (start > 1000 * length_s).mean() > 0.5:
        problem = "most fixations start after their video has ended"
    elif start.nunique() > 5 and (start <= 1.1 * length_s).all():
        problem = "every start_ms lies within its video's first thousandth, so they are seconds"
    else:
        return
    table.faults.messages.append(
        f"{table.path}: {problem}. Count milliseconds from the clip's start. {_CURE}"
    )


def _check_maps(table: Table, media: pd.DataFrame) -> None:
    rows = table.rows
    rows["group"] = rows["group"].map(keyword)
    check_frames(table, media)
    table.refuse(
        ~rows["group"].isin(GROUPS),
        lambda row: f"'{row['group']}' is not a group. {suggestion(row['group'], GROUPS)}",
    )
    table.refuse(
        rows.duplicated(["clip", "frame", "group"]),
        lambda row: f"frame {row['frame']:.0f} already has a '{row['group']}' map. Keep one.",
    )
    for name in ("density", "fixations"):
        table.refuse(
            [bool(file) and not located(table.path.parent, file).is_file() for file in rows[name]],
            lambda row, name=name: f"{row[name]} does not exist. Correct the path.",  # type: ignore[misc]
        )


FIXATIONS = LabelTable(
    (
        CLIP,
        Column("participant"),
        Column("start_ms", "number", optional=True),
        *POINT,
        Column("duration_ms", "number", optional=True),
        Column("correct", "flag", optional=True),
    ),
    _check_fixations,
)
MAPS = LabelTable(
    (
        CLIP,
        FRAME,
        Column("group"),
        Column("density"),
        Column("fixations", optional=True),
        Column("people", "count", optional=True),
    ),
    _check_maps,
)
