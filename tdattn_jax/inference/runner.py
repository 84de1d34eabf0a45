"""Running a network over frames, a fixed number at a time, with its state carried between calls."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax.errors import ScopeParamNotFoundError, ScopeParamShapeError

from tdattn_jax.backbones.sentences import Sentences
from tdattn_jax.core.types import Arrays, Tree
from tdattn_jax.layers.mode import Mode
from tdattn_jax.layers.traces import jit_with_disk_cache
from tdattn_jax.problem import Problem
from tdattn_jax.system.errors import UserError

Placed = tuple[int, Arrays]
"""A frame's place in its sequence, from 0, and its inputs."""


def mode_for(problem: Problem, training: bool = False, axis: str | None = None) -> Mode:
    """A run that was trained in bfloat16 still predicts in float32 on a CPU."""
    cpu = jax.default_backend() == "cpu"
    train = problem.config.train
    half = train.precision == "bfloat16" and (training or not cpu)
    return Mode(
        training, jnp.bfloat16 if half else jnp.float32, cpu, problem.wraps, axis, train.remat
    )


def _forward(problem: Problem, variables: Tree, batch: Arrays, state: Tree) -> tuple[Arrays, Tree]:
    try:
        outputs, state = problem.network(mode_for(problem)).apply(variables, batch, state)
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
        self._forward = jit_with_disk_cache(_forward, problem)
        self._compiled = spread(functools.partial(_forward, problem)) if spread else self._forward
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
