"""Pairing the things of one frame with those of another."""

import numpy as np
from jaxtyping import Float


def match(affinity: Float[np.ndarray, "n m"], least: float) -> dict[int, int]:
    """The best one-to-one pairing of rows with columns, without the pairs below `least`."""
    if not affinity.size:
        return {}
    good = np.argwhere(affinity >= least)
    if all(len(set(side)) == len(good) for side in good.T):  # No two pairs compete.
        return {int(row): int(column) for row, column in good}
    from scipy.optimize import linear_sum_assignment  # Slow to import, and a picture needs none.

    pairs = zip(*linear_sum_assignment(affinity * (affinity >= least), maximize=True), strict=True)
    return {int(row): int(column) for row, column in pairs if affinity[row, column] >= least}
