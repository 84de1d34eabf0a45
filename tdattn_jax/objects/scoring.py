"""Scores of the attended box and of the map, beside trivial predictors and the heuristic."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float

from tdattn_jax.core.types import Arrays
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.geometry import boxes, skeleton
from tdattn_jax.objects.choice import DEFAULT_NOTHING, Choice, choose
from tdattn_jax.objects.metrics import (
    Boxes,
    box_accuracy,
    box_auc,
    map_auc,
    peak_distance,
    ray_accuracy,
)
from tdattn_jax.objects.problem import ObjectsProblem, require_attenders
from tdattn_jax.objects.ranker_choice import DEFAULT_SOMETHING, GRID, choose_ranked, fit_calibration
from tdattn_jax.objects.results import Attention
from tdattn_jax.perception.sources import candidates_origin
from tdattn_jax.problem import Thresholds

_SILENT = -1.0
"""A strength below every threshold."""
_BOX_MEASURES = ("box_accuracy", "ray_accuracy", "_strength", "_nothing", "_candidates", "_chance")
_NEAR_LOOK = 0.15
"""A look point this near, in the unit square, counts as right: twice one labeller's own error."""
_CENTRAL_BOX = np.array([[0.3, 0.3, 0.7, 0.7]])


@dataclass
class ObjectScorer:
    """An example may hold `rules`, that heuristic's answer, as a baseline or as the only answer."""

    rule: str
    recognises_subtasks: bool
    usual_labels: Mapping[str, int] | None
    """How often each label was attended in training. None where no baselines are wanted."""
    ranks: bool = False

    @classmethod
    def of(
        cls, problem: ObjectsProblem, folder: DataFolder, clips: list[Clip], baselines: bool
    ) -> "ObjectScorer":
        require_attenders(clips)
        usual = problem.facts["attended"] if baselines else None
        return cls(problem.config.model.choice, bool(problem.subtasks), usual, problem.ranks)

    def measure(self, clip: Clip, example: Arrays, outputs: Arrays) -> dict[str, float | str]:
        measures: dict[str, float | str] = {"_origin": candidates_origin(clip)}
        if example.get("looked"):
            guesses = {"": outputs["look"], "centre:": np.full(2, 0.5)}
            for name, point in guesses.items():
                distance = np.linalg.norm(point - example["looks_at"])
                measures[f"{name}look_distance"] = float(distance)
                measures[f"{name}look_accuracy"] = float(distance <= _NEAR_LOOK)
        if not example.get("boxed", True):
            return measures | dict.fromkeys(_BOX_MEASURES, np.nan)
        return self._measure_box(clip, example, outputs) | measures

    def _measure_box(self, clip: Clip, example: Arrays, outputs: Arrays) -> dict[str, float | str]:
        pose, attended = example["pose"], example["attended"][boxes.area(example["attended"]) > 0]
        candidates = example["candidates"][example["candidates"].any(1)]
        chance = np.nan
        if "chances" in outputs:
            attention, choice, chance = choose_ranked(outputs["chances"], candidates)
        elif outputs:
            attention = outputs["attention"]
            choice = choose(attention, candidates, self.rule)
        else:
            attention, choice = _as_choice(example["rules"], example["scene"].frame.scale)

        options = np.concatenate([candidates, choice.box[None]])
        scores = {
            "box_accuracy": box_accuracy(options, attended),
            "ray_accuracy": ray_accuracy(options, attended, pose),
            "map_auc": box_auc(options, attended, attention.shape),
            "peak_distance": peak_distance(boxes.centre(options), attended),
        }
        nothing = float(not len(attended))
        measures: dict[str, float | str] = {
            "box_accuracy": scores["box_accuracy"][-1],
            "ray_accuracy": scores["ray_accuracy"][-1],
            "map_auc": map_auc(attention, attended),
            "peak_distance": peak_distance(choice.peak[None], attended)[0],
            "candidate_recall": np.nan if nothing else scores["box_accuracy"][:-1].max(initial=0),
            "_strength": choice.strength if example["anyone"] else _SILENT,
            "_nothing": nothing,
            "_candidates": len(candidates),
            "_chance": chance,
            "central_box:box_accuracy": box_accuracy(_CENTRAL_BOX, attended)[0],
        }
        if example["subtask"]:
            measures["subtask"] = example["subtask"]
            if self.recognises_subtasks:
                measures["subtask_accuracy"] = float(outputs["class"] == example["class"])

        size = np.array([clip.info.width, clip.info.height])
        for name, liking in (_baselines(candidates, pose, size) | self._informed(example)).items():
            for metric, values in scores.items():
                if liking.size:  # Ties are averaged, so no figure depends on a random draw.
                    measures[f"{name}:{metric}"] = values[:-1][liking == liking.max()].mean()
                elif metric.endswith("accuracy"):  # With nothing to pick, it says nothing.
                    measures[f"{name}:{metric}"] = np.nan if np.isnan(values[-1]) else nothing
        return measures

    def _informed(self, example: Arrays) -> dict[str, Float[np.ndarray, "n"]]:
        """The baselines that need the scene, which records do not keep."""
        if self.usual_labels is None:
            return {}
        candidates = example["scene"].candidates_for(example["person"])
        chosen = example["rules"] and example["rules"].object
        return {
            "most_attended_label": np.array(
                [self.usual_labels.get(c.label, 0) for c in candidates]
            ),
            "rules": np.array([each.id == chosen for each in candidates if chosen]),
        }

    def calibrate(self, measures: pd.DataFrame) -> Thresholds:
        """The most accurate threshold; of equals, the nearest to the default."""
        options = sorted(np.arange(0, 0.9, 0.02).round(2), key=lambda t: abs(t - self._default))
        best = max(options, key=lambda t: _accuracy(measures, "box_accuracy", t).sum())
        if not self.ranks:
            return {"nothing": float(best)}

        answered = measures[measures["_strength"] >= best]
        weights = 1 / np.sqrt(answered.groupby(level=0)["_chance"].transform("size"))
        columns = (answered["_chance"], answered["box_accuracy"], weights)
        return {
            "nothing": float(best),
            **fit_calibration(*(each.to_numpy(float) for each in columns)),
        }

    @property
    def _default(self) -> float:
        return DEFAULT_SOMETHING if self.ranks else DEFAULT_NOTHING

    def scores(self, measures: pd.DataFrame, thresholds: Thresholds) -> pd.DataFrame:
        least = thresholds.get("nothing", self._default)
        decided = {
            name: _accuracy(measures, name, least) for name in ("box_accuracy", "ray_accuracy")
        }
        return measures.select_dtypes("number").filter(regex="^[^_]").assign(**decided)

    def notes(self, measures: pd.DataFrame) -> dict[str, Any]:
        boxed = measures["box_accuracy"].notna()
        without = int((measures["_candidates"] == 0).sum())
        return {
            "candidates": " and ".join(sorted(set(measures["_origin"]))),
            "frames_without_candidates": without,
            "frames_without_head": int(measures["ray_accuracy"].isna()[boxed].sum()),
        }


def _as_choice(answer: Attention | None, scale: np.ndarray) -> tuple[np.ndarray, Choice]:
    """The map and the choice of `rules`, which has no threshold."""
    if answer is None or answer.box is None:
        return np.zeros(GRID), Choice(None, np.zeros(4), np.full(2, 0.5), _SILENT)
    box = answer.box / scale
    return answer.maps["attention"], Choice(None, box, boxes.centre(box), 1.0)


def _accuracy(measures: pd.DataFrame, name: str, least: float) -> pd.Series:
    """Where the map is too weak the answer is nothing, which is right if nothing is attended."""
    answered = (measures["_strength"] >= least) | measures[name].isna()
    return measures[name].where(answered, measures["_nothing"])


def _baselines(
    candidates: Boxes, pose: np.ndarray, size: np.ndarray
) -> dict[str, Float[np.ndarray, "n"]]:
    """How much each trivial predictor likes each candidate."""
    wrists = skeleton.seen(pose, skeleton.both("wrist"))
    gaps = np.linalg.norm((boxes.centre(candidates)[:, None] - wrists) * size, axis=-1)
    return {
        "random_candidate": np.zeros(len(candidates)),
        "nearest_wrist": -gaps.min(1, initial=np.inf),
        "largest_candidate": boxes.area(candidates),
    }
