"""What a worker times in JAX."""

import os

import jax
import numpy as np

from benchmarks import seeded
from benchmarks.worker import Timed
from tdattn_jax.inference.runner import mode_for
from tdattn_jax.perception import owl_model
from tdattn_jax.training.devices import Devices


def network(
    preset: str, training: bool, clips: int, frames: int, precision: str, *settings: str
) -> Timed:
    """The whole network, with its trunk, on one device. With no `frames`, the preset's own."""
    os.environ["TDATTN_PRECISION"] = precision
    settings += (f"data.clip_length={frames}",) * bool(frames)
    problem, text_size = seeded.preset_problem(preset, settings)
    frames, variables = problem.config.data.clip_length, problem.variable_shapes(text_size)
    variables, batch = seeded.weights(variables), seeded.batch(problem, text_size, clips, frames)
    if not training:
        network, on_device = problem.network(mode_for(problem)), jax.device_put((variables, batch))
        forward = jax.jit(lambda *given: problem.postprocess(network.apply(*given)[0]))
        return lambda: jax.block_until_ready(forward(*on_device)), clips * frames

    devices = Devices.find(1)
    (state, step), placed = seeded.training(problem, variables, devices), devices.distribute(batch)

    def call() -> object:
        nonlocal state
        state, _ = step(state, placed)
        return jax.block_until_ready(state)

    return call, clips * frames


def detector(folder: str, size: list[int], precision: str) -> Timed:
    os.environ["TDATTN_PRECISION"] = precision
    rng = np.random.default_rng(0)
    rgb = rng.integers(256, size=(*size, 3), dtype=np.uint8)

    def call() -> object:
        rgb[0, 0] = rng.integers(256, size=3)  # The same picture's proposals would be remembered.
        return owl_model.propose(folder, rgb)

    return call, 1
