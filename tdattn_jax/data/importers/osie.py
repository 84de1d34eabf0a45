"""OSIE (Xu et al., Journal of Vision 2014): free viewing of photos, with no task."""

from pathlib import Path

import numpy as np

from tdattn_jax.data.importers.draft import Draft
from tdattn_jax.data.importers.sources import only_match
from tdattn_jax.system.logs import logger


def convert(source: Path, draft: Draft) -> None:
    from scipy.io import loadmat

    recorded = only_match(source, "fixations.mat")
    try:
        entries = loadmat(recorded, simplify_cells=True)["fixations"]
    except Exception as error:  # SciPy's reader fails in many ways.
        raise ValueError(f"{recorded.name}: {error}") from None
    for entry in np.atleast_1d(entries):
        photo = (draft.options.media or recorded.parent.parent / "stimuli") / entry["img"]
        if not photo.exists():
            draft.counts["entries have no photo and were left out"] += 1
            continue
        draft.clip(photo.stem, photo)
        for viewer, scanpath in enumerate(np.atleast_1d(entry["subjects"]), 1):
            xs, ys, ms = (
                np.atleast_1d(scanpath[f"fix_{n}"]).astype(float) for n in ("x", "y", "duration")
            )
            for x, y, start, duration in zip(xs, ys, ms.cumsum() - ms, ms, strict=True):
                fixation = {"x": x, "y": y, "start_ms": start, "duration_ms": duration}
                draft.row("fixations", photo.stem, {"participant": f"p{viewer:02d}", **fixation})
    logger.info("OSIE has no onsets: start_ms adds up the durations, without the saccades.")
