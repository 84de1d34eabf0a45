"""From an eye tracker's coordinates and clock to a stimulus's pixels and milliseconds."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from jaxtyping import Float

from tdattn_jax.data.fixation_detection import SCREEN_DEGREES
from tdattn_jax.data.importers.mapping import TrackerMapping
from tdattn_jax.data.importers.trackers.table import stated_unit
from tdattn_jax.media.frames import MediaInfo
from tdattn_jax.system.errors import UserError

PLACE = ["left", "top", "width", "height"]
SCREEN = ["screen_width", "screen_height"]
MILLISECONDS = {"s": 1000, "ms": 1, "us": 1e-3, "μs": 1e-3, "µs": 1e-3, "ns": 1e-6}
MILLISECONDS |= {"sec": 1000, "seconds": 1000}
_SLOWEST_STEP_MS = 100
"""Samples that seem to be further apart are timed in microseconds."""


def to_pixels(
    rows: pd.DataFrame, mapping: TrackerMapping, info: MediaInfo, spherical: bool
) -> tuple[Float[np.ndarray, "n 2"], Float[np.ndarray, " n"]]:
    """Each row's place in the stimulus, and how many of the stimulus's pixels make a degree."""
    size, points = np.array([info.width, info.height], float), rows[["x", "y"]].to_numpy()
    origin = mapping.origin or ("centre" if mapping.units == "degrees" else "top-left")
    stated = rows.reindex(columns=SCREEN).to_numpy(float)
    frame = np.where(stated > 0, stated, size)
    if mapping.units == "direction":
        points, origin = _angles(rows, mapping) / (360, 180) * frame, "centre"
    elif mapping.units == "degrees" and spherical:
        points = points / (360, 180) * frame
    elif mapping.units == "degrees":
        if not (scale := mapping.pixels_per_degree):
            raise UserError("Degrees on flat media need --set pixels_per_degree=N.")
        points = points * scale
    elif mapping.units == "shares":
        points = points * frame
    x, y = np.transpose(points + frame / 2 * origin.startswith("centre"))
    points = np.stack([x, frame[:, 1] - y if origin in ("bottom-left", "centre") else y], -1)

    corner, shown = _place(rows, mapping, size, frame)
    points = (points - corner) / shown * size
    if spherical:
        return np.stack([points[:, 0] % size[0], points[:, 1]], -1), np.full(len(x), size[0] / 360)
    screen = np.where(stated[:, 0] > 0, stated[:, 0], shown[:, 0])
    return points, (mapping.pixels_per_degree or screen / SCREEN_DEGREES) * size[0] / shown[:, 0]


def _place(
    rows: pd.DataFrame, mapping: TrackerMapping, size: np.ndarray, frame: np.ndarray
) -> tuple[Float[np.ndarray, "n 2"], Float[np.ndarray, "n 2"]]:
    """The stimulus's top left corner and its size on the screen."""
    if set(PLACE) & set(rows) and not set(PLACE) <= set(rows):
        raise UserError(
            "The mapping gives part of the stimulus's place. Give left, top, width and height."
        )
    fitted = size * (frame / size).min(1, keepdims=True)
    usual = {"fit": fitted, "centre": size + 0 * frame, "stretch": frame}[mapping.place]
    corner, shown = np.split(rows.reindex(columns=PLACE).to_numpy(float), 2, axis=1)
    placed = ~np.isnan(corner)
    # An EyeLink message may leave out the size, and may give the centre in place of the corner.
    shown = np.where(np.isnan(shown), np.where(placed, size, usual), shown)
    corner = corner - shown * np.nan_to_num(rows.reindex(columns=["anchor"]).to_numpy(float))
    return np.where(placed, corner, (frame - shown) / 2), np.where(shown > 0, shown, np.nan)


def _angles(rows: pd.DataFrame, mapping: TrackerMapping) -> Float[np.ndarray, "n 2"]:
    """Longitude to the right and latitude upwards, in degrees."""
    axes = [axis for axis in (mapping.right, mapping.up, mapping.forward) if axis]
    if "z" not in rows or {axis[1] for axis in axes} != set("xyz"):
        raise UserError(
            "Directions need a z column and their three axes, as in --set z=COLUMN "
            "--set forward=+z --set up=+y --set right=+x."
        )
    right, up, forward = (int(f"{axis[0]}1") * rows[axis[1]].to_numpy() for axis in axes)
    level = np.hypot(right, forward)
    angles = np.degrees(np.stack([np.arctan2(right, forward), np.arctan2(up, level)], -1))
    return np.where((level + abs(up))[:, None] > 0, angles, np.nan)  # Zeros mark a lost sample.


def in_milliseconds(
    rows: pd.DataFrame, mapping: TrackerMapping, headers: Mapping[str, str]
) -> pd.DataFrame:
    """With `start_ms`, `duration_ms` and any `time` and `onset` in ms, on the tracker's clock."""
    if "start" not in rows:
        rows = rows.assign(start=np.nan)
    in_headers = {role: stated_unit(header) for role, header in headers.items()}
    stated = {role: unit for role, unit in in_headers.items() if unit and unit in MILLISECONDS}
    unit: str = mapping.time_unit
    if unit == "auto" or "time_unit" not in mapping.model_fields_set:
        unit = stated.get("start", unit)
    if unit == "auto":
        unit = _unit(rows, mapping, headers.get("start", "start"))

    if "end" in rows:
        duration = (rows["end"] - rows["start"]) * MILLISECONDS[unit]
    else:
        duration_unit = mapping.duration_unit or stated.get("duration", unit)
        duration = rows.get("duration", np.nan) * MILLISECONDS[duration_unit]
    times = rows.filter(["start", "time", "onset", "offset"]) * MILLISECONDS[unit]
    rows = rows.assign(**times, duration_ms=duration).rename(columns={"start": "start_ms"})
    return rows.drop(columns=["duration", "end"], errors="ignore")


def _unit(rows: pd.DataFrame, mapping: TrackerMapping, header: str) -> str:
    if {"index", "duration"} <= set(rows):
        names = rows.filter(["participant", "recording", "kind", "index"]).fillna({"index": -1})
        events = rows.groupby((names != names.shift()).any(axis=1).cumsum())
        spans = events["start"].max() - events["start"].min()
        if not (spans > 0).any():  # With a row for each event, the next one ends it.
            spans = -events["start"].min().diff(-1)
        ratios = spans / (events["duration"].first() * MILLISECONDS[mapping.duration_unit or "ms"])
        for unit, ms in MILLISECONDS.items():
            if 0.1 < ratios[spans > 0].median() * ms < 3:
                return unit
    elif "duration" not in rows and (step := rows["start"].diff().abs().median()) >= 0.5:
        return "us" if step > _SLOWEST_STEP_MS else "ms"
    raise UserError(f"The unit of '{header}' is not stated. Add --set time_unit=ms, us or s.")
