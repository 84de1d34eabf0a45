"""One model's checks for `accel_check`, printed as lines of JSON. Its argument is the name."""

import functools
import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax.traverse_util import unflatten_dict
from safetensors.numpy import load_file

from benchmarks import seeded
from benchmarks.accel_check import DETECTOR, FAILED, PASSED, TEXT_ENCODER, Row
from tdattn_jax.backbones.bert import Bert, BertConfig
from tdattn_jax.backbones.owlvit import OwlConfig, OwlVision
from tdattn_jax.backbones.sentences import SentenceEncoder
from tdattn_jax.configs import objects
from tdattn_jax.configs.loading import PRESETS, updated
from tdattn_jax.configs.schema import ModelConfig
from tdattn_jax.core.types import Tree
from tdattn_jax.layers.mode import Mode
from tdattn_jax.layers.precision import has_bfloat16
from tdattn_jax.perception import owl_model
from tdattn_jax.problem import Problem
from tdattn_jax.runs.checkpoints import Checkpoint, Checkpoints
from tdattn_jax.runs.run import BUILT_IN, SHIPPED_WEIGHTS, Run
from tdattn_jax.runs.transfer import merged
from tdattn_jax.system.errors import UserError
from tdattn_jax.training.devices import Devices
from tdattn_jax.training.step import TrainState
from tdattn_jax.workflows.schedule import for_devices

_LIMITS = {"float32": 1e-3, "bfloat16": 0.15}
"""For the difference from the CPU's outputs, as a share of how much those vary."""
_STEPS, _FRAMES = 3, 2
_SMALL = ("data.size=[64,64]", "model.width=16", "train.optimizer=adam")
"""On a CPU, where the check only shows that it works."""
_OFFLINE = "seeded, as the hub cannot be reached"
_TOWER = {"hidden_size": 128, "num_attention_heads": 4, "intermediate_size": 512}
_TOWER |= {"num_hidden_layers": 2, "vocab_size": 1000, "max_position_embeddings": 32}
"""Of a transformer that stands in for one from the hub."""

Forward = Callable[..., Tree]
"""Of a mode, variables and inputs."""


def checks(name: str) -> Iterator[Row]:
    devices = Devices.find()
    if devices.platform == "cpu":  # Compiling is most of the time.
        jax.config.update("jax_disable_most_optimizations", True)
    if name in PRESETS:
        problem, text_size = seeded.preset_problem(name, _SMALL * (devices.platform == "cpu"))
        variables = seeded.weights(problem.variable_shapes(text_size))
        yield from _network(problem, variables, text_size, "seeded")
        yield from _training(problem, variables, text_size, devices)
    else:
        yield from {DETECTOR: _detector, TEXT_ENCODER: _text_encoder}.get(name, _built_in)(name)


def compared(forward: Forward, given: tuple[Tree, ...], weights: str) -> Iterator[Row]:
    """The accelerator's forms of each layer on the first device, against the CPU's on the CPU."""
    cpu, device = jax.devices("cpu")[0], jax.local_devices()[0]

    def run(mode: Mode, on: Any) -> list[np.ndarray]:
        with jax.default_matmul_precision("highest" if mode.dtype == jnp.float32 else "default"):
            outputs = jax.jit(functools.partial(forward, mode))(*jax.device_put(given, on))
        leaves = jax.tree.leaves(outputs)
        return [np.asarray(x, np.float64) for x in leaves if jnp.issubdtype(x.dtype, jnp.floating)]

    wanted = run(Mode(cpu=True), cpu)
    for kind in _LIMITS if device == cpu or has_bfloat16(device) else ["float32"]:
        pairs = zip(run(Mode(dtype=getattr(jnp, kind)), device), wanted, strict=True)
        error = np.max([np.sqrt(np.mean((x - y) ** 2)) / y.std() for x, y in pairs if y.std()])
        result = f"differs by {error:.1e}, limit {_LIMITS[kind]:g}; weights: {weights}"
        yield Row(f"{kind} against the CPU", result, PASSED if error < _LIMITS[kind] else FAILED)


def _network(problem: Problem, variables: Tree, text_size: int, weights: str) -> Iterator[Row]:
    def forward(mode: Mode, *given: Tree) -> Tree:
        outputs, _ = problem.network(replace(mode, wrap=problem.wraps)).apply(*given)
        return problem.postprocess(outputs)

    return compared(forward, (variables, seeded.batch(problem, text_size, 1, _FRAMES)), weights)


def _built_in(name: str) -> Iterator[Row]:
    run = Run.open(BUILT_IN / name)
    problem, text_size = run.problem, len(run.card.text.mean)
    try:
        variables, weights = run.best().variables, "shipped"
    except UserError:
        shipped = unflatten_dict(load_file(run.path / SHIPPED_WEIGHTS), sep="/")
        variables = merged(seeded.weights(problem.variable_shapes(text_size)), shipped)
        weights = f"shipped, with a trunk that is {_OFFLINE}"
    return _network(problem, variables, text_size, weights)


def _detector(_: str) -> Iterator[Row]:
    rgb = np.random.default_rng(0).integers(256, size=(256, 256, 3), dtype=np.uint8)
    try:
        (config, variables), weights = owl_model.vision_tower(objects.DETECTOR), "the hub's"
        variables = jax.tree.map(lambda x: x.astype(np.float32), variables)
    except UserError:
        towers = {"text_config": _TOWER, "vision_config": _TOWER | {"image_size": 768}}
        towers["vision_config"]["patch_size"] = 32
        config, weights = OwlConfig.model_validate({"model_type": "owlvit"} | towers), _OFFLINE
        variables = seeded.weights(jax.eval_shape(OwlVision(config).init, jax.random.key(0), rgb))

    def forward(mode: Mode, *given: Tree) -> Tree:
        return OwlVision(config, mode.dtype).apply(*given)

    return compared(forward, (variables, rgb), weights)


def _text_encoder(_: str) -> Iterator[Row]:
    inputs = np.random.default_rng(0).integers(1000, size=(2, 32)), np.ones((2, 32), bool)
    try:
        encoder = SentenceEncoder(ModelConfig().text_encoder, None, "")
        config, variables, weights = encoder.config, encoder.variables, "the hub's"
    except UserError:
        kind = {"model_type": "bert", "hidden_act": "gelu", "type_vocab_size": 2}
        config, weights = BertConfig.model_validate(kind | _TOWER), _OFFLINE
        variables = seeded.weights(jax.eval_shape(Bert(config).init, jax.random.key(0), *inputs))

    def forward(mode: Mode, *given: Tree) -> Tree:
        return Bert(config, mode.dtype).apply(*given)

    return compared(forward, (variables, *inputs), weights)


def _training(problem: Problem, variables: Tree, text_size: int, devices: Devices) -> Iterator[Row]:
    """On one batch, with one clip for each device."""
    settings = {"train.batch_size": len(devices), "train.learning_rate": 1e-4, "train.warmup": 0}
    config = for_devices(updated(problem.config, settings), devices)
    problem = replace(problem, config=config)
    state, step = seeded.training(problem, variables, devices)
    batch, losses = devices.distribute(seeded.batch(problem, text_size, len(devices), _FRAMES)), []
    for _ in range(_STEPS):
        state, (terms, _) = step(state, batch)
        losses.append(float(terms["loss"]))

    held = jax.tree.map(np.array, state)
    moved = any(
        jax.tree.leaves(jax.tree.map(lambda x, y: (x != y).any(), held.variables, variables))
    )
    yield Row(
        f"{_STEPS} steps on {len(devices)} × {devices.platform}",
        f"loss {losses[0]:.4g} to {losses[-1]:.4g} in {config.train.precision}; "
        f"{held.skipped} not finite",
        PASSED if moved and not held.skipped else FAILED,
    )

    restored = devices.replicate(_saved_and_restored(held))
    going_on, resumed = (float(step(each, batch)[1][0]["loss"]) for each in (state, restored))
    yield Row(
        "save and restore",
        f"the next loss is {resumed:.6g}, and {going_on:.6g} without a pause",
        PASSED if np.isclose(resumed, going_on, rtol=1e-4) else FAILED,
    )


def _saved_and_restored(state: TrainState) -> TrainState:
    leaves, structure = jax.tree.flatten(state.optimizer)
    with tempfile.TemporaryDirectory() as folder:
        with closing(Checkpoints(Path(folder))) as checkpoints:
            checkpoints.save(Checkpoint(int(state.step), state.variables, leaves), None)
        latest = Checkpoints(Path(folder)).latest()
    assert latest
    optimizer = jax.tree.unflatten(structure, latest.optimizer)
    return TrainState(np.int32(latest.step), latest.variables, optimizer)


if __name__ == "__main__":
    for row in checks(sys.argv[1]):
        print(json.dumps(row), flush=True)
