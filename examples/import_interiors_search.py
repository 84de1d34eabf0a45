"""Visual search in interiors (Bujia et al., 2022) as a data folder. Finding the target is right.

python examples/import_interiors_search.py interiors_search data/search
"""

import sys
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from tdattn_jax.data.importers.draft import Draft, Options
from tdattn_jax.data.importers.formats import import_data


def convert(source: Path, draft: Draft) -> None:
    for file in sorted(source.glob("sinfo_img/*.mat")):
        trials = loadmat(file, simplify_cells=True)["info_per_img"]
        image = source / "images" / trials[0]["image_name"]
        draft.clip(image.stem, image)
        for trial in trials:
            xs, ys, starts, durations = (
                np.atleast_1d(trial[n]).astype(float) for n in ("x", "y", "t", "dur")
            )
            who = {"participant": trial["subj"], "correct": int(trial["target_found"])}
            for x, y, start, duration in zip(xs, ys, starts, durations, strict=True):
                times = {"start_ms": start - starts[0], "duration_ms": duration}
                draft.row("fixations", image.stem, {**who, "x": x, "y": y, **times})


print(import_data(convert, Path(sys.argv[1]), Path(sys.argv[2]), Options()), "clips")
