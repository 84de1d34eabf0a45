"""Where a table may name its stimuli, and the media that those names stand for."""

import re
from collections.abc import Collection
from typing import Any

from tdattn_jax.data.importers.sources import Stimuli
from tdattn_jax.data.importers.trackers.files import plain_name
from tdattn_jax.data.importers.trackers.logs import names_media
from tdattn_jax.data.importers.trackers.table import TrackerTable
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
    return list(filter(None, names))


def match_names(names: Collection[str], stimuli: Stimuli) -> dict[str, Entry]:
    """Those that have media."""
    return {name: entry for name, entry in stimuli.find_all(names).items() if entry}
