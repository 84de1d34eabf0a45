"""Boxes, people or poses that a user brings in a file of their own."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from tdattn_jax.data.clip import Clip
from tdattn_jax.data.detections import detection_rows, is_detections
from tdattn_jax.data.names import composed, folded
from tdattn_jax.data.object_tables import BOXES, PEOPLE, POSES
from tdattn_jax.data.tables import Table
from tdattn_jax.system.errors import Faults, UserError
from tdattn_jax.system.logs import logger

_KINDS = {"boxes": BOXES, "people": PEOPLE, "poses": POSES}
_MOST_NAMED = 10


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
            for clip, own in _own_files(clips, path).items()
            if clip.info.frames
            for row in detection_rows(own, name, clip)
        ]
        table = Table(path, kind.frame(rows), faults)
    else:
        table = kind.read(path, faults, optional=("clip", "attended"))
        _name_clips(table, clips)
    readable = [clip for clip in clips if clip.info.frames]
    by_clip = kind.by_clip(table, readable)
    faults.raise_any()

    for notice in faults.notices:
        logger.info(notice)
    if without := [clip.name for clip in readable if clip.name not in by_clip]:
        shown = ", ".join(f"'{clip}'" for clip in without[:_MOST_NAMED])
        more = f" and {len(without) - _MOST_NAMED} more" * (len(without) > _MOST_NAMED)
        logger.warning(f"{path} has no {name} for {shown}{more}.")
    return by_clip


def files_by_clip(clips: Sequence[Clip], folder: Path) -> dict[Clip, Path]:
    """A folder may hold a `<clip>.json` or a `<clip>/` for each clip."""
    items = {
        item.name if item.is_dir() else item.stem: item
        for item in sorted(folder.glob("*"))
        if is_detections(item)
    }
    found = {clip: items[name] for name, clip in _clips_named(items, clips).items()}
    return {clip: found[clip] for clip in clips if clip in found}


def _own_files(clips: Sequence[Clip], path: Path) -> dict[Clip, Path]:
    if own := files_by_clip(clips, path):
        return own
    if len(clips) > 1:
        raise UserError(
            f"{path} fits one clip only. For several, name a folder with a <clip>.json or a "
            "folder <clip> for each."
        )
    return {clips[0]: path}


def _clips_named(names: Collection[str], clips: Sequence[Clip]) -> dict[str, Clip]:
    """The clip that each name stands for, where there is exactly one.

    A clip that is not named exactly may be named in another letter case, or by its media's path.
    """
    exact = {composed(clip.name): clip for clip in clips}
    found = {name: exact[composed(name)] for name in names if composed(name) in exact}
    taken, spellings = {clip.name for clip in found.values()}, defaultdict(list)
    for clip in clips:
        if clip.name not in taken:
            parts = clip.media.absolute().parts
            endings = (str(Path(*parts[start:])) for start in range(len(parts)))
            for spelling in {*map(folded, [clip.name, *endings])}:
                spellings[spelling].append(clip)
    loose = {name: spellings[folded(name).removeprefix("./")] for name in names}
    return {name: own[0] for name, own in loose.items() if len(own) == 1} | found


def _name_clips(table: Table, clips: Sequence[Clip]) -> None:
    """Puts the clips' own names in the clip column."""
    written = table.rows["clip"]
    named = set(written) - {""}
    if not named and len(clips) > 1:
        raise UserError(
            f"{table.path} has no clip column, so it fits one clip only. Add the column."
        )
    if not named or (len(named) == 1 == len(clips) and not clips[0].tables):
        if named and not _clips_named(named, clips):
            logger.info(f"{table.path}: the rows of '{min(named)}' are used for {clips[0].media}.")
        table.rows["clip"] = clips[0].name  # One clip's rows for one file, whatever its name.
        return

    table.refuse(written == "", lambda _: "clip has no value. Fill it in, or remove the row.")
    if not (found := _clips_named(named, clips)):
        raise UserError(
            f"{table.path} has no rows for the clip '{clips[0].name}'. "
            "Put that name in its clip column, or keep only that clip's rows."
        )
    table.rows["clip"] = written.map({name: clip.name for name, clip in found.items()})
