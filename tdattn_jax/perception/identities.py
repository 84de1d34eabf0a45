"""Keeping an object's identity from frame to frame."""

import itertools
from dataclasses import replace

import numpy as np
from jaxtyping import Float

from tdattn_jax.data.annotations import Candidates
from tdattn_jax.geometry import boxes
from tdattn_jax.geometry.matching import match


class Identities:
    """Names each nameless box after the nearby one with its label in the last frame, or anew."""

    def __init__(self) -> None:
        self._last, self._numbers = Candidates(), itertools.count(1)

    def __call__(self, candidates: Candidates, last: Candidates | None = None) -> Candidates:
        """`last` is where the earlier boxes are by now, if something has followed them."""
        if not all(candidates.identities):
            last = last or self._last
            nameless = np.array(candidates.identities) == ""
            free = ~np.isin(np.array(last.identities, str), candidates.identities)
            alike = np.array(candidates.labels, str)[:, None] == np.array(last.labels, str)
            near, far = (
                boxes.iou(_grown(candidates.boxes, n), _grown(last.boxes, n)) for n in (2, 6)
            )
            pairs = match(
                (near + far / 4) * (alike | (near > 0.5)) * nameless[:, None] * free, 0.02
            )
            identities = tuple(
                given or (last.identities[pairs[n]] if n in pairs else f"#{next(self._numbers)}")
                for n, given in enumerate(candidates.identities)
            )
            candidates = replace(candidates, identities=identities)
        if candidates.labels:
            self._last = candidates
        return candidates


def _grown(corners: Float[np.ndarray, "n 4"], times: int) -> Float[np.ndarray, "n 4"]:
    """A small, quick object leaves its own box within a frame."""
    return times * corners - (times - 1) * np.tile(boxes.centre(corners), 2)
