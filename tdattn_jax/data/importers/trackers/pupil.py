"""What Pupil Labs' exports keep beside the gaze: the wearer, the scene, and when that began."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdattn_jax.data.importers.trackers.table import TrackerTable
from tdattn_jax.data.tables import Column, read_table
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.text_files import read_json, read_text

_SECTION_START = "section_start_time_[ns]"


def scene_of(table: TrackerTable) -> Path | None:
    """The scene video or the reference picture. Gaze on a surface is not in the video's frame."""
    mapped = "surface" in table.file.stem or "detected" in table.headers.get("valid", "").lower()
    for folder in _folders(table):
        for pattern in table.mapping.scene:
            found = [f for f in folder.glob(pattern) if (f.suffix == ".mp4") != mapped]
            if len(found) == 1:
                return found[0]
    return None


def add_wearers(table: TrackerTable) -> None:
    """From Pupil Cloud's `sections.csv` or `info.json`, where the table names no participant."""
    rows, folder = table.rows, table.file.parent
    if "participant" in rows or "recording" not in rows:
        return
    rows["participant"] = rows["recording"]
    if len(sections := _sections(table)):
        wearers = sections[sections["wearer_name"] != ""].groupby("recording_id")["wearer_name"]
        rows["participant"] = rows["recording"].map(wearers.first()).fillna(rows["recording"])
    elif (folder / "info.json").is_file():
        info = read_json(folder / "info.json")
        if isinstance(info, dict) and info.get("wearer_name"):
            rows["participant"] = str(info["wearer_name"])


def section_starts(table: TrackerTable) -> pd.Series | None:
    """For each row, when its section of the recording began, if Pupil Cloud says so."""
    sections = _sections(table).dropna(subset=_SECTION_START)
    starts = table.rows["trial"].map(sections.groupby("section_id")[_SECTION_START].first())
    return starts.astype(float) if starts.notna().all() else None


def video_start(table: TrackerTable, scene: Path) -> float:
    """The time of the video's first frame, in the table's unit."""
    for folder in (scene.parent, *_folders(table)):
        if (file := folder / "world_timestamps.csv").is_file():
            header, first = [*read_text(file).splitlines(), "", ""][:2]
            cells = dict(zip(header.split(","), first.split(","), strict=False))
            stamp = next((cell for name, cell in cells.items() if "timestamp" in name), "")
            return _stamp(file, stamp)
        if (file := folder / "world_timestamps.npy").is_file():
            try:
                return _stamp(file, np.load(file, allow_pickle=False).ravel()[0])
            except (ValueError, EOFError, IndexError):
                return _stamp(file, "")
    raise UserError(
        f"{table.place} is on the recording's clock, and no world_timestamps file beside it says "
        f"when {scene.name} began. Put that there, or give its start with --set onset=N."
    )


def _sections(table: TrackerTable) -> pd.DataFrame:
    columns = [
        Column("recording_id"),
        Column("section_id", optional=True),
        Column("wearer_name", optional=True),
        Column(_SECTION_START, "number", optional=True),
    ]
    if (file := table.file.with_name("sections.csv")).is_file():
        return read_table(file, columns).rows
    return pd.DataFrame(columns=[column.name for column in columns])


def _stamp(file: Path, value: str | float) -> float:
    try:
        return float(value)
    except ValueError:
        raise UserError(f"{file} does not begin with a timestamp. Export it again.") from None


def _folders(table: TrackerTable) -> list[Path]:
    """The table's own; and the recording's, for Pupil Player's `exports/000/`."""
    folder = table.file.resolve().parent
    return [folder, folder.parents[1]] if folder.parent.name == "exports" else [folder]
