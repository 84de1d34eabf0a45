"""Visual search in interiors (Bujia et al., 2022) as a data folder. Finding the target is right.

python examples/import_interiors_search.py interiors_search data/search
"""

import logging
import sys
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from tdattn_jax.data.importers.draft import Draft, Options
from tdattn_jax.data.importers.formats import import_data

# The source shifts the trials whose target was not found by the picture's margin on the screen,
# with its sides swapped, and then clips them to the picture.
NOT_FOUND_SHIFT = np.array([96, 128])
USED = ("image_name", "subj", "target_found", "x", "y", "t", "dur")


def convert(source: Path, draft: Draft) -> None:
    for file in sorted(source.glob("sinfo_img/*.mat")):
        trials = loadmat(file, simplify_cells=True)["info_per_img"]
        image = source / "images" / trials[0]["image_name"]
        info = draft.clip(image.stem, image)
        for trial in trials:
            draft.account.columns(trial, USED)
            xs, ys, starts, durations = (
                np.atleast_1d(trial[n]).astype(float) for n in ("x", "y", "t", "dur")
            )
            who = {"participant": trial["subj"], "correct": int(trial["target_found"])}
            for x, y, start, duration in zip(xs, ys, starts, durations, strict=True):
                if not trial["target_found"]:
                    if x >= info.width or y >= info.height:
                        draft.account.drop("fixations were clipped in the source and were dropped")
                        continue
                    x, y = (x, y) - NOT_FOUND_SHIFT
                times = {"start_ms": start - starts[0], "duration_ms": duration}
                draft.row("fixations", image.stem, {**who, "x": x, "y": y, **times})


logging.basicConfig(level=logging.INFO, format="%(message)s")  # Shows the import's account.
print(import_data(convert, Path(sys.argv[1]), Path(sys.argv[2]), Options()), "clips")
