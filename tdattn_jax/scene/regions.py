"""All that the detector sees in a frame, before any word is chosen for it."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float


class Regions(NamedTuple):
    """One for each of the detector's patches. Most of them hold nothing."""

    boxes: Float[np.ndarray, "n 4"]
    """Corners, in the frame's unit square. On a 360° frame they may lie beyond the seam."""
    embeddings: Float[np.ndarray, "n d"]
    shift: Float[np.ndarray, "n 1"]
    scale: Float[np.ndarray, "n 1"]

    def logits(self, queries: Float[np.ndarray, "q d"]) -> Float[np.ndarray, "n q"]:
        """How well each region matches each query. A real match starts at about -4.5."""
        return (self.embeddings @ queries.T + self.shift) * self.scale
