"""Moving a frame, its flow, its joints, its boxes and its maps together."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tdattn_jax.configs.schema import AugmentConfig
from tdattn_jax.core.types import Arrays, Field, Kind
from tdattn_jax.input_pipeline.quiet import tf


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


def augment(example: Arrays, view: Any, fields: Mapping[str, Field], wraps: bool) -> Arrays:
    corner, size, turn, contrast, brightness = view[:2], view[2:4], view[4], view[5], view[6]

    def resampled(x: Any) -> Any:
        # crop_and_resize counts from the first cell's centre to the last one's.
        cells = np.array(x.shape[1::-1], np.float32)
        first = (corner * cells + size / 2 - 0.5) / (cells - 1)
        box = tf.concat([first[::-1], (first + size)[::-1]], 0)
        x = tf.image.crop_and_resize(x[None], box[None] * (1 - 2e-6) + 1e-6, [0], x.shape[:2])[0]
        return tf.roll(x, tf.cast(tf.round(turn * cells[0]), tf.int32), 1) if wraps else x

    def moved(x: Any, kind: Kind) -> Any:
        if kind is Kind.PICTURE:
            return tf.saturate_cast(resampled(x) * contrast + (brightness + 0.5), tf.uint8)
        if kind is Kind.FLOW:
            return tf.saturate_cast(tf.round(resampled(x) / size), x.dtype)
        if kind is Kind.MAP:
            return tf.cast(resampled(x), x.dtype)
        if kind is Kind.POINTS:
            return tf.concat([(x[:, :2] - corner) / size, x[:, 2:]], 1)
        if kind is Kind.BOXES:
            one, other = (x[:, :2] - corner) / size, (x[:, 2:] - corner) / size
            return tf.concat([tf.minimum(one, other), tf.maximum(one, other)], 1)
        return x

    return {name: moved(example[name], field.kind) for name, field in fields.items()}
