"""From an eye tracker's coordinates and clock to a stimulus's pixels and milliseconds."""

import re

import numpy as np
import pandas as pd
from jaxtyping import Float

from tdattn_jax.data.importers.mapping import TrackerMapping
from tdattn_jax.media.frames import MediaInfo
from tdattn_jax.system.errors import UserError

PLACE = ["left", "top", "width", "height"]
_MS = {"s": 1000, "ms": 1, "us": 0.001, "μs": 0.001, "µs": 0.001}


def to_pixels(
    rows: pd.DataFrame, mapping: TrackerMapping, info: MediaInfo, spherical: bool
) -> Float[np.ndarray, "n 2"]:
    size, points = np.array([info.width, info.height], float), rows[["x", "y"]].to_numpy()
    origin = mapping.origin or ("centre" if mapping.units == "degrees" else "top-left")
    frame = np.array(mapping.screen or size)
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
    points = np.stack([x, frame[1] - y if origin in ("bottom-left", "centre") else y], -1)

    shown = {"fit": size * (frame / size).min(), "centre": size, "stretch": frame}[mapping.place]
    corner = (frame - shown) / 2
    if set(PLACE) <= set(rows):
        corner, shown = np.split(rows[PLACE].to_numpy(), 2, axis=1)
    elif set(PLACE) & set(rows):
        raise UserError(
            "The mapping gives part of the stimulus's place. Give left, top, width and height."
        )
    points = (points - corner) / np.where(shown > 0, shown, np.nan) * size
    return np.stack([points[:, 0] % size[0], points[:, 1]], -1) if spherical else points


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


def with_times(rows: pd.DataFrame, mapping: TrackerMapping, start_header: str) -> pd.DataFrame:
    """With `start_ms` from the stimulus's onset, and `duration_ms`."""
    if "start" not in rows:
        rows = rows.assign(start=np.nan)
    unit = mapping.time_unit if mapping.time_unit != "auto" else _unit(rows, mapping, start_header)
    onset = rows.get("onset", 0)
    if mapping.clock == "recording" and "onset" not in rows:
        onset = rows.groupby(["participant", "stimulus", "question"])["start"].transform("min")
    if "end" in rows:
        duration = (rows["end"] - rows["start"]) * _MS[unit]
    else:
        duration = rows.get("duration", np.nan) * _MS[mapping.duration_unit or unit]
    return rows.assign(start_ms=(rows["start"] - onset) * _MS[unit], duration_ms=duration)


def _unit(rows: pd.DataFrame, mapping: TrackerMapping, header: str) -> str:
    if stated := re.search(rf"[\[(]({'|'.join(_MS)})[\])]", header):
        return stated[1]
    if {"index", "duration"} <= set(rows):
        events = rows.groupby([name for name in ("participant", "kind", "index") if name in rows])
        spans = events["start"].max() - events["start"].min()
        ratios = spans / (events["duration"].first() * _MS[mapping.duration_unit or "ms"])
        for unit, ms in _MS.items():
            if 0.1 < ratios[spans > 0].median() * ms < 3:
                return unit
    raise UserError(f"The unit of '{header}' is not stated. Add --set time_unit=ms, us or s.")
