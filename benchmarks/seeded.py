"""Networks, weights and batches that need neither data nor downloads."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from tdattn_jax.configs.loading import load_config
from tdattn_jax.core.types import Arrays, Kind, Tree
from tdattn_jax.problem import Problem
from tdattn_jax.runs.problems import PROBLEMS
from tdattn_jax.training.devices import Devices
from tdattn_jax.training.optimizers import optimizer
from tdattn_jax.training.step import TrainState, train_step, trained_parameters

_FACTS = {
    "classes": list("abcdefghij"),
    "maps": ["correct", "incorrect", "all"],
    "projection": "flat",
}


def preset_problem(preset: str, settings: Sequence[str] = ()) -> tuple[Problem, int]:
    """With the length of its sentence vectors."""
    config = load_config(preset, settings)
    text_size = 384 if "MiniLM" in config.model.text_encoder else 768
    return PROBLEMS[config.problem].problem(config, _FACTS), text_size


def weights(shapes: Tree) -> Tree:
    """None is zero, as a new network's last layer is, so that every layer shows in the outputs."""
    rng = np.random.default_rng(0)

    def draw(path: Any, leaf: Any) -> np.ndarray:
        noise = rng.standard_normal(leaf.shape, np.float32)
        if len(leaf.shape) > 1:
            return noise / np.float32(math.sqrt(math.prod(leaf.shape[:-1])))
        return np.asarray(noise / 20 + (path[-1].key in ("scale", "var")), np.float32)

    return jax.tree.map_with_path(draw, shapes)


def batch(problem: Problem, text_size: int, clips: int, frames: int) -> Arrays:
    """Noise for every input and target."""
    rng, lead, arrays = np.random.default_rng(0), (clips, frames), {}
    for name, field in problem.fields.items():
        shape = (text_size,) if field.kind is Kind.TEXT else field.shape
        largest = 100 if "int8" in field.dtype else 1
        arrays[name] = (rng.random((*lead, *shape), np.float32) * largest).astype(field.dtype)
    return arrays | {"valid_mask": np.ones(lead, bool), "reset_mask": np.zeros(lead, bool)}


def training(
    problem: Problem, variables: Tree, devices: Devices
) -> tuple[TrainState, Callable[..., Any]]:
    """The state at the start, on the devices, and the step that `tdattn train` takes."""
    stage, update = problem.stages[0], optimizer(problem.config.train, 10_000)
    start = jax.jit(update.init)(trained_parameters(problem, stage, variables))
    state = devices.replicate(TrainState(np.int32(0), variables, start))
    return state, devices.parallel_step(functools.partial(train_step, problem, stage, update))
