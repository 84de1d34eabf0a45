"""OSIE (Xu et al., Journal of Vision 2014): free viewing of photos, with no task."""

from pathlib import Path

import numpy as np
from scipy.io import loadmat

from tdattn_jax.core.terminal import log
from tdattn_jax.data.importers.sources import only_match
from tdattn_jax.data.tables import write_table


def convert(source: Path, data: Path) -> None:
    recorded = only_match(source, "fixations.mat")
    entries = np.atleast_1d(loadmat(recorded, simplify_cells=True)["fixations"])
    photos = {path.name: path for path in (recorded.parent.parent / "stimuli").glob("*")}
    present = [entry for entry in entries if entry["img"] in photos]
    write_table(
        data / "clips.csv",
        (
            {"clip": Path(entry["img"]).stem, "media": photos[entry["img"]].resolve(), "text": ""}
            for entry in present
        ),
    )

    def rows(entry: dict, viewer: int, scanpath: dict) -> list[dict]:
        x, y, ms = (
            np.atleast_1d(scanpath[f"fix_{n}"]).astype(float) for n in ("x", "y", "duration")
        )
        trial = {"clip": Path(entry["img"]).stem, "participant": f"p{viewer:02d}"}
        # MATLAB's first pixel has its centre at 1, and ours at 0.5.
        columns = {"x": x - 0.5, "y": y - 0.5, "start_ms": ms.cumsum() - ms, "duration_ms": ms}
        return [
            trial | {name: column[n] for name, column in columns.items()} for n in range(len(x))
        ]

    write_table(
        data / "fixations.csv",
        (
            row
            for entry in present
            for viewer, scanpath in enumerate(np.atleast_1d(entry["subjects"]), 1)
            for row in rows(entry, viewer, scanpath)
        ),
    )
    log(
        f"{len(entries) - len(present)} entries without a photo were left out. OSIE has no onsets: "
        "start_ms adds up the durations, without the saccades."
    )
