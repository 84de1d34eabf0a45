"""Giving every row its participant and its stimulus, from wherever the source states them."""

from pathlib import Path

import pandas as pd

from tdattn_jax.data.importers.draft import Options
from tdattn_jax.data.importers.mapping import spellings
from tdattn_jax.data.importers.sources import Stimuli
from tdattn_jax.data.importers.trackers import pupil
from tdattn_jax.data.importers.trackers.files import owners
from tdattn_jax.data.importers.trackers.stimuli import (
    Entry,
    column_of_media,
    match_names,
    own_names,
)
from tdattn_jax.data.importers.trackers.table import TrackerTable
from tdattn_jax.data.importers.trackers.units import PLACE, SCREEN
from tdattn_jax.media import pictures
from tdattn_jax.system.errors import UserError


def name_rows(
    tables: list[TrackerTable], source: Path, stimuli: Stimuli, options: Options
) -> tuple[dict[str, Entry], list[TrackerTable]]:
    """The media by the rows' names for them, and the tables that may hide several people."""
    scenes = dict[str, Entry]()
    named_stimuli = [_name_stimulus(table, source, stimuli, options, scenes) for table in tables]
    entries = _entries(tables, stimuli, scenes)

    unnamed = []
    for table, owner in zip(tables, owners(tables, source, all(named_stimuli)), strict=True):
        if table.mapping.scene:
            pupil.add_wearers(table)
        rows = table.rows
        if "restarts" in rows:
            rows["participant"] = [f"p{n:02d}" for n in 1 + (rows["restarts"].diff() <= 0).cumsum()]
        elif "participant" not in rows:
            rows["participant"] = owner
            if spellings(table.mapping, "participant") and (len(tables) == 1 or all(named_stimuli)):
                unnamed.append(table)
        if (nameless := (rows["participant"] == "") & rows["x"].notna()).any():
            raise UserError(
                f"{table.place}: {nameless.sum()} rows have gaze but no participant. Fill them in."
            )
        table.rows = rows.assign(**{role: "" for role in ("question", "trial") if role not in rows})
        _add_constants(table, entries)
    return entries, unnamed


def _name_stimulus(
    table: TrackerTable, source: Path, stimuli: Stimuli, options: Options, scenes: dict[str, Entry]
) -> bool:
    """Whether the table has no column for it, and is itself named after its stimulus."""
    rows = table.rows
    if "stimulus" in rows and (rows["stimulus"] != "").any():
        return False
    if stimuli.place.is_file():
        rows["stimulus"] = stimuli.place.name
    elif header := column_of_media(table):
        rows["stimulus"], table.headers["stimulus"] = table.others.pop(header).astype(str), header
    elif (scene := pupil.scene_of(table)) and _within(scene, options.media):
        folders = scene.parent.parts[len(source.resolve().parts) :]
        scenes[str(scene)] = {"clip": "-".join([*folders, scene.stem]), "media": scene}
        rows["stimulus"] = str(scene)
    else:
        named = [name for name in own_names(table) if stimuli.find(name)]
        # Any folder of pictures can be a video's frames, so only a file goes by a folder's name.
        folder = table.file.resolve().parent.name
        after_folder = not named and (entry := stimuli.find(folder)) and entry["media"].is_file()
        rows["stimulus"] = folder if after_folder else next(iter(named), table.file.stem)
        return bool(named)
    return False


def _within(scene: Path, media: Path | None) -> bool:
    return media is None or scene.is_relative_to(media.resolve())


def _entries(
    tables: list[TrackerTable], stimuli: Stimuli, scenes: dict[str, Entry]
) -> dict[str, Entry]:
    names = pd.concat(table.rows["stimulus"] for table in tables).unique()
    names = [name for name in names if name and name not in scenes]
    entries = match_names(names, stimuli) | scenes
    if not entries and stimuli.place.is_file() and (only := stimuli.find(stimuli.place.name)):
        return dict.fromkeys(names, only)
    if not entries:
        raise UserError(
            f"None of the stimuli, such as '{next(iter(names), '')}', is in {stimuli.place}. Name "
            "their folder with --media, or their column with --set stimulus=COLUMN."
        )
    return entries


def _add_constants(table: TrackerTable, entries: dict[str, Entry]) -> None:
    """The numbers that the mapping gives in place of columns."""
    mapping, rows = table.mapping, table.rows
    for role in (*PLACE, "onset"):
        if isinstance(value := getattr(mapping, role), float):
            rows[role] = value
    if mapping.screen:
        rows[SCREEN] = mapping.screen
    if mapping.scene and "onset" not in rows:
        media = {name: entries[name]["media"] for name in entries.keys() & set(rows["stimulus"])}
        if videos := [file for file in media.values() if not pictures.is_picture(file)]:
            rows["onset"] = pupil.video_start(table, videos[0])
        elif (starts := pupil.section_starts(table)) is not None:
            rows["onset"] = starts
