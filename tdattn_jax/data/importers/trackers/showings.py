"""Dividing a table's rows into showings: one stimulus, shown once to one participant."""

import numpy as np
import pandas as pd

from tdattn_jax.data.gaze_clocks import LATEST_FIRST_LOOK_MS
from tdattn_jax.data.importers.trackers.table import TrackerTable
from tdattn_jax.data.trials import overlaps
from tdattn_jax.system.errors import UserError

_RECORDING = ["participant", "recording", "trial", "onset", "screen", "block"]
"""Rows that differ in any of these are never one showing. `screen` numbers a log's displays, and
`block` the parts of a table with no times."""
_SHOWN = ["stimulus", "question"]
_JITTER_MS = 50
"""Events that other devices log among the samples can be out of order by this much."""
_SHUFFLED_SHARE, _SHUFFLED_STEPS = 0.4, 6
"""A table whose time runs backwards this often, of at least so many steps, has no order."""
_RUN_ROWS = 3
"""Runs of rows that are shorter on average may be chance, and do not mark showings."""
_BLANK_MS, _PAUSE_MS = 100, 2000
"""A stimulus is shown anew after this long with none, or after this long with no samples."""


def clock_runs_on(table: TrackerTable) -> bool:
    """Whether times count from the recording's start, not from each stimulus's."""
    rows, clock = table.rows, table.mapping.clock
    if clock != "auto":
        return clock == "recording"
    times = rows.get("time", rows["start_ms"].where(rows.get("valid", rows["start_ms"]) != 0))
    rows, times = rows[times.notna()], times.dropna()
    recordings = _groups(rows, _RECORDING)
    changes = _changes(rows, _SHOWN, recordings) & recordings.duplicated()
    if changes.any():
        return bool((times.groupby(recordings).diff()[changes] > 0).all())
    return bool(times.min() > LATEST_FIRST_LOOK_MS)


def split_stimulus_clock(rows: pd.DataFrame) -> pd.DataFrame:
    """With `showing`, in order of time within each. Every row is of a stimulus."""
    recordings = _groups(rows, _RECORDING)
    visits = _changes(rows, _SHOWN, recordings)
    shown = _groups(rows, _RECORDING + _SHOWN)
    if len(rows) >= _RUN_ROWS * visits.sum() and not _is_shuffled(rows, shown):
        shown = _groups(
            rows.assign(visit=visits.groupby(recordings).cumsum()), [*_RECORDING, "visit"]
        )
    rows = rows.assign(shown=shown, restart=_restarts(rows, shown))
    rows = rows.assign(showing=_groups(rows, ["shown", "restart"]))
    return rows.sort_values(["showing", "start_ms"], kind="stable")


def split_recording_clock(rows: pd.DataFrame, sampled: bool) -> pd.DataFrame:
    """With `showing` and its `onset` and `offset`, in order of time.

    `sampled` says that the tracker wrote a row for every sample, whether it saw the eye or not.
    """
    rows = rows.assign(restart=_restarts(rows, _groups(rows, _RECORDING)))
    rows = rows.assign(
        run=_groups(rows, [*_RECORDING, "restart"]), time=rows.get("time", rows["start_ms"])
    ).sort_values(["run", "time"], kind="stable")

    if "marker" in rows:
        rows["started"] = rows["marker"].str.endswith("StimulusStart").cumsum()
    if "kind" in rows:  # Rows of key presses and the like do not say what is on the screen.
        rows = rows[(rows["kind"] != "") | (rows["stimulus"] != "")]

    named = rows[is_named := rows["stimulus"] != ""]
    pause = named["time"].diff()
    after_blank = ~is_named.shift(fill_value=True)[is_named]
    anew = (after_blank & (pause > _BLANK_MS)) | (sampled & (pause > _PAUSE_MS))
    anew |= _changes(named, _SHOWN, named["run"])
    if "started" in rows:  # The marker of a showing can follow its first sample.
        age = named["time"] - named["time"].where(anew).ffill()
        anew |= (named["started"].diff() > 0) & (age > _BLANK_MS)
    rows = rows.assign(showing=anew.cumsum())
    amid = rows["showing"].isna() & (rows["showing"].ffill() == rows["showing"].bfill())
    rows = rows[~amid].fillna({"showing": -1}).astype({"showing": int})

    showings = rows.groupby("showing")
    following = rows["time"].groupby(rows["run"]).shift(-1).fillna(np.inf)
    # In a table of fixations, a row's own time may be its fixation's end.
    first = showings["time" if sampled else "start_ms"].transform("min")
    return rows.assign(
        onset=rows.get("onset", first),
        offset=following.groupby(rows["showing"]).transform("last") if sampled else np.inf,
    )


def refuse_unnamed_people(table: TrackerTable) -> None:
    """For a table with no participant column, in which another column may be that one."""
    rows = table.rows.sort_values("row")
    stimuli = _groups(rows, ["recording", "trial", *_SHOWN])
    suspects = []
    for name in table.others:
        cells = table.others[name].loc[rows.index].astype(str)
        values = cells.groupby(stimuli).nunique().sum()
        blocks = (cells != cells.groupby(stimuli).shift()).sum()
        if values == stimuli.nunique():
            continue
        numeric = pd.to_numeric(cells.str.replace(",", "."), errors="coerce").notna().any()
        in_blocks = blocks == values or rows["start_ms"].isna().all()
        of_showings = (cells.groupby(rows["showing"]).nunique() == 1).all()
        if of_showings or (in_blocks and (not numeric or 2 * values <= len(rows))):
            suspects.append(name)
    if suspects:
        raise UserError(
            f"{table.place} has no participant column, and does not use {', '.join(suspects)}, "
            "which may tell people or showings apart. Give --set participant=COLUMN or --set "
            'trial=COLUMN; or --set "participant=[]" if it is all one person\'s.'
        )


def _restarts(rows: pd.DataFrame, groups: pd.Series) -> pd.Series:
    """How often the clock has started again in each row's group.

    A step back in time is a new start if rows would otherwise cover the same time twice.
    """
    tracks = _groups(rows.assign(group=groups), ["group", "eye"])
    times = rows.get("time", rows["start_ms"])
    back = times.groupby(tracks).ffill().groupby(tracks).diff() < -_JITTER_MS
    if not back.any() or _is_shuffled(rows, groups):
        return pd.Series(0, rows.index)

    in_time = rows.sort_values("start_ms", kind="stable")
    twice = overlaps(in_time, tracks).groupby(tracks).transform("any").reindex(rows.index)
    runs = back.groupby(tracks)
    long_runs = runs.transform("size") > _RUN_ROWS * (runs.transform("sum") + 1)
    return (back & (twice | (long_runs & rows["duration_ms"].isna()))).groupby(tracks).cumsum()


def _is_shuffled(rows: pd.DataFrame, groups: pd.Series) -> bool:
    tracks = _groups(rows.assign(group=groups), ["group", "eye"])
    steps = rows.get("time", rows["start_ms"]).groupby(tracks).diff().dropna()
    steps = steps[steps != 0]
    return len(steps) >= _SHUFFLED_STEPS and bool((steps < 0).mean() > _SHUFFLED_SHARE)


def _groups(rows: pd.DataFrame, names: list[str]) -> pd.Series:
    """A number for each combination of values, in order of appearance."""
    return rows.groupby([name for name in names if name in rows], sort=False, dropna=False).ngroup()


def _changes(rows: pd.DataFrame, names: list[str], groups: pd.Series) -> pd.Series:
    """Whether each row differs from the one before it in its group, or is the first."""
    values = _groups(rows, names)
    return values != values.groupby(groups).shift()
