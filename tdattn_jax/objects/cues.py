"""Pose and flow as pictures. Drawn on the device, after any augmentation."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int8

from tdattn_jax.geometry.skeleton import LIMBS, MIN_SCORE, both, indices
from tdattn_jax.geometry.sphere import centres

LIMB_THICKNESS = 15 / 224
"""As a share of the frame, as in the authors' program."""


def grid(height: int, width: int) -> tuple[Float[np.ndarray, "1 w"], Float[np.ndarray, "h 1"]]:
    """The x and y of each cell's centre in the unit square."""
    return centres(width)[None, :], centres(height)[:, None]


def skeleton_mask(
    pose: Float[Array, "n joints 3"], height: int, width: int
) -> Float[Array, "n h w"]:
    """1 within half a limb's thickness of a limb whose two ends are seen."""
    start, end = pose[:, LIMBS[:, 0]], pose[:, LIMBS[:, 1]]
    x, y, dx, dy = _offsets(start, end, height, width)
    along = ((x * dx + y * dy) / (dx**2 + dy**2 + 1e-12)).clip(0, 1)
    near = (x - along * dx) ** 2 + (y - along * dy) ** 2 <= (LIMB_THICKNESS / 2) ** 2
    return (near * _seen(start, end)).max(1)


def pose_fields(
    pose: Float[Array, "n joints 3"], height: int, width: int
) -> Float[Array, "n h w 4"]:
    """The skeleton, the hands, where the forearms point and where the face is turned.

    The last two reach across the frame, which a small network could not do by itself.
    """
    wrists = pose[:, both("wrist")]
    x, y, _, _ = _offsets(wrists, wrists, height, width)
    hands = jnp.exp(-(x**2 + y**2) / (2 * 0.05**2)) * _seen(wrists, wrists)
    ears = pose[:, both("ear")]
    weights = (ears[..., 2:] >= MIN_SCORE).astype(pose.dtype)
    skull = (ears * weights).sum(1, keepdims=True) / weights.sum(1, keepdims=True).clip(1)
    fields = (
        skeleton_mask(pose, height, width),
        hands.max(1),
        _beam(pose[:, both("elbow")], wrists, 0.15, height, width),
        _beam(skull, pose[:, indices("nose")], 0.4, height, width),
    )
    return jnp.stack(fields, -1)


def posture(pose: Float[Array, "n joints 3"]) -> Float[Array, "n 2*limbs"]:
    """The direction of each limb, which says what a person does wherever they stand."""
    start, end = pose[:, LIMBS[:, 0]], pose[:, LIMBS[:, 1]]
    step = (end - start)[..., :2] * _seen(start, end)[..., 0]
    return (step / (jnp.linalg.norm(step, axis=-1, keepdims=True) + 0.01)).reshape(len(pose), -1)


def flow_fields(flow: Int8[Array, "n h w 2"]) -> Float[Array, "n h w 3"]:
    """Motion relative to the whole frame's, and its size, with large values compressed."""
    motion = flow - flow.mean((1, 2), keepdims=True, dtype=jnp.float32)
    size = jnp.linalg.norm(motion, axis=-1, keepdims=True)
    return jnp.concatenate([motion, size], -1) / (size + 8)


def _beam(start: Array, through: Array, spread: float, height: int, width: int) -> Array:
    """A cone from each `start` through `through`, `spread` radians wide."""
    x, y, dx, dy = _offsets(start, through, height, width)
    cosine = (x * dx + y * dy) / jnp.sqrt((x**2 + y**2) * (dx**2 + dy**2) + 1e-12)
    return (jnp.exp((cosine - 1) / spread**2) * _seen(start, through)).max(1)


def _offsets(start: Array, end: Array, height: int, width: int) -> tuple[Array, ...]:
    """From each start to every cell, and to its end; each broadcasts to [n, k, h, w]."""
    x, y = grid(height, width)
    origin, step = start[..., None, None], (end - start)[..., None, None]
    return x - origin[:, :, 0], y - origin[:, :, 1], step[:, :, 0], step[:, :, 1]


def _seen(start: Array, end: Array) -> Array:
    both_seen = jnp.minimum(start[..., 2], end[..., 2]) >= MIN_SCORE
    return both_seen[..., None, None].astype(jnp.float32)
