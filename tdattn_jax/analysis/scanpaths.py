"""Pairs of scanpaths in batches, and their edit distance on real sequences (Chen et al., 2005)."""

from collections.abc import Iterator, Sequence

import numpy as np
from jaxtyping import Float, Int

from tdattn_jax.core.statistics import spread
from tdattn_jax.gaze.blur import Blur, Points, SphereBlur
from tdattn_jax.geometry import sphere

LONGEST = 400
"""A scanpath with more fixations, as a long video gives, is thinned evenly."""
_BATCH_CELLS = 2_000_000
_BATCH_LENGTHS = 1.25
"""The longest path of a batch, over the shortest of its pairs' longer ones. The rest is padding."""

Pairs = Int[np.ndarray, "pairs 2"]
Lengths = Int[np.ndarray, "pairs"]
Batch = tuple[Float[np.ndarray, "columns length pairs"], Lengths]
"""Paths that are padded with zeros, and their own lengths."""


def batches(paths: Sequence[np.ndarray], pairs: Pairs) -> Iterator[tuple[np.ndarray, Batch, Batch]]:
    """The numbers of some pairs of similar lengths, their shorter paths, and their longer ones."""
    lengths = np.array([len(path) for path in paths])
    padded = np.zeros((paths[0].shape[1], lengths.max(), len(paths)), paths[0].dtype)
    for number, path in enumerate(paths):
        padded[:, : len(path), number] = path.T

    def batch(chosen: np.ndarray) -> Batch:
        return padded[:, : lengths[chosen].max()].take(chosen, 2), lengths[chosen]

    shorter, longer = np.take_along_axis(pairs, lengths[pairs].argsort(1, kind="stable"), 1).T
    classes = (np.log(lengths[longer]) / np.log(_BATCH_LENGTHS)).astype(int)
    for each in np.unique(classes):
        alike = np.flatnonzero(classes == each)
        alike = alike[lengths[shorter[alike]].argsort(kind="stable")]
        cells = lengths[longer[alike]] @ lengths[shorter[alike]]
        for numbers in np.array_split(alike, -(-cells // _BATCH_CELLS)):
            yield numbers, batch(shorter[numbers]), batch(longer[numbers])


def edit_distances(paths: Sequence[Points], pairs: Pairs, blur: Blur) -> Float[np.ndarray, "pairs"]:
    """Edits for each point of the longer path, from 0 to 1. Points within one sigma match."""
    if isinstance(blur, SphereBlur):
        places, reach = list(map(sphere.directions, paths)), 2 * np.sin(blur.sigma / 2)
    else:
        places, reach = [path * [1, blur.aspect] for path in paths], blur.sigma
    thinned = [spread(path, LONGEST).astype(np.float32) for path in places]

    distances = np.zeros(len(pairs))
    for numbers, (first, rows), (second, columns) in batches(thinned, pairs):
        # A row holds its edits less the column's number, so that an insertion adds nothing.
        row = np.zeros((second.shape[1] + 1, len(numbers)), np.int16)
        for done in range(1, first.shape[1] + 1):
            matches = ((second - first[:, done - 1, None]) ** 2).sum(0) <= np.float32(reach**2)
            row[1:] = np.minimum(row[:-1] - matches, row[1:] + 1)
            row[0] = done
            np.minimum.accumulate(row, out=row)
            ended = np.flatnonzero(rows == done)
            distances[numbers[ended]] = row[columns[ended], ended] / columns[ended] + 1
    return distances
