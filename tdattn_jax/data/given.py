"""Boxes, people or poses that a user brings in a file of their own."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tdattn_jax.data.clip import Clip
from tdattn_jax.data.detections import detection_rows, is_detections
from tdattn_jax.data.object_tables import BOXES, PEOPLE, POSES
from tdattn_jax.data.tables import Table
from tdattn_jax.system.errors import Faults, UserError

_KINDS = {"boxes": BOXES, "people": PEOPLE, "poses": POSES}


def no_rows(name: str) -> pd.DataFrame:
    return _KINDS[name].frame([]).drop(columns="clip")


def given_rows(clips: Sequence[Clip], name: str, path: Path) -> dict[str, pd.DataFrame]:
    """By clip, for those that it has rows for: a table, or JSON that another program wrote.

    A clip with no frames, whose media could not be read, gets none.
    """
    kind, faults = _KINDS[name], Faults()
    if is_detections(path) and kind is PEOPLE:
        raise UserError(
            f"{path} is not a table. List the people in one, with the columns "
            "frame, person, x1, y1, x2, y2."
        )
    if is_detections(path):
        rows = [
            row | {"clip": clip.name}
            for clip, own in _own_files(clips, path)
            if clip.info.frames
            for row in detection_rows(own, name, clip.media)
        ]
        table = Table(path, kind.frame(rows), faults)
    else:
        table = kind.read(path, faults, optional=("clip", "attended"))
        _name_clips(table, clips)
    by_clip = kind.by_clip(table, [clip for clip in clips if clip.info.frames])
    faults.raise_any()
    return by_clip


def _own_files(clips: Sequence[Clip], path: Path) -> list[tuple[Clip, Path]]:
    """A folder may hold a `<clip>.json` or a `<clip>/` for each clip."""
    items = {p.name.removesuffix(".json"): p for p in path.iterdir()} if path.is_dir() else {}
    if own := [(clip, items[clip.name]) for clip in clips if clip.name in items]:
        return own
    if len(clips) > 1:
        raise UserError(
            f"{path} fits one clip only. For several, name a folder with a <clip>.json or a "
            "folder <clip> for each."
        )
    return [(clips[0], path)]


def _name_clips(table: Table, clips: Sequence[Clip]) -> None:
    named = set(table.rows["clip"]) - {""}
    if not named and len(clips) > 1:
        raise UserError(
            f"{table.path} has no clip column, so it fits one clip only. Add the column."
        )
    if not named or (len(named) == 1 == len(clips) and not clips[0].tables):
        table.rows["clip"] = clips[0].name  # One clip's rows for one file, whatever its name.
    elif named.isdisjoint(clip.name for clip in clips):
        raise UserError(
            f"{table.path} has no rows for the clip '{clips[0].name}'. "
            "Put that name in its clip column, or keep only that clip's rows."
        )
