"""`tdattn eval` as a whole: runs or saved maps, alone or in a paired test with another model."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tdattn_jax.configs.gaze import GazeConfig, GazeData
from tdattn_jax.configs.loading import updated
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.runs.run import Run
from tdattn_jax.system.errors import UserError
from tdattn_jax.training.comparison import Difference, paired_differences
from tdattn_jax.training.devices import Devices
from tdattn_jax.workflows.evaluate import Evaluation, evaluate, held_out_clips
from tdattn_jax.workflows.evaluate_maps import evaluate_maps, find_maps

Contender = Sequence[Run] | Path
"""A run, the folds of a cross-validation, or a folder of maps."""

EVERY_SPLIT = "all"
_TARGET_KEYS = ("blur_share", "blur_degrees", "window_ms", "slices", "slice_ms")
"""The `data.*` keys that say what a predicted map is compared with."""


@dataclass(frozen=True)
class Comparison:
    name: str
    """Of the other model."""
    differences: dict[str, Difference]
    left_out: int
    """The clips that only the first model was scored on."""


def assess(
    model: Contender,
    other: Contender | None,
    folder: DataFolder,
    split: str,
    devices: Devices,
    boxes: str | None,
) -> tuple[Evaluation, Comparison | None]:
    """Whatever can refuse the other model does so before the first one runs."""
    asked = split
    if split == EVERY_SPLIT:
        split, folder = "test", folder.with_splits({clip.name: "test" for clip in folder.clips})
    targets = _targets([each for each in (model, other) if each is not None])

    names, first = _prepare(model, folder, split, targets, boxes)
    if other is not None:
        sides = {clip.name: split if clip.name in names else "" for clip in folder.clips}
        _, second = _prepare(other, folder.with_splits(sides), split, targets, boxes)
    evaluation = first(devices)
    evaluation.report.notes["split"] = asked
    if other is None:
        return evaluation, None

    scores = second(devices, baselines=False).scores
    if not (differences := paired_differences(evaluation.scores, scores, evaluation.clips)):
        raise UserError(
            f"{name_of(model)} and {name_of(other)} have no scored frame in common. Give them the "
            "same clips and frames, or name another --split."
        )
    left_out = evaluation.scores.index.unique(0).difference(scores.index.unique(0))
    return evaluation, Comparison(name_of(other), differences, len(left_out))


def name_of(contender: Contender) -> str:
    if isinstance(contender, Path):
        return contender.resolve().name
    path = contender[0].path.resolve()
    return (path.parent if len(contender) > 1 else path).name


def _prepare(
    model: Contender, folder: DataFolder, split: str, targets: GazeData, boxes: str | None
) -> tuple[set[str], Callable[..., Evaluation]]:
    """The names of the clips that it can be scored on, and a function that scores it."""
    if isinstance(model, Path):
        paths = find_maps(model, folder, split)
        return {c.name for c in paths}, functools.partial(evaluate_maps, paths, folder, targets)
    runs = [_with_targets(run, targets) for run in model]
    names = {clip.name for _, clips in held_out_clips(runs, folder, split)[0] for clip in clips}
    return names, functools.partial(evaluate, runs, folder, split, boxes=boxes)


def _targets(contenders: Sequence[Contender]) -> GazeData:
    """Both models are compared with the same observed maps: those of the first run among them."""
    problems = ["gaze" if isinstance(c, Path) else c[0].config.problem for c in contenders]
    if len(set(problems)) > 1:
        first, second = map(name_of, contenders)
        raise UserError(
            f"{first} is a model of {problems[0]} and {second} one of {problems[1]}, so they have "
            "no score in common. Compare two models of the same problem."
        )
    configs = (each[0].config for each in contenders if not isinstance(each, Path))
    return next((c.data for c in configs if isinstance(c, GazeConfig)), GazeData())


def _with_targets(run: Run, targets: GazeData) -> Run:
    if not isinstance(run.config, GazeConfig):
        return run
    changes = {f"data.{key}": getattr(targets, key) for key in _TARGET_KEYS}
    return replace(run, config=updated(run.config, changes))
