"""The things in a frame that a person may attend to."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from jaxtyping import Float

from tdattn_jax.geometry.boxes import Box


@dataclass(frozen=True, eq=False)
class Candidate:
    box: Box
    """(x1, y1, x2, y2), in the frame's pixels."""
    label: str
    score: float = 1.0
    """From 0 to 1: how sure the detector is that this is an object."""
    id: str = ""
    """The same in every frame that shows this object. Empty until it is tracked."""
    embedding: Float[np.ndarray, "d"] | None = field(default=None, repr=False)
    """The detector's, of length 1. A box that the user gave has none."""


Candidates = tuple[Candidate, ...]
MAX_CANDIDATES = 100


def boxes_of(candidates: Iterable[Candidate]) -> Float[np.ndarray, "n 4"]:
    return np.array([candidate.box for candidate in candidates], float).reshape(-1, 4)
