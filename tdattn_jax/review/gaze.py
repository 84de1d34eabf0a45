"""A clip's fixations for the page: the same ones that `analyze` counts."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tdattn_jax.data.cells import keyword
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.folder import find_table
from tdattn_jax.data.gaze_tables import FIXATIONS
from tdattn_jax.data.tables import Table
from tdattn_jax.data.trials import TRIAL, fixations_of
from tdattn_jax.media.info import MediaInfo
from tdattn_jax.media.seeking import FrameReader
from tdattn_jax.system.errors import Faults


class Gaze:
    def __init__(self, root: Path) -> None:
        path, faults = find_table(root, "fixations"), Faults()
        self._table = path and FIXATIONS.read(path, faults)
        faults.raise_any()

    def trials(self, row: Mapping[str, Any], reader: FrameReader) -> list[dict[str, Any]]:
        """Of the clip with this row of `clips.csv`. A fixation is [x, y, start_ms, duration_ms]."""
        if not self._table:
            return []
        name, faults = row["clip"], Faults()
        info = MediaInfo(*reader.size, len(reader), reader.duration_s)
        clip = Clip(name, Path(), "", projection=keyword(row["projection"]) or "flat", info=info)
        own = FIXATIONS.by_clip(Table(self._table.path, self._table.rows, faults), [clip])
        faults.raise_any()
        if name not in own:
            return []

        clip = replace(clip, tables={"fixations": own[name]})
        columns = ["x", "y", "start_ms", "duration_ms"]
        return [
            {
                "name": f"{participant}, trial {trial}" if trial else participant,
                "fixations": rows[columns].fillna(0).round(1).to_numpy().tolist(),
            }
            for (participant, trial), rows in fixations_of(clip).groupby(TRIAL)
        ]
