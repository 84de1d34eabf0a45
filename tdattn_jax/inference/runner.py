"""Running a network over frames, a fixed number at a time, with its state carried between calls."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import jax
import numpy as np
from flax.errors import ScopeParamNotFoundError, ScopeParamShapeError

from tdattn_jax.backbones.sentences import Sentences
from tdattn_jax.core.types import Arrays, Tree
from tdattn_jax.layers.mode import Mode
from tdattn_jax.layers.precision import fastest_operands
from tdattn_jax.layers.traces import jit_with_disk_cache
from tdattn_jax.problem import Problem
from tdattn_jax.system.errors import UserError

Placed = tuple[int, Arrays]
"""A frame's place in its sequence, from 0, and its inputs."""


def mode_for(problem: Problem, training: bool = False, axis: str | None = None) -> Mode:
    """A CPU rounds only the operands of its products to bfloat16; an accelerator computes in it."""
    config, cpu = problem.config, jax.default_backend() == "cpu"
    kind = fastest_operands(config.train.precision if training else config.predict.precision)
    mode = Mode(training, cpu=cpu, wrap=problem.wraps, axis=axis, remat=config.train.remat)
    return replace(mode, operands=kind) if cpu else replace(mode, dtype=kind)


def _forward(
    problem: Problem, mode: Mode, variables: Tree, batch: Arrays, state: Tree
) -> tuple[Arrays, Tree]:
    try:
        outputs, state = problem.network(mode).apply(variables, batch, state)
    except (ScopeParamNotFoundError, ScopeParamShapeError):
        raise UserError(
            "The run's weights do not fit the network that its config.toml describes. Undo any "
            "change to its model keys or to data.size."
        ) from None
    return problem.postprocess(outputs), state


class Runner:
    """`spread` takes a function of (variables, batch, state), the last two divided by sequence."""

    def __init__(
        self, problem: Problem, sentences: Sentences, spread: Callable[..., Any] | None = None
    ) -> None:
        self.problem, self._sentences = problem, sentences
        settings = problem, mode_for(problem)
        self._forward = jit_with_disk_cache(_forward, *settings)
        whole = functools.partial(_forward, *settings)
        self._compiled = spread(whole) if spread else self._forward
        self._state_shapes: Tree = None

    def __call__(
        self,
        variables: Tree,
        sequences: Sequence[Sequence[Placed]],
        length: int,
        state: Tree = None,
    ) -> tuple[list[list[Arrays]], Tree]:
        """Each sequence's outputs, and the state after them. Each has at most `length` frames."""
        period = self.problem.config.clear_state_every
        batch = self.blank(len(sequences), length)
        for row, frames in enumerate(sequences):
            for time, (place, inputs) in enumerate(frames):
                since_reset = place % period if period else place
                batch["reset_mask"][row, time], batch["valid_mask"][row, time] = (
                    since_reset == 0,
                    True,
                )
                for name in self.problem.inputs:
                    value = inputs[name]
                    batch[name][row, time] = (
                        self._sentences(value) if isinstance(value, str) else value
                    )
        if state is None:
            state = self.empty_state(variables, len(sequences))
        outputs, state = self._compiled(variables, batch, state)
        outputs = jax.device_get(outputs)
        return [
            [
                {name: value[row, time] for name, value in outputs.items()}
                for time in range(len(frames))
            ]
            for row, frames in enumerate(sequences)
        ], state

    def empty_state(self, variables: Tree, batch_size: int) -> Tree:
        if self._state_shapes is None:
            _, self._state_shapes = jax.eval_shape(self._forward, variables, self.blank(1, 1), None)
        return jax.tree.map(
            lambda x: np.zeros((batch_size, *x.shape[1:]), x.dtype), self._state_shapes
        )

    def blank(self, batch_size: int, length: int) -> Arrays:
        return self.problem.blank_batch(len(self._sentences.statistics.mean), batch_size, length)
