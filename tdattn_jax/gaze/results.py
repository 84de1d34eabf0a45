"""What the model says about a frame, and the table that holds it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from jaxtyping import Float

TABLES = {"attention": ("frame", "time_s", "map", "peak_x", "peak_y")}


@dataclass(frozen=True)
class GazeResult:
    frame: int
    time_s: float
    peaks: dict[str, tuple[float, ...]]
    """Each map's highest point, in the frame's pixels."""
    maps: dict[str, Float[np.ndarray, "h w"]] = field(repr=False)
    """`correct`, `incorrect` and `all`: densities that sum to 1, over the whole frame."""
    recall: Float[np.ndarray, "groups frames_back"] = field(repr=False)
    """How much each working memory drew on each of the frames before, the latest first."""

    @property
    def pictures(self) -> dict[str, np.ndarray]:
        return {name: values / values.max() for name, values in self.maps.items()}


def tabulate(results: Iterable[GazeResult]) -> Iterator[tuple[str, dict[str, Any]]]:
    for result in results:
        for name, (x, y) in result.peaks.items():
            row = {"frame": result.frame, "time_s": result.time_s, "map": name}
            yield "attention", row | {"peak_x": x, "peak_y": y}
