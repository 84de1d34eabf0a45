"""The edit distance on real sequences (Chen et al., 2005) between viewers' scanpaths."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from tdattn_jax.core.statistics import spread
from tdattn_jax.gaze.blur import Blur, Points

LONGEST = 400
"""A scanpath with more fixations, as a long video gives, is thinned evenly."""


def edit_distances(paths: Sequence[Points], blur: Blur) -> Float[np.ndarray, "n n"]:
    """Edits for each point of the longer path, from 0 to 1. Points within one sigma match."""
    paths = [spread(path, LONGEST) for path in paths]
    lengths = np.array([len(path) for path in paths])
    padded = np.stack([np.pad(path, ((0, lengths.max() - len(path)), (0, 0))) for path in paths])
    columns, edits = np.arange(lengths.max() + 1), np.zeros((len(paths), len(paths)))
    for first, path in enumerate(paths[:-1]):
        later = padded[first + 1 :]
        row = np.broadcast_to(columns, (len(later), len(columns)))
        for done, differs in enumerate(~blur.near(path[:, None, None], later), 1):
            best = np.minimum(row[:, :-1] + differs, row[:, 1:] + 1)
            best = np.pad(best, ((0, 0), (1, 0)), constant_values=done)
            # Insertions run along the row, each for a cost of 1.
            row = np.minimum.accumulate(best - columns, axis=1) + columns
        edits[first, first + 1 :] = row[np.arange(len(later)), lengths[first + 1 :]]
    return (edits + edits.T) / np.maximum.outer(lengths, lengths)
