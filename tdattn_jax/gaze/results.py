"""What the model says about a frame."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from jaxtyping import Float

from tdattn_jax.geometry.boxes import Point

COLUMNS = ("frame", "time_s", "map", "peak_x", "peak_y")


@dataclass(frozen=True)
class GazeResult:
    frame: int
    time_s: float
    peaks: dict[str, Point]
    """Each map's highest point, in the frame's pixels."""
    maps: dict[str, Float[np.ndarray, "h w"]] = field(repr=False)
    """`correct`, `incorrect` and `all`: densities that sum to 1, over the whole frame."""
    recall: Float[np.ndarray, "groups frames_back"] = field(repr=False)
    """How much each working memory drew on each of the frames before, the latest first."""
    groups_differ: bool = False
    """Whether the run's validation clips bore out its difference between `correct` and
    `incorrect`. If not, that difference is noise, and `all` is the map to use."""

    @property
    def pictures(self) -> dict[str, np.ndarray]:
        return {name: values / values.max() for name, values in self.maps.items()}

    def rows(self) -> list[dict[str, Any]]:
        """Its rows of `attention.csv`: one for each map."""
        return [
            dict(zip(COLUMNS, (self.frame, self.time_s, name, *peak), strict=True))
            for name, peak in self.peaks.items()
        ]

    def to_dict(self) -> dict[str, Any]:
        """All but the maps and the recall, as values that JSON can hold."""
        moment = {"frame": self.frame, "time_s": self.time_s}
        return moment | {"peaks": dict(self.peaks), "groups_differ": self.groups_differ}
