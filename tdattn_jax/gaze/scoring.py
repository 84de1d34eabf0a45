"""Scores of each predicted map, beside the mean map and the people's own agreement."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np
import pandas as pd

from tdattn_jax.configs.gaze import GazeData
from tdattn_jax.core.statistics import spread
from tdattn_jax.core.types import Arrays
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.gaze_tables import ALL, CORRECT, INCORRECT
from tdattn_jax.gaze import measures
from tdattn_jax.gaze.blur import Shape, histogram
from tdattn_jax.gaze.mean_map import SAMPLE_CLIPS
from tdattn_jax.gaze.observed import Targets, observed
from tdattn_jax.gaze.problem import GazeProblem, require_projection
from tdattn_jax.geometry.sphere import cell_areas
from tdattn_jax.media.copies import content_id
from tdattn_jax.problem import Thresholds

_FLAT_WIDTH, _SPHERE_SHAPE = 200, (128, 256)
Maps = Mapping[str, np.ndarray]


def comparison_shape(clip: Clip) -> Shape:
    if clip.spherical:
        return _SPHERE_SHAPE
    return int(
        np.clip(round(_FLAT_WIDTH * clip.info.height / clip.info.width), 8, 1000)
    ), _FLAT_WIDTH


def rescale(values: np.ndarray, shape: Shape, wrap: bool) -> np.ndarray:
    """Bilinearly, and across the seam of a 360° map."""
    if not wrap:
        return cv2.resize(values, shape[::-1])
    return cv2.resize(np.tile(values, 3), (3 * shape[1], shape[0]))[:, shape[1] : 2 * shape[1]]


class GazeScorer:
    def __init__(
        self, config: GazeData, mean: np.ndarray, clips: Sequence[Clip], baselines: bool
    ) -> None:
        """`clips` give the shuffled AUC its negatives. Validation needs no `baselines`."""
        self._baselines = baselines
        self._config, self._mean, self._clips = config, mean, spread(clips, SAMPLE_CLIPS)
        self._context = functools.lru_cache(64)(self._context_of)

    @classmethod
    def of(
        cls, problem: GazeProblem, folder: DataFolder, clips: list[Clip], baselines: bool
    ) -> "GazeScorer":
        require_projection(clips, problem.projection, "the run")
        mean = np.array(problem.facts["mean_map"], np.float32)
        alike = [clip for clip in folder.clips if clip.projection == problem.projection]
        return cls(problem.config.data, mean, alike, baselines)

    def measure(self, clip: Clip, example: Arrays, outputs: Arrays) -> dict[str, float | str]:
        shape, spherical = comparison_shape(clip), clip.spherical
        gaze, mean, elsewhere = self._context(clip)
        area, moment = cell_areas(*shape, spherical), (example["frame"], example["time_s"], shape)

        def compare(maps: Maps, targets: Targets, prefix: str = "") -> dict[str, Any]:
            scores: dict[str, float] = {}
            for name in (name for name in maps if name in targets):
                guess, (density, fixations, _) = maps[name], targets[name]
                found = {
                    "cc": measures.cc(guess, density, area),
                    "kld": measures.kld(guess, density, area),
                    "sim": measures.sim(guess, density, area),
                }
                if fixations.any():
                    found |= {
                        "nss": measures.nss(guess, fixations, area),
                        "sauc": measures.shuffled_auc(guess, fixations, elsewhere),
                        "auc_judd": measures.auc_judd(guess, fixations, area),
                        "information_gain": measures.information_gain(guess, mean, fixations, area),
                    }
                scores |= {f"{prefix}{name}/{key}": float(value) for key, value in found.items()}
            return scores

        def contrast(maps: Maps) -> np.ndarray | None:
            both = CORRECT in maps and INCORRECT in maps
            return measures.difference(maps[CORRECT], maps[INCORRECT], area) if both else None

        names = [name for name in (ALL, CORRECT, INCORRECT) if name in outputs]
        predicted = {name: rescale(outputs[name], shape, spherical) for name in names}
        targets = gaze.at(*moment)
        half, rest = gaze.halves(*moment) if self._baselines else ({}, {})
        # A few people's map is zero in most places, where a logarithm would only measure the floor.
        human = {n: t.density + 0.01 * t.density.mean() for n, t in half.items() if n in names}
        scores = compare(predicted, targets)
        if self._baselines:
            scores |= compare(dict.fromkeys(names, mean), targets, "mean_map:")
            scores |= compare(human, rest, "human:")
        contrasts = {
            "": (contrast(predicted), targets),
            "mean_map:": (mean, targets),
            "predicted_all:": (predicted[ALL], targets),
            "human:": (contrast(human), rest),
        }
        for prefix, (guess, truth) in contrasts.items() if CORRECT in names else ():
            wanted = contrast({name: target.density for name, target in truth.items()})
            if guess is not None and wanted is not None:
                scores[f"{prefix}difference_cc"] = float(measures.cc(guess, wanted, area))
        return scores

    def calibrate(self, measures: pd.DataFrame) -> Thresholds:
        return {}

    def scores(self, measures: pd.DataFrame, thresholds: Thresholds) -> pd.DataFrame:
        return measures

    def notes(self, measures: pd.DataFrame) -> dict[str, Any]:
        both = measures.get("difference_cc")
        return {} if both is None else {"frames_with_both_groups": int(both.count())}

    def _context_of(self, clip: Clip) -> tuple[Any, np.ndarray, np.ndarray]:
        shape = comparison_shape(clip)
        others = [points for media, points in self._looks if media != content_id(clip.media)]
        elsewhere = histogram(np.concatenate([np.zeros((0, 2)), *others]), shape)
        mean = rescale(self._mean, shape, clip.spherical)
        return observed(clip, self._config), mean, elsewhere

    @functools.cached_property
    def _looks(self) -> list[tuple[Any, np.ndarray]]:
        gazes = ((content_id(clip.media), observed(clip, self._config)) for clip in self._clips)
        return [(media, gaze.sample_points()) for media, gaze in gazes if gaze]
