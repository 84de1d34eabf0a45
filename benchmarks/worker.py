"""One network in its own process, which times a round for each line that it reads."""

import functools
import importlib
import json
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

from tdattn_jax.cli.process import set_up_process

_ROUND_S = 3
_PAPER_FRAMES = {"objects": 8, "gaze": 5}
Timed = tuple[Callable[[], object], int, float]
"""A call that waits for its result, the frames in it, and a frame's floating-point operations."""


def peer(problem: str, training: bool, clips: int, precision: str, compiled: bool) -> Timed:
    import torch

    module, frames = importlib.import_module(f"benchmarks.torch_{problem}"), _PAPER_FRAMES[problem]
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.backends.cudnn.benchmark = True
    network = module.Network(frames).to(device, memory_format=torch.channels_last).train(training)
    batch = {name: x.to(device) for name, x in module.random_batch(clips, frames).items()}
    adam = torch.optim.Adam(network.parameters(), 1e-5, fused=True)
    forward = torch.compile(network) if compiled else network

    def call() -> object:
        half = torch.autocast(device, torch.bfloat16, enabled=precision == "bfloat16")
        with torch.inference_mode(not training), half:
            outputs = forward(batch)
        if training:
            adam.zero_grad()
            module.loss(outputs, batch).backward()
            adam.step()
        return next(iter(outputs.values())).flatten()[0].item()

    return call, clips * frames, 0


def ours(preset: str, training: bool, clips: int, precision: str, *settings: str) -> Timed:
    import jax
    import numpy as np

    from tdattn_jax.configs.loading import load_config
    from tdattn_jax.inference.runner import mode_for
    from tdattn_jax.layers.mode import Mode
    from tdattn_jax.runs.problems import PROBLEMS
    from tdattn_jax.training.devices import Devices
    from tdattn_jax.training.optimizers import optimizer
    from tdattn_jax.training.step import (
        TrainState,
        initial_variables,
        train_step,
        trained_parameters,
    )

    settings += "model.backbone_weights=random", f"train.precision={precision}"
    config = load_config(preset, settings)
    facts = {
        "classes": list("abcdefghij"),
        "maps": ["correct", "incorrect", "all"],
        "projection": "flat",
    }
    problem, frames = PROBLEMS[config.problem].problem(config, facts), config.data.clip_length
    text_size, rng = 768 if "paper" in preset else 384, np.random.default_rng(0)
    shapes = {name: field.shape for name, field in problem.fields.items()}
    shapes |= dict.fromkeys(("text", "subtask"), (text_size,))
    batch = {
        name: (
            rng.random((clips, frames, *shapes[name])) * (100 if "int8" in f.dtype else 1)
        ).astype(f.dtype)
        for name, f in problem.fields.items()
    }
    batch |= {
        "valid_mask": np.ones((clips, frames), bool),
        "labelled": np.ones((clips, frames), bool),
    }
    batch["reset_mask"], devices, stage = ~batch["valid_mask"], Devices.find(1), problem.stages[0]
    variables = initial_variables(problem, text_size)
    one_frame = jax.jit(problem.network(Mode()).apply).lower(
        variables, problem.blank_batch(text_size, 1, 1)
    )
    operations = (one_frame.cost_analysis() or {}).get("flops", 0)
    if not training:
        network, on_device = problem.network(mode_for(problem)), jax.device_put((variables, batch))
        forward = jax.jit(lambda *given: problem.postprocess(network.apply(*given)[0]))
        return lambda: jax.block_until_ready(forward(*on_device)), clips * frames, operations

    update, placed = optimizer(config.train, 10_000), devices.distribute(batch)
    start = jax.jit(update.init)(trained_parameters(problem, stage, variables))
    state: Any = devices.replicate(TrainState(np.int32(0), variables, start))
    step = devices.parallel_step(functools.partial(train_step, problem, stage, update))

    def call() -> object:
        nonlocal state
        state, _ = step(state, placed)
        return jax.block_until_ready(state)

    # A trained layer costs three times its forward pass; a frozen trunk once.
    return call, clips * frames, operations * (1 if config.model.frozen_stages else 3)


def matrix_product() -> Timed:
    import jax

    x = jax.numpy.ones((2048, 2048), "float32" if jax.default_backend() == "cpu" else "bfloat16")
    return lambda: (x @ x).block_until_ready(), 1, 2 * 2048**3


def main() -> None:
    set_up_process()
    name, *arguments = json.loads(sys.argv[1])
    call, frames, operations = {"peer": peer, "ours": ours, "peak": matrix_product}[name](
        *arguments
    )  # type: ignore[operator]
    call()
    print("ready", flush=True)
    for _ in sys.stdin:
        start, calls = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - start) < _ROUND_S:
            call()
            calls += 1
        rate, memory = calls * frames / elapsed, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(
            json.dumps({"value": rate, "flops": rate * operations, "gb": memory / 1e6}), flush=True
        )


if __name__ == "__main__":
    main()
