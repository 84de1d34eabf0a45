"""`fixations.csv` and `maps.csv`: their columns, and what makes a row wrong."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from tdattn_jax.data.cells import keyword
from tdattn_jax.data.checks import CLIP, FRAME, POINT, LabelTable, check_frames, check_not_shares
from tdattn_jax.data.fixation_detection import are_samples, method
from tdattn_jax.data.gaze_clocks import clock_faults
from tdattn_jax.data.names import located
from tdattn_jax.data.tables import Column, Table, flag
from tdattn_jax.data.trials import TRIAL, are_mixed, conditions, is_early, is_lost
from tdattn_jax.system.errors import suggestion

CORRECT, INCORRECT, ALL = GROUPS = ("correct", "incorrect", "all")
_CURE = "'tdattn import fixations' converts others, given --set units, origin, time_unit or clock."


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
    timed = rows[~blank].sort_values("start_ms", kind="stable")
    for fault, clips in clock_faults(timed, media.loc[timed.index]).items():
        others = f" (and of {len(clips) - 1} more)" * (len(clips) > 1)
        table.faults.messages.append(
            f"{table.path}: the times of the clip '{clips[0]}'{others} {fault}. "
            f"Count milliseconds from the clip's start. {_CURE}"
        )

    answer = rows.groupby(["clip", *TRIAL])["correct"].transform("first")
    table.refuse(
        rows["correct"].notna() & (rows["correct"] != answer),
        lambda row: (
            f"'{row['participant']}' is both right and wrong about the clip '{row['clip']}'. "
            "Tell repeated showings apart in a column 'trial'."
        ),
    )
    rows["correct"] = answer

    inside = rows["x"].between(0, media["width"]) & rows["y"].between(0, media["height"])
    late = video & (rows["start_ms"] > 1000 * media["duration_s"])
    kept = inside & ~late
    reasons = {
        "have blank coordinates": blank,
        "lie off the picture": ~blank & ~inside,
        "start after the video's end": inside & late,
        # `trials.fixations_of` leaves these out. They stay here, as part of the folder's identity.
        "lie at exactly 0,0, which marks lost gaze,": kept & is_lost(rows),
        "come before the clip's start": kept & ~is_lost(rows) & is_early(rows),
    }
    for reason, left_out in reasons.items():
        if count := int(left_out.sum()):
            table.faults.notices.append(
                f"{table.path}: {count} of {len(rows)} fixations {reason} and are left out "
                f"(the first in {table.place(left_out.idxmax())})."
            )
    table.rows = rows[kept]
    _describe_trials(table, timed[kept[timed.index]])


def _describe_trials(table: Table, rows: pd.DataFrame) -> None:
    """Notices of how the rows will be read. They are in order of time."""
    further = FIXATIONS.further(rows)
    if not further and rows["start_ms"].isna().all():
        return
    trials, notices = rows.groupby(["clip", *TRIAL]).ngroup(), table.faults.notices
    if count := int((sampled := are_samples(rows, trials)).sum()):
        notices.append(f"{table.path}: {count} raw samples become fixations ({method()}).")
    if (mixed := are_mixed(rows, trials) & ~sampled).any():
        first = rows.loc[mixed.idxmax()]
        notices.append(
            f"{table.path}: in {trials[mixed].nunique()} trials, such as that of "
            f"'{first['participant']}' on '{first['clip']}', fixations overlap in time. If these "
            "are several showings, tell them apart in a column 'trial', or import them again."
        )
    if varying := [name for name in further if name not in conditions(rows[further], trials)]:
        notices.append(
            f"{table.path}: {', '.join(varying)} changes within a trial, so it is not a condition "
            "and is not used. If it tells showings apart, call it 'trial'."
        )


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
        Column("trial", optional=True),
    ),
    _check_fixations,
    keeps_others=True,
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
