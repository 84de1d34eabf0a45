"""Moving a frame, its flow, its joints, its boxes and its maps together."""

import cv2
import numpy as np

from tdattn_jax.configs.schema import AugmentConfig
from tdattn_jax.core.types import Kind
from tdattn_jax.geometry.skeleton import JOINTS

MOVED = {Kind.PICTURE, Kind.FLOW, Kind.MAP, Kind.POINTS, Kind.BOXES}
_BILINEAR_BACKWARDS = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
_MOST_CHANNELS = 128
"""That an OpenCV array can have."""
_OTHER_SIDE = {"left": "right", "right": "left"}
_MIRRORED_JOINTS = [
    JOINTS.index(_OTHER_SIDE.get(side, side) + separator + part)
    for side, separator, part in (joint.partition("_") for joint in JOINTS)
]


def draw_view(config: AugmentConfig, turns: int, rng: np.random.Generator) -> np.ndarray:
    """The part of the frame to show (left, top, width, height), its turn, contrast and brightness.

    A negative width mirrors. A 360° frame can turn by one of `turns` equal steps; a flat one has 0.
    """
    size = 1 + (0 if turns else config.zoom) * rng.uniform(-1, 1, 2)
    corner = (1 - size) * rng.random(2)
    if config.mirror and rng.random() < 0.5:
        corner[0], size[0] = corner[0] + size[0], -size[0]
    turn = rng.integers(turns) / turns if turns else 0
    contrast, brightness = config.light * rng.uniform(-1, 1, 2)
    return np.array([*corner, *size, turn, 1 + contrast, 128 * (brightness - contrast)], np.float32)


def augment(x: np.ndarray, kind: Kind, view: np.ndarray, wraps: bool) -> np.ndarray:
    """One field of a window's frames. OpenCV resamples four times as fast as TensorFlow."""
    corner, size, (turn, contrast, brightness) = view[:2], view[2:4], view[4:]

    def resampled(frames: np.ndarray) -> np.ndarray:
        if wraps:
            return np.roll(frames[:, :, :: int(size[0])], round(turn * frames.shape[2]), axis=2)
        if (size == 1).all():
            return frames
        if frames.shape[-1] > _MOST_CHANNELS:
            return np.concatenate([resampled(half) for half in np.array_split(frames, 2, -1)], -1)
        frames = frames if kind is Kind.PICTURE else frames.astype(np.float32)
        cells, shown = frames.shape[2:0:-1], np.empty_like(frames)
        warp = np.c_[np.diag(size), corner * cells + size / 2 - 0.5]
        for frame, result in zip(frames, shown, strict=True):
            cv2.warpAffine(frame, warp, cells, result, _BILINEAR_BACKWARDS)
        return shown

    if kind is Kind.PICTURE:
        if (contrast, brightness) == (1, 0):
            return resampled(x)
        levels = np.rint(np.arange(256) * contrast + brightness).clip(0, 255).astype(np.uint8)
        return cv2.LUT(resampled(x).reshape(len(x), -1), levels).reshape(x.shape)
    if kind is Kind.FLOW:
        flow = resampled(x) / np.tile(size, (x.shape[2], 1))
        return np.rint(flow).clip(-127, 127).astype(x.dtype)
    if kind is Kind.MAP:
        return resampled(x).astype(x.dtype, copy=False)
    first = (x[..., :2] - corner) / size
    if kind is Kind.POINTS:
        points = np.concatenate([first, x[..., 2:]], -1)
        is_mirrored_pose = size[0] < 0 and x.shape[-2] == len(JOINTS)
        return points[..., _MIRRORED_JOINTS, :] if is_mirrored_pose else points
    second = (x[..., 2:] - corner) / size
    return np.concatenate([np.minimum(first, second), np.maximum(first, second)], -1)
