"""A trial is one showing of a clip to one participant. These are its fixations and conditions."""

import numpy as np
import pandas as pd

from tdattn_jax.data.clip import Clip
from tdattn_jax.data.fixation_detection import SCREEN_DEGREES, are_samples, detect_fixations

TRIAL = ["participant", "trial"]
"""The columns of `fixations.csv` that tell a clip's trials apart."""
_MIXED_SHARE = 0.25
"""Real fixations overlap their successors now and then; a second showing's do so throughout."""


def fixations_of(clip: Clip) -> pd.DataFrame:
    """Its rows of `fixations.csv` in order of time, without lost gaze, and with no raw samples.

    Whatever counts, orders or maps fixations starts from these.
    """
    rows = clip.tables["fixations"].sort_index().sort_values("start_ms", kind="stable")
    if rows["start_ms"].isna().all():
        return rows[~is_lost(rows)]
    sampled = are_samples(rows, trials := rows.groupby(TRIAL).ngroup())
    usable = ~is_lost(rows) & ~is_early(rows)

    pixels_per_degree = clip.info.width / (360 if clip.spherical else SCREEN_DEGREES)
    detected = [
        detect_fixations(samples, pixels_per_degree, clip.spherical)[rows.columns]
        for _, samples in rows[usable & sampled].groupby(trials)
    ]
    fixations = pd.concat([from_onset(rows[usable & ~sampled]), *detected])
    return fixations.sort_values("start_ms", kind="stable")


def is_lost(rows: pd.DataFrame) -> pd.Series:
    """Trackers write exactly 0,0 where they have lost the eye."""
    return (rows["x"] == 0) & (rows["y"] == 0)


def is_early(rows: pd.DataFrame) -> pd.Series:
    """Whether each row is over before the stimulus appears."""
    return (rows["start_ms"] < 0) & (rows["start_ms"] + rows["duration_ms"].fillna(0) <= 0)


def from_onset(rows: pd.DataFrame) -> pd.DataFrame:
    """Cuts off the part of a fixation that comes before the stimulus appears."""
    before = rows["start_ms"].clip(upper=0).fillna(0)
    return rows.assign(start_ms=rows["start_ms"] - before, duration_ms=rows["duration_ms"] + before)


def overlaps(rows: pd.DataFrame, trials: pd.Series) -> pd.Series:
    """Whether each row starts with the one before it in its trial, or in that one's first half."""
    earlier = rows[["start_ms", "duration_ms"]].groupby(trials).shift()
    return rows["start_ms"] - earlier["start_ms"] <= earlier["duration_ms"].fillna(0) / 2


def are_mixed(rows: pd.DataFrame, trials: pd.Series) -> pd.Series:
    """For each row, whether its trial holds more than one eye's gaze. Rows are in order of time."""
    return overlaps(rows, trials).groupby(trials).transform("mean") >= _MIXED_SHARE


def conditions(further: pd.DataFrame, trials: pd.Series | np.ndarray) -> list[str]:
    """The columns that have one value in each trial, in whatever letter case."""

    def is_steady(cells: pd.Series) -> bool:
        codes, distinct = pd.factorize(cells)
        alike = pd.factorize(distinct.astype(str).str.normalize("NFKC").str.casefold())[0]
        return bool((pd.Series(alike[codes], cells.index).groupby(trials).nunique() <= 1).all())

    return [name for name in further if is_steady(further[name])]
