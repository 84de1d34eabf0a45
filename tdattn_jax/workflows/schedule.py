"""Filling in the training settings that a config leaves open."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

from tdattn_jax.configs.loading import updated
from tdattn_jax.configs.schema import Config
from tdattn_jax.layers.precision import has_bfloat16
from tdattn_jax.problem import Problem, Stage
from tdattn_jax.system.errors import UserError
from tdattn_jax.training.devices import Devices

_VALIDATIONS = 3
"""In a run that leaves `train.eval_every` unset."""


def for_devices(config: Config, devices: Devices) -> Config:
    """With its batch size and precision."""
    train, count = config.train, len(devices)
    clips = count * math.ceil(train.batch_frames / config.data.clip_length / count)
    clips = train.batch_size or clips
    if clips % count:
        raise UserError(
            f"train.batch_size = {clips} cannot be divided among {count} devices. "
            f"Use --devices {math.gcd(clips, count)}, or make the batch a multiple of {count}."
        )
    accelerated = devices.platform != "cpu" and all(devices.gather(has_bfloat16(devices.local[0])))
    automatic = "bfloat16" if accelerated else "float32"
    precision = automatic if train.precision == "auto" else train.precision
    return updated(config, {"train.batch_size": clips, "train.precision": precision})


def with_steps(config: Config, windows: int, devices: Devices) -> Config:
    """With its steps and validation interval, for an epoch of `windows`."""
    train: Any = config.train
    length, (fewest, most) = config.data.clip_length, train.frames
    if train.epochs:
        wanted = train.epochs * windows
    elif devices.platform == "cpu":
        wanted = min(max(train.passes * windows, fewest / length), most / length)
    else:
        wanted = max(max(10, train.passes) * windows, most / length)
    steps = train.steps or math.ceil(wanted / train.batch_size)
    every = validation_interval(steps) if train.eval_every is None else train.eval_every
    return updated(config, {"train.steps": steps, "train.eval_every": every})


def validation_interval(steps: int) -> int:
    return math.ceil(steps / _VALIDATIONS)


def stage_steps(problem: Problem) -> Iterator[tuple[Stage, range]]:
    shares = itertools.accumulate((stage.share for stage in problem.stages), initial=0.0)
    ends = [round(share * problem.config.train.steps) for share in shares]
    return zip(problem.stages, map(range, ends, ends[1:]), strict=True)
