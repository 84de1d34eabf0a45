"""Matching a study's names for its stimuli to media files, so that no name borrows another's."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from tdattn_jax.data.importers.sources import Stimuli
from tdattn_jax.data.importers.trackers.files import plain_name
from tdattn_jax.data.importers.trackers.logs import names_media
from tdattn_jax.data.importers.trackers.table import TrackerTable
from tdattn_jax.media import pictures, video
from tdattn_jax.system.errors import UserError

Entry = dict[str, Any]
"""A row of `clips.csv`."""


def column_of_media(table: TrackerTable) -> str | None:
    """The one column with no role that holds the names of media files."""
    found = [
        name
        for name, cells in table.others.items()
        if names_media(str(cells.iloc[len(cells) // 2]) if len(cells) else "")
    ]
    if len(found) > 1:
        raise UserError(
            f"{table.place}: {' and '.join(map(str, found))} all name media. "
            "Name the one that was looked at with --set stimulus=COLUMN."
        )
    return str(found[0]) if found else None


def own_names(table: TrackerTable) -> list[str]:
    """What a table with no stimulus column may be named after."""
    stem = table.file.stem
    plain = plain_name(table.file, table.mapping.file_kinds)
    names = [table.sheet, stem, re.sub(r"[_-](fixations?|scanpaths?)$", "", stem), plain]
    return [name for name in (*names, table.file.resolve().parent.name) if name]


def match_names(names: Collection[str], stimuli: Stimuli) -> dict[str, Entry]:
    """Those that have media. A name may differ from its file's in the folder, since experiments run
    on other computers, and in the suffix, since pictures get converted, unless that confuses two."""
    found = {name: entry for name in names if (entry := stimuli.find(name))}
    agreement = {name: _agreement(name, entry, stimuli) for name, entry in found.items()}
    folders_tell = any(folder == "same" for folder, _ in agreement.values())
    found = {
        name: entry
        for name, entry in found.items()
        if "conflict" not in agreement[name]
        and not (folders_tell and agreement[name][0] == "other")
    }

    claims = dict[str, list[str]]()
    for name, entry in found.items():
        claims.setdefault(entry["clip"], []).append(name)
    for rivals in claims.values():
        if any(agreement[name][1] == "same" for name in rivals):
            for name in [name for name in rivals if agreement[name][1] == "other"]:
                rivals.remove(name)
                del found[name]
        _refuse_rivals(rivals, found[rivals[0]]["media"])
    return found


def _agreement(name: str, entry: Entry, stimuli: Stimuli) -> tuple[str, str]:
    """For the folder and for the suffix: `same`, `other`, `conflict`, or `` if the name has none."""
    path, file = PureWindowsPath(name.casefold()), Path(entry["media"])
    if name.casefold() == entry["clip"].casefold():
        return "", ""
    in_subfolder = not stimuli.folder and stimuli.place.resolve() in file.resolve().parents[1:]
    if not path.parent.name:
        folder = ""
    elif path.parent.name == file.resolve().parent.name.casefold() or (
        path.parent.name == file.parent.name.casefold()
    ):
        folder = "same"
    else:
        folder = "conflict" if in_subfolder else "other"

    own = file.suffix.casefold()
    if path.name == file.stem.casefold() or not path.suffix:
        return folder, ""
    kinds = (pictures.SUFFIXES, video.SUFFIXES | {""})  # A folder of frames has no suffix.
    alike = any(path.suffix in kind and own in kind for kind in kinds)
    return folder, "same" if path.suffix == own else "other" if alike else "conflict"


def _refuse_rivals(names: Sequence[str], media: Path) -> None:
    paths = {name: PureWindowsPath(name.casefold()) for name in names}
    folders = {path.parent.name: name for name, path in paths.items() if path.parent.name}
    suffixes = {path.suffix: name for name, path in paths.items() if names_media(name)}
    for rivals in (folders, suffixes):
        if len(rivals) > 1:
            first, second, *_ = rivals.values()
            raise UserError(
                f"'{first}' and '{second}' could both be {media}. Give --media a folder in which "
                "each has its own file, or spell them alike if they are one stimulus."
            )
