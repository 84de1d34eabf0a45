"""Scores of each predicted map, beside the mean map and the people's own agreement."""

import base64
import functools
import io
from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np
import pandas as pd

from tdattn_jax.configs.gaze import GazeData
from tdattn_jax.core.types import Arrays
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.gaze_tables import ALL, CORRECT, INCORRECT
from tdattn_jax.gaze import groups, measures
from tdattn_jax.gaze.blur import Shape, histogram
from tdattn_jax.gaze.observed import Target, Targets, observed
from tdattn_jax.gaze.other_stimuli import OtherStimuli
from tdattn_jax.gaze.problem import GazeProblem, require_projection
from tdattn_jax.gaze.task_difference import stimuli_with_several_tasks, task_difference_cc
from tdattn_jax.geometry.sphere import cell_areas
from tdattn_jax.problem import Thresholds

_FLAT_WIDTH, _SPHERE_SHAPE = 200, (128, 256)
_TASK_DIFFERENCE = "task_difference_cc"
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
        self, config: GazeData, folder: DataFolder, clips: Sequence[Clip], baselines: bool
    ) -> None:
        """`clips` are those of the folder that will be scored. Validation needs no `baselines`."""
        self._config, self._baselines = config, baselines
        self._clips, self._others = {clip.name: clip for clip in clips}, OtherStimuli.of(folder)
        self._stimuli = stimuli_with_several_tasks(clips)
        self._context = functools.lru_cache(64)(self._context_of)

    @classmethod
    def of(
        cls, problem: GazeProblem, folder: DataFolder, clips: list[Clip], baselines: bool
    ) -> "GazeScorer":
        require_projection(clips, problem.projection, "the run")
        return cls(problem.config.data, folder, clips, baselines)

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
        human = {name: _as_prediction(target) for name, target in half.items() if name in names}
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
        if clip.name in self._stimuli and ALL in targets:
            scores |= {"_map": _packed(outputs[ALL]), "_time_s": float(example["time_s"])}
        return scores

    def calibrate(self, measures: pd.DataFrame) -> Thresholds:
        return groups.evidence(measures, self._clips)

    def scores(self, measures: pd.DataFrame, thresholds: Thresholds) -> pd.DataFrame:
        """A task difference needs all the clips of a stimulus, so it waits until here."""
        if "_map" not in measures:
            return measures
        rows = measures[["_frame", "_time_s", "_map"]].rename_axis("_clip").reset_index().dropna()
        moments = rows.groupby([rows["_clip"].map(self._stimuli), "_frame"])
        found = pd.concat([self._task_differences(moment) for _, moment in moments])
        found = found.reindex(range(len(measures))).set_axis(measures.index)
        return measures.drop(columns="_map").assign(**dict(found.items()))

    def notes(self, measures: pd.DataFrame) -> dict[str, Any]:
        both = measures.get("difference_cc")
        return {} if both is None else {"frames_with_both_groups": int(both.count())}

    def _task_differences(self, rows: pd.DataFrame) -> pd.DataFrame:
        """For one frame of one stimulus, which has a row for each of its clips."""
        clips = [self._clips[name] for name in rows["_clip"]]
        shape, spherical = comparison_shape(clips[0]), clips[0].spherical
        area, tasks = cell_areas(*shape, spherical), [clip.text for clip in clips]
        gazes = [self._context(clip)[0] for clip in clips]
        moment = (rows["_frame"].iloc[0], rows["_time_s"].iloc[0], shape)

        predicted = np.stack([rescale(_unpacked(text), shape, spherical) for text in rows["_map"]])
        truth = np.stack([gaze.at(*moment)[ALL].density for gaze in gazes])
        found = {_TASK_DIFFERENCE: task_difference_cc(predicted, truth, tasks, area)}
        if self._baselines:
            found[f"mean_map:{_TASK_DIFFERENCE}"] = 0 * found[_TASK_DIFFERENCE]
            halves = [gaze.halves(*moment) for gaze in gazes]
            if all(half and rest for half, rest in halves):
                human = np.stack([_as_prediction(half[ALL]) for half, _ in halves])
                truth = np.stack([rest[ALL].density for _, rest in halves])
                found[f"human:{_TASK_DIFFERENCE}"] = task_difference_cc(human, truth, tasks, area)
        return pd.DataFrame(found, rows.index)

    def _context_of(self, clip: Clip) -> tuple[Any, np.ndarray, np.ndarray]:
        shape, others = comparison_shape(clip), self._others[clip.root, clip.projection]
        mean = rescale(others.mean_map(clip), shape, clip.spherical)
        return observed(clip, self._config), mean, histogram(others.points(clip), shape)


def _as_prediction(half: Target) -> np.ndarray:
    """A few people's map is zero in most places, where a logarithm would only measure the floor."""
    return half.density + 0.01 * half.density.mean()


def _packed(values: np.ndarray) -> str:
    """As text, because hosts exchange their measures as JSON."""
    np.save(file := io.BytesIO(), np.asarray(values, np.float32))
    return base64.b64encode(file.getvalue()).decode()


def _unpacked(text: str) -> np.ndarray:
    return np.load(io.BytesIO(base64.b64decode(text)))
