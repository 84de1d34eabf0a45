"""Where people look on average, whatever they are shown: the baseline of every gaze score."""

from collections.abc import Sequence

import numpy as np

from tdattn_jax.configs.gaze import GazeData
from tdattn_jax.core.statistics import spread
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.gaze_tables import ALL
from tdattn_jax.gaze.observed import observed

SAMPLE_CLIPS = 200


def mean_map(clips: Sequence[Clip], config: GazeData) -> np.ndarray:
    """Of everyone's gaze, over a sample of the clips."""
    gazes = filter(None, (observed(clip, config) for clip in spread(clips, SAMPLE_CLIPS)))
    maps = [t[ALL].density for gaze in gazes if (t := gaze.overall((32, 64)))]
    total = sum((density / density.sum() for density in maps), np.full((32, 64), 1e-12))
    return (total / total.max()).clip(1e-3)
