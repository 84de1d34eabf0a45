"""Whether maps follow the task: how each differs from the mean over its stimulus's tasks."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from tdattn_jax.data.clip import Clip
from tdattn_jax.gaze import measures
from tdattn_jax.media.copies import content_keys

Stack = Float[np.ndarray, "clips h w"]

_ROUNDING = 1e-4
"""A departure below this share of a map's peak is rounding error, and counts as none."""


def stimuli_with_several_tasks(clips: Sequence[Clip]) -> dict[str, str]:
    """By the clip's name, a key of its media, for the media that are shown with several texts."""
    keys, texts = content_keys(clip.media for clip in clips), defaultdict(set)
    for clip in clips:
        texts[keys[clip.media]].add(clip.text)
    return {clip.name: keys[clip.media] for clip in clips if len(texts[keys[clip.media]]) > 1}


def task_difference_cc(
    predicted: Stack, observed: Stack, tasks: Sequence[str], area: measures.Map
) -> Float[np.ndarray, "clips"]:
    """For the clips of one stimulus. Maps that ignore the task score 0; a single task has NaN."""
    if len(set(tasks)) < 2:
        return np.full(len(tasks), np.nan)
    guess, truth = (_departures(maps, np.array(tasks), area) for maps in (predicted, observed))
    return measures.cc(guess, truth, area)


def _departures(maps: Stack, tasks: np.ndarray, area: measures.Map) -> Stack:
    """Each map sums to 1 first, and each task weighs the same however many clips it has."""
    densities = measures.mass(maps.astype(float), area) / area
    mean = np.mean([densities[tasks == task].mean(0) for task in np.unique(tasks)], 0)
    departures = densities - mean
    real = abs(departures).max((1, 2), keepdims=True) > _ROUNDING * mean.max()
    return departures * real
