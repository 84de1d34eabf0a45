"""Boxes or poses that a user brings for media outside any data folder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tdattn_jax.core.errors import UserError
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.folder import LABEL_TABLES
from tdattn_jax.data.tables import Faults


def with_table(clips: Sequence[Clip], name: str, path: Path) -> list[Clip]:
    """The clips, with the rows of the file at `path` as their table `name`."""
    kind, faults = LABEL_TABLES[name], Faults()
    table = kind.read(path, faults, optional=("clip", "attended"))
    named = set(table.rows["clip"]) - {""}
    if not named and len(clips) > 1:
        raise UserError(f"{path} has no clip column, so it fits one clip only. Add the column.")
    if not named:
        table.rows["clip"] = clips[0].name
    elif len(named) == 1 == len(clips) and not clips[0].tables:
        table.rows["clip"] = clips[0].name  # One clip's rows for one file, whatever its name.
    elif named.isdisjoint(clip.name for clip in clips):
        raise UserError(
            f"{path} has no rows for the clip '{clips[0].name}'. "
            "Put that name in its clip column, or keep only that clip's rows."
        )
    rows = kind.by_clip(table, clips)
    faults.raise_any()
    empty = table.rows.drop(columns="clip")[:0]
    return [
        replace(clip, tables={**clip.tables, name: rows.get(clip.name, empty)}) for clip in clips
    ]
