"""Filling in the training settings that a config leaves open, and keeping them on a resume."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

from tdattn_jax.configs.loading import flatten, stated, updated
from tdattn_jax.configs.schema import Config
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.problem import Problem, Stage
from tdattn_jax.runs.run import Run
from tdattn_jax.system.errors import UserError
from tdattn_jax.training.devices import Devices

_MAY_CHANGE = {
    f"train.{name}"
    for name in ("steps", "epochs", "frames", "passes", "precision", "remat",
                 "log_every", "eval_every", "checkpoint_every")
}  # fmt: skip
_FORMER_DEFAULTS = {
    "augment.zoom": 0.1, "augment.light": 0.15, "model.film": True, "loss.by_people": True
}  # fmt: skip


def with_former_defaults(config: Config, earlier: Config) -> Config:
    """A run that began under other defaults keeps them, so that the same command resumes it."""
    then = flatten(earlier)
    kept = {key: value for key, value in _FORMER_DEFAULTS.items() if then.get(key) == value}
    return updated(config, kept | stated(config))


def for_devices(config: Config, devices: Devices, earlier: Config | None) -> Config:
    """With its batch size and precision."""
    train, count = config.train, len(devices)
    clips = count * math.ceil(train.batch_frames / config.data.clip_length / count)
    clips = train.batch_size or (earlier and earlier.train.batch_size) or clips
    if clips % count:
        raise UserError(
            f"train.batch_size = {clips} cannot be divided among {count} devices. "
            f"Use --devices {math.gcd(clips, count)}, or make the batch a multiple of {count}."
        )
    automatic = "float32" if devices.platform == "cpu" else "bfloat16"
    precision = automatic if train.precision == "auto" else train.precision
    return updated(config, {"train.batch_size": clips, "train.precision": precision})


def with_steps(config: Config, windows: int, devices: Devices, earlier: Config | None) -> Config:
    """With its steps and validation interval, for an epoch of `windows`."""
    train: Any = config.train
    length, (fewest, most) = config.data.clip_length, train.frames
    if train.epochs:
        wanted = train.epochs * windows
    elif devices.platform == "cpu":
        wanted = min(max(train.passes * windows, fewest / length), most / length)
    else:
        wanted = max(max(10, train.passes) * windows, most / length)
    steps = math.ceil(wanted / train.batch_size)
    if (
        earlier
        and not train.epochs
        and (train.frames, train.passes) == (earlier.train.frames, earlier.train.passes)
    ):
        steps = earlier.train.steps or steps
    steps = train.steps or steps
    every = math.ceil(steps / 3) if train.eval_every is None else train.eval_every
    return updated(config, {"train.steps": steps, "train.eval_every": every})


def refuse_changes(config: Config, folder: DataFolder, earlier: Run) -> None:
    now, then, run = flatten(config), flatten(earlier.config), earlier.path
    if earlier.card.data.identity != folder.identity:
        raise UserError(
            f"{run} was trained on other data than {folder.root} holds now. Name a new --run, "
            f"with --init {run} to start from its weights."
        )
    for key in now | then:
        if key not in _MAY_CHANGE and now.get(key) != then.get(key):
            raise UserError(
                f"{run} was trained with {key} = {then.get(key)!r}, not {now.get(key)!r}. "
                "Keep that value to resume it, or name a new --run."
            )


def stage_steps(problem: Problem) -> Iterator[tuple[Stage, range]]:
    shares = itertools.accumulate((stage.share for stage in problem.stages), initial=0.0)
    ends = [round(share * problem.config.train.steps) for share in shares]
    return zip(problem.stages, map(range, ends, ends[1:]), strict=True)
