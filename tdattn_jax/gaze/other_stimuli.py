"""Where people look in a data folder's other stimuli: what a map must beat to say anything.

It depends on the folder alone, and not on its splits or on the model that is scored.
"""

import functools
import itertools
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

from tdattn_jax.configs.gaze import GazeData
from tdattn_jax.core.statistics import spread
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.combined import CombinedFolder
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.gaze_tables import ALL
from tdattn_jax.gaze.blur import Points
from tdattn_jax.gaze.measures import mass
from tdattn_jax.gaze.observed import Observed, observed
from tdattn_jax.geometry.sphere import cell_areas
from tdattn_jax.media.copies import content_id

_SAMPLE_CLIPS = 200
_SHAPE = (32, 64)
_SIGMAS = (0, 0.03, 0.06, 0.12, 0.24)
"""Of a further blur, as shares of the map's sides."""
_UNIFORM_SHARES = (0.01, 0.03, 0.1, 0.3, 1)


class OtherStimuli:
    def __init__(self, clips: Sequence[Clip]) -> None:
        """`clips` have one projection. Only a sample of them is used."""
        labelled = [clip for clip in clips if {"fixations", "maps"} & {*clip.tables}]
        self._clips, self._spherical = spread(labelled, _SAMPLE_CLIPS), clips[0].spherical
        self._area = cell_areas(*_SHAPE, self._spherical)

    @classmethod
    def of(cls, folder: DataFolder) -> dict[tuple[Path, str], "OtherStimuli"]:
        """By a clip's `root` and `projection`: each of several folders keeps its own."""
        parts = folder.parts.values() if isinstance(folder, CombinedFolder) else [folder]
        alike = defaultdict(list)
        for clip in itertools.chain(*(part.clips for part in parts)):
            alike[clip.root, clip.projection].append(clip)
        return {key: cls(clips) for key, clips in alike.items()}

    def points(self, clip: Clip) -> Points:
        """A sample of the fixations on them, which are the negatives of the shuffled AUC."""
        own = content_id(clip.media)
        return np.concatenate([np.zeros((0, 2)), *(p for key, p in self._points if key != own)])

    def mean_map(self, clip: Clip) -> np.ndarray:
        """The mean of their maps, smoothed. It is uniform where there are no others."""
        own = self._densities.get(content_id(clip.media))
        if not (count := len(self._densities) - (own is not None)):
            return np.ones(_SHAPE, np.float32)
        mean = (self._total if own is None else self._total - own).clip(0) / count
        sigma, uniform = self._smoothing
        return ((1 - uniform) * self._blurred(mean, sigma) + uniform).astype(np.float32)

    @functools.cached_property
    def _gazes(self) -> list[tuple[str, Observed]]:
        gazes = ((clip, observed(clip, GazeData())) for clip in self._clips)
        return [(content_id(clip.media), gaze) for clip, gaze in gazes if gaze]

    @functools.cached_property
    def _points(self) -> list[tuple[str, Points]]:
        return [(stimulus, gaze.sample_points()) for stimulus, gaze in self._gazes]

    @functools.cached_property
    def _densities(self) -> dict[str, np.ndarray]:
        """Of each stimulus, over all its clips. A uniform one would be 1 everywhere."""
        maps = defaultdict(list)
        for stimulus, gaze in self._gazes:
            if targets := gaze.overall(_SHAPE):
                maps[stimulus].append(mass(targets[ALL].density, self._area) / self._area)
        return {stimulus: np.mean(own, 0, float) for stimulus, own in maps.items()}

    @functools.cached_property
    def _total(self) -> np.ndarray:
        return np.sum(list(self._densities.values()), 0)

    @functools.cached_property
    def _smoothing(self) -> tuple[float, float]:
        """The blur and the uniform share with which the others best predict each stimulus.

        The plain mean of a few stimuli is so patchy that any smooth map would gain on it.
        """
        densities = np.stack(list(self._densities.values()))
        others = (self._total - densities).clip(0) / max(1, len(densities) - 1)
        likelihoods = {}
        for sigma in _SIGMAS:
            blurred = self._blurred(others, sigma)
            for uniform in _UNIFORM_SHARES:
                logs = np.log((1 - uniform) * blurred + uniform)
                likelihoods[sigma, uniform] = (densities * self._area * logs).sum()
        return max(likelihoods, key=likelihoods.__getitem__)

    def _blurred(self, densities: np.ndarray, sigma: float) -> np.ndarray:
        edges = ("reflect", "wrap" if self._spherical else "reflect")
        blurred = gaussian_filter(densities, np.multiply(_SHAPE, sigma), mode=edges, axes=(-2, -1))
        return mass(blurred, self._area) / self._area
