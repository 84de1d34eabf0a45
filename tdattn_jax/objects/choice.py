"""From an attention map to one box."""

from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float

from tdattn_jax.geometry import boxes
from tdattn_jax.geometry.boxes import AnyArray

MATCH_IOU = 0.5
"""Two boxes that overlap this much are the same object."""
DEFAULT_NOTHING = 0.1
"""The peak below which nothing is attended, where there is no validation split to say."""


class Choice(NamedTuple):
    """The best answer, given that something is attended. In the unit square."""

    candidate: int | None
    """None where the box is drawn around the map's peak."""
    box: Float[np.ndarray, "4"]
    peak: Float[np.ndarray, "2"]
    strength: float
    """The map's highest value. Below the run's threshold, the answer is nothing."""


def _mass_and_area(attention: AnyArray, candidates: AnyArray) -> tuple[AnyArray, AnyArray]:
    rows, columns = boxes.coverage(candidates, *attention.shape[-2:])
    return ((rows @ attention) * columns).sum(-1), rows.sum(-1) * columns.sum(-1)


def mean_scores(
    attention: Float[AnyArray, "*frames h w"], candidates: Float[AnyArray, "*frames n 4"]
) -> Float[AnyArray, "*frames n"]:
    """The mean of the map inside each box (Eq. 13)."""
    mass, area = _mass_and_area(attention, candidates)
    return mass / area.clip(1e-6)


def overlap_scores(
    attention: Float[AnyArray, "*frames h w"], candidates: Float[AnyArray, "*frames n 4"]
) -> Float[AnyArray, "*frames n"]:
    """The soft IoU of map and box. Unlike the mean, it can prefer a tray to the cup on it."""
    mass, area = _mass_and_area(attention, candidates)
    return mass / (attention.sum((-2, -1))[..., None] + area - mass).clip(1e-6)


def choose(
    attention: Float[np.ndarray, "h w"], candidates: Float[np.ndarray, "n 4"], rule: str
) -> Choice:
    height, width = attention.shape
    row, column = np.unravel_index(attention.argmax(), attention.shape)
    peak, strength = boxes.peak_of(attention), float(attention[row, column])
    rows, columns = boxes.coverage(candidates, height, width)
    on_a_candidate = (rows[:, row] * columns[:, column]).any()
    if len(candidates) and (rule == "mean" or on_a_candidate):
        scores = (mean_scores if rule == "mean" else overlap_scores)(attention, candidates)
        best = int(scores.argmax())
        return Choice(best, candidates[best], peak, strength)
    _, regions, extents, _ = cv2.connectedComponentsWithStats(
        np.uint8(attention >= strength / 2), connectivity=4
    )
    left, top, across, down, _ = extents[regions[row, column]]
    corners = np.array([left, top, left + across, top + down])
    return Choice(None, corners / [width, height, width, height], peak, strength)
