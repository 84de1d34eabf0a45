"""The measures of an attended box and of its map, on arrays."""

import numpy as np
from jaxtyping import Float

from tdattn_jax.core.statistics import roc_area
from tdattn_jax.geometry import boxes, skeleton
from tdattn_jax.objects.choice import MATCH_IOU

Boxes = Float[np.ndarray, "n 4"]


def box_accuracy(chosen: Boxes, attended: Boxes) -> Float[np.ndarray, "n"]:
    return (boxes.iou(chosen, attended) >= MATCH_IOU).any(1).astype(float)


def ray_accuracy(chosen: Boxes, attended: Boxes, pose: np.ndarray) -> Float[np.ndarray, "n"]:
    """Whether the ray from the head through a box meets an attended one. NaN without a head."""
    if (head := skeleton.head(pose)) is None:
        return np.full(len(chosen), np.nan)
    return np.array([boxes.ray_meets(head, c, attended).any() for c in boxes.centre(chosen)], float)


def peak_distance(peaks: Float[np.ndarray, "n 2"], attended: Boxes) -> Float[np.ndarray, "n"]:
    if not len(attended):
        return np.full(len(peaks), np.nan)
    return np.linalg.norm(peaks[:, None] - boxes.centre(attended), axis=-1).min(1)


def map_auc(attention: Float[np.ndarray, "h w"], attended: Boxes) -> float:
    inside = _inside(attended, attention.shape)
    return roc_area(attention[inside], attention[~inside])


def _inside(attended: Boxes, shape: tuple[int, ...]) -> np.ndarray:
    """Cells that are mostly attended; for a tiny box, those that hold the most of it."""
    target = boxes.filled(attended, *shape)
    return target > target.max() / 2


def box_auc(chosen: Boxes, attended: Boxes, shape: tuple[int, ...]) -> Float[np.ndarray, "n"]:
    """`map_auc` of a map that is 1 in one box."""
    inside = _inside(attended, shape)
    if inside.all() or not inside.any():
        return np.full(len(chosen), np.nan)
    rows, columns = boxes.coverage(chosen, *shape)
    contrast = inside / inside.sum() - ~inside / (~inside).sum()
    return 0.5 + ((rows @ contrast) * columns).sum(1) / 2
