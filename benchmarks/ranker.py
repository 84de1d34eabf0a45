"""What each cue is worth to a ranker, how it takes other wordings, and how true its `score` is.

    python -m benchmarks.ranker RUN DATA... [--split val]

Each cue is hidden from the trained model in turn. Only the first frame of a clip counts, so this is
for photos. Of several people, the surest one answers.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

import tdattn_jax
from benchmarks.scenes import is_right, surest
from scripts.ship_objects_priors import WORDINGS
from tdattn_jax.core.types import Arrays
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.labels import Labels
from tdattn_jax.inference.network_predictor import NetworkPredictor
from tdattn_jax.inference.runner import Runner
from tdattn_jax.objects.problem import ObjectsProblem
from tdattn_jax.objects.ranker_inputs import COLUMNS, CUES
from tdattn_jax.perception.pipeline import scenes
from tdattn_jax.scene.candidates import boxes_of
from tdattn_jax.scene.scene import Scene

HIDDEN = {
    "nothing": (),
    "the words": ("text", *CUES["words"]),
    "what each candidate is": ("meanings", "appearance", "fits"),
    "the detector's scores": ("objectness", "rank"),
    "hands and joints": (*CUES["hands"], *CUES["pose"]),
    "head and line of sight": CUES["face"],
}
"""Inputs, and columns of the input `cues`."""
_BINS = (0, 0.3, 0.5, 0.7, 0.9, 1)


@dataclass(frozen=True, eq=False)
class WithHiddenCues(ObjectsProblem):
    hidden: tuple[str, ...] = ()

    def encode(self, scene: Scene) -> dict[str, Arrays]:
        people = super().encode(scene)
        for inputs in people.values():
            inputs["cues"] *= ~np.isin(COLUMNS, self.hidden)
            inputs |= {name: 0 * inputs[name] for name in inputs.keys() & self.hidden}
        return people


def measured(predictor: NetworkPredictor, clip: Clip, scene: Scene) -> dict[str, float]:
    ((result,), _), labels = predictor([scene], {}), Labels(clip)
    name, index = (labels.attenders or [""])[0], scene.frame.index
    chosen = surest(result)
    measures = {}
    if attended := labels.attended(index, name):
        measures["right"] = float(is_right(chosen, boxes_of(attended)))
        measures["score"] = chosen.score if chosen and chosen.box else np.nan
    if len(looks := labels.looks(index, name)) and chosen and chosen.look:
        gap = (looks.mean(0) - chosen.look) / scene.frame.scale[:2]
        measures["look_distance"] = float(np.linalg.norm(gap))
    return measures


def rows(model: tdattn_jax.Model[tdattn_jax.ObjectResult], clips: list[Clip]) -> Iterator[Arrays]:
    problem, predictors = model.problem, {}
    for name, hidden in HIDDEN.items():
        runner = Runner(WithHiddenCues(problem.config, problem.facts, hidden), model.run.sentences)
        predictors[name] = NetworkPredictor(runner, model.variables, model.thresholds, model.output)

    for clip in clips:
        scene, about = next(scenes(clip, problem.needs)), {"data": clip.root.name}
        for name, predictor in predictors.items():
            yield about | {"variant": f"without {name}"} | measured(predictor, clip, scene)
        for number, text in enumerate(WORDINGS.get(clip.text, {}).get("held_out", ()), 1):
            reworded = measured(predictors["nothing"], clip, replace(scene, text=text))
            yield about | {"variant": f"unseen wording {number}"} | reworded


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument("--split", default="val")
    options = parser.parse_args()

    held_out = [
        c for root in options.data for c in DataFolder.open(root).require_split(options.split)
    ]
    table = pd.DataFrame(rows(tdattn_jax.load(options.run), held_out))
    means = table.drop(columns="score").pivot_table(index="variant", columns="data", sort=False)
    print(means.round(3).to_string(), end="\n\n")
    whole = table[table["variant"] == "without nothing"]
    bins = whole.groupby(pd.cut(whole["score"], _BINS), observed=False)["right"]
    print(bins.agg(boxes="size", right="mean").round(2).to_string())
