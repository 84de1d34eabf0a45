"""What EyeLink's and SMI's logs share: gaze on one clock, and messages about what is shown."""

from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd

from tdattn_jax.data.importers.account import Account
from tdattn_jax.data.importers.mapping import TrackerMapping
from tdattn_jax.data.importers.trackers.table import TrackerTable, find_header
from tdattn_jax.media import pictures, video
from tdattn_jax.system.errors import UserError


@dataclass
class Display:
    """A stimulus on the screen, from `onset` to `offset` on the log's clock, in milliseconds."""

    onset: float
    stimulus: str = ""
    offset: float = np.inf
    roles: dict[str, float | str] = field(default_factory=dict)
    """Such as its trial, and its place on the screen."""
    variables: dict[str, str] = field(default_factory=dict)


def names_media(text: str) -> bool:
    return PureWindowsPath(text).suffix.lower() in pictures.SUFFIXES | video.SUFFIXES


def number(written: str, file: Path, line: int) -> float:
    """A dot stands for a value that was lost."""
    try:
        return np.nan if written in (".", "-", "") else float(written.replace(",", "."))
    except ValueError:
        raise UserError(
            f"{file}, line {line}: '{written[:40]}' is not a number. Export the file again."
        ) from None


def log_table(
    file: Path,
    mapping: TrackerMapping,
    gaze: pd.DataFrame,
    displays: list[Display],
    account: Account,
) -> TrackerTable:
    """`gaze` has `start` and `duration` in ms. Each row goes to every display that it overlaps."""
    gaze = gaze.sort_values("start", kind="stable").assign(row=np.arange(len(gaze)))
    latest_end = (end := gaze["start"] + gaze["duration"].fillna(0)).cummax()
    parts = []
    for screen, shown in enumerate(displays):
        near = slice(latest_end.searchsorted(shown.onset), gaze["start"].searchsorted(shown.offset))
        during = (end.iloc[near] > shown.onset) | (gaze["start"].iloc[near] >= shown.onset)
        times = {"onset": shown.onset, "offset": shown.offset, "screen": screen}
        parts.append(
            gaze.iloc[near][during].assign(stimulus=shown.stimulus, **times, **shown.roles)
        )
    rows = pd.concat(parts or [gaze.iloc[:0].assign(stimulus="", screen=0)], ignore_index=True)
    account.drop(
        "rows come before a stimulus's onset, or after its end, and were dropped",
        len(gaze) - rows["row"].nunique(),
    )

    variables = pd.DataFrame([shown.variables for shown in displays], range(len(displays)))
    others = variables.fillna("").astype("category").loc[rows["screen"]].set_axis(rows.index)
    headers = {"stimulus": name} if (name := find_header(mapping, "stimulus", others)) else {}
    fixed = {"time_unit": "ms", "duration_unit": None, "clock": "stimulus", "units": "pixels"}
    return TrackerTable(file, mapping.model_copy(update=fixed), rows, others, headers)
