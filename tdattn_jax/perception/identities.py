"""Keeping an object's identity from frame to frame."""

import itertools
from dataclasses import replace

import numpy as np
from jaxtyping import Float
from scipy.optimize import linear_sum_assignment

from tdattn_jax.core import boxes
from tdattn_jax.data.annotations import Candidates


def match(affinity: Float[np.ndarray, "n m"], least: float) -> dict[int, int]:
    """The best one-to-one pairing of rows with columns, without the pairs below `least`."""
    pairs = zip(*linear_sum_assignment(affinity * (affinity >= least), maximize=True), strict=True)
    return {int(row): int(column) for row, column in pairs if affinity[row, column] >= least}


class Identities:
    """Names each nameless box after the nearby one with its label in the last frame, or anew."""

    def __init__(self) -> None:
        self._last, self._numbers = Candidates(), itertools.count(1)

    def __call__(self, candidates: Candidates) -> Candidates:
        if not all(candidates.identities):
            last = self._last
            nameless = np.array(candidates.identities) == ""
            free = ~np.isin(np.array(last.identities, str), candidates.identities)
            alike = np.array(candidates.labels, str)[:, None] == np.array(last.labels, str)
            near = boxes.iou(_doubled(candidates.boxes), _doubled(last.boxes))
            pairs = match(near * alike * nameless[:, None] * free, 0.02)
            identities = tuple(
                given or (last.identities[pairs[n]] if n in pairs else f"#{next(self._numbers)}")
                for n, given in enumerate(candidates.identities)
            )
            candidates = replace(candidates, identities=identities)
        if candidates.labels:
            self._last = candidates
        return candidates


def _doubled(corners: Float[np.ndarray, "n 4"]) -> Float[np.ndarray, "n 4"]:
    """A small, quick object leaves its own box within a frame."""
    return 2 * corners - np.tile(boxes.centre(corners), 2)
