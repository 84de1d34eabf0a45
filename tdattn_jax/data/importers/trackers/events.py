"""From a table's rows to one row for each fixation or raw sample, timed from its onset."""

import numpy as np
import pandas as pd

from tdattn_jax.data.fixation_detection import are_samples
from tdattn_jax.data.importers.trackers import showings
from tdattn_jax.data.importers.trackers.table import REPEATS, TrackerTable
from tdattn_jax.data.importers.trackers.units import in_milliseconds
from tdattn_jax.data.trials import are_mixed, from_onset, is_early, is_lost
from tdattn_jax.system.errors import UserError

_LEAST_CONFIDENCE = 0.6
"""Pupil Player's own default."""
_NO_STIMULUS = "rows have no stimulus and were dropped"
_FIXATION_KINDS = ("fixation", "visual intake")


def to_events(table: TrackerTable) -> None:
    """Leaves rows with `showing`, `start_ms`, `duration_ms`, and `is_sample` for raw ones."""
    table.rows = in_milliseconds(table.rows, table.mapping, table.headers)
    if showings.clock_runs_on(table):
        untimed = table.rows["start_ms"].isna()
        table.drop(untimed & ~untimed.all(), "rows have no time and were dropped")
        repeats = "index" in table.rows and table.rows.duplicated(["x", "index"]).mean() > 0.25
        sampled = repeats or ("time" in table.rows and table.rows["start_ms"].duplicated().any())
        divided = showings.split_recording_clock(table.rows, sampled)
        table.drop(pd.Series(~table.rows.index.isin(divided.index), table.rows.index), _NO_STIMULUS)
        table.rows = divided
        _drop_all_but_gaze(table)
    else:
        table.drop(table.rows["stimulus"] == "", _NO_STIMULUS)
        _drop_all_but_gaze(table)
        table.rows = showings.split_stimulus_clock(table.rows)

    _merge_repeats(table)
    table.drop(table.rows["stimulus"] == "", _NO_STIMULUS)
    _keep_one_eye(table)
    table.rows["is_sample"] = are_samples(table.rows, table.rows["showing"])
    _refuse_mixed(table)
    _count_from_onset(table)


def _drop_all_but_gaze(table: TrackerTable) -> None:
    if "kind" in table.rows:
        others = ~table.rows["kind"].str.lower().isin(_FIXATION_KINDS)
        table.drop(others, "rows are saccades or other events and were dropped")

    rows, mapping = table.rows, table.mapping
    eyes = [rows[["x", "y"]]]
    if {"other_x", "other_y"} <= set(rows):
        eyes.append(rows[["other_x", "other_y"]].set_axis(["x", "y"], axis=1))
    centred = mapping.origin.startswith("centre") if mapping.origin else mapping.units == "degrees"
    if not centred and mapping.units != "direction":
        eyes = [eye.mask(is_lost(eye), axis=0) for eye in eyes]
    rows[["x", "y"]] = pd.concat(eye.dropna() for eye in eyes).groupby(level=0).mean()

    lost = rows["x"].isna() | (rows.get("valid", 1) == 0)
    lost |= rows.get("confidence", 1) < _LEAST_CONFIDENCE
    table.drop(lost, "rows are lost gaze (blank, not valid, or at exactly 0,0) and were dropped")


def _merge_repeats(table: TrackerTable) -> None:
    """A fixation that is written on each of its samples' rows becomes one row in each showing."""
    rows = table.rows
    if "eye" in rows:
        rows = table.rows = rows.sort_values("eye", kind="stable")
    untimed = rows["duration_ms"].isna().all()
    if "index" in rows and untimed and rows["index"].notna().any():
        table.drop(rows["index"].isna(), "samples belong to no fixation and were dropped")
        rows = table.rows

    before = rows.shift()
    same_eye = rows["eye"] == before["eye"] if "eye" in rows else True
    same_showing = rows["showing"] == before["showing"]
    same_place = (rows["x"] == before["x"]) & (rows["y"] == before["y"])
    going_on = ~(rows["start_ms"] - before["start_ms"] >= rows["duration_ms"])
    if "index" in rows:
        same_run = rows["run"] == before["run"] if "run" in rows else False
        carried = same_run & going_on & (same_place | (rows["start_ms"] == before["start_ms"]))
        continues = (rows["index"] == before["index"]) & (same_showing | carried)
    else:  # The samples of one fixation share its place and its duration.
        continues = same_showing & same_place & going_on
        continues &= rows["duration_ms"] == before["duration_ms"]
    continues &= same_eye
    if not continues.any():
        return

    fixation, first_of_part = (~continues).cumsum(), ~(continues & same_showing)
    parts = rows.groupby(first_of_part.cumsum())
    if untimed:
        place = parts[["x", "y"]].transform("mean")
        end = parts["start_ms"].transform("max") + rows["start_ms"].diff()[continues].median()
    else:  # Place and duration may still change until the last row.
        place = parts[["x", "y"]].transform("last")
        began = rows["start_ms"].groupby(fixation).transform("first")
        end = began + parts["duration_ms"].transform("last")
    duration = (end - rows["start_ms"]).where(rows["start_ms"].notna(), rows["duration_ms"])
    table.rows = rows.assign(**place, duration_ms=duration.clip(lower=0))
    table.drop(~first_of_part, REPEATS)

    # An export can begin in the middle of a fixation, whose stated duration is then too long.
    rows = table.rows
    room = -rows.groupby(list(rows.filter(["showing", "eye"])))["start_ms"].diff(-1)
    if "index" in rows:
        rows["duration_ms"] = rows["duration_ms"].clip(upper=room.where(room > 0, np.inf))


def _keep_one_eye(table: TrackerTable) -> None:
    """The eye that was tracked longer; the other's fixations count only while it was lost."""
    if "eye" not in table.rows:
        return
    rows = table.rows = table.rows.sort_values(["showing", "start_ms"], kind="stable")
    showing, start, duration = rows["showing"], rows["start_ms"], rows["duration_ms"]
    tracked = duration.fillna(1).groupby([showing, rows["eye"]]).transform("sum")
    ranked = rows.assign(tracked=tracked).sort_values(["tracked", "eye"])
    chosen = rows["eye"] == showing.map(ranked.groupby("showing")["eye"].last())

    last_end = (start + duration).where(chosen).groupby(showing).ffill().fillna(-np.inf)
    next_start = start.where(chosen).groupby(showing).bfill().fillna(np.inf)
    alone = (start >= last_end) & (start + duration <= next_start)
    table.drop(~chosen & ~alone, "rows are of the second eye and were dropped")


def _refuse_mixed(table: TrackerTable) -> None:
    rows = table.rows
    mixed = are_mixed(rows, rows["showing"]) & ~rows["is_sample"]
    # A tracker can stamp two samples alike, but does not do so throughout.
    alike = rows.duplicated(["showing", "start_ms"]).groupby(rows["showing"]).transform("mean")
    mixed |= rows["is_sample"] & (alike >= 0.45)
    if mixed.any():
        first, unused = rows.loc[mixed.idxmax()], ", ".join(table.others) or "none"
        raise UserError(
            f"{table.place}: the rows of '{first['participant']}' on '{first['stimulus']}' overlap "
            "in time, so they are of several people, showings or eyes. Name the column that tells "
            f"them apart with --set participant=, trial= or eye=COLUMN. Not used: {unused}."
        )


def _count_from_onset(table: TrackerTable) -> None:
    rows = table.rows
    if "offset" in rows:
        remaining = rows["offset"] - rows["start_ms"]
        table.rows = rows.assign(duration_ms=rows["duration_ms"].clip(upper=remaining))
    if "onset" in rows:
        unknown = table.rows["onset"].isna() & table.rows["start_ms"].notna()
        table.drop(unknown, "rows have a blank onset and were dropped")
        # Large stamps lose their last digits as floats; no tracker resolves under a microsecond.
        table.rows["start_ms"] = (table.rows["start_ms"] - table.rows["onset"]).round(3)
    table.drop(is_early(table.rows), "rows come before the stimulus's onset and were dropped")
    table.rows = from_onset(table.rows)
