"""The training state, and the pure function that advances it by one batch."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from flax.traverse_util import flatten_dict, unflatten_dict

from tdattn_jax.backbones.imagenet import with_pretrained
from tdattn_jax.core.types import Arrays, Tree
from tdattn_jax.inference.runner import blank_batch, mode_for
from tdattn_jax.problem import Problem, Stage
from tdattn_jax.training.devices import AXIS


class TrainState(NamedTuple):
    step: Any
    variables: Tree
    optimizer: Tree


def initial_variables(problem: Problem, text_size: int) -> Tree:
    """Seeded weights, and pretrained ones in the backbones."""
    network, batch = problem.network(mode_for(problem)), blank_batch(problem, text_size, 1, 1)
    key = jax.random.key(problem.config.train.seed, impl="rbg")  # Far quicker to compile.
    variables = jax.device_get(jax.jit(network.init)(key, batch))
    return with_pretrained(variables, problem.config.model)


def trained_parameters(problem: Problem, stage: Stage, variables: Tree) -> Tree:
    parameters = flatten_dict(variables["params"])
    return {path: value for path, value in parameters.items() if problem.trains(path, stage)}


def train_step(
    problem: Problem,
    stage: Stage,
    optimizer: optax.GradientTransformation,
    state: TrainState,
    batch: Arrays,
) -> tuple[TrainState, Arrays]:
    """Runs on each device's share of the batch, under `jax.pmap` with the axis `AXIS`."""
    network = problem.network(mode_for(problem, training=True, axis=AXIS))
    # A clip's noise follows its place in the whole batch, not the device that it landed on.
    clips = len(batch["real"])
    places = jax.lax.axis_index(AXIS) * clips + jnp.arange(clips)
    step_key = jax.random.fold_in(jax.random.key(problem.config.train.seed), state.step)
    keys = jax.vmap(jax.random.fold_in, (None, 0))(step_key, places)

    def with_parameters(trained: Tree) -> Tree:
        parameters = flatten_dict(state.variables["params"]) | trained
        return state.variables | {"params": unflatten_dict(parameters)}

    def share_of_loss(trained: Tree) -> tuple[jax.Array, tuple[Arrays, Tree]]:
        (outputs, _), statistics = network.apply(
            with_parameters(trained), batch, None, keys, mutable=["batch_stats"]
        )
        terms = problem.loss(outputs, batch, stage)
        frames = jax.lax.psum({name: term.frames for name, term in terms.items()}, AXIS)
        shares = {name: term.total / frames[name].clip(1e-6) for name, term in terms.items()}
        loss = jnp.asarray(sum(term.weight * shares[name] for name, term in terms.items()))
        return loss, ({"loss": loss, **shares}, statistics)

    trained = trained_parameters(problem, stage, state.variables)
    gradients, (losses, statistics) = jax.grad(share_of_loss, has_aux=True)(trained)
    gradients, losses = jax.lax.psum((gradients, losses), AXIS)
    updates, optimizer_state = optimizer.update(gradients, state.optimizer, trained)
    variables = with_parameters(optax.apply_updates(trained, updates)) | statistics
    return TrainState(state.step + 1, variables, optimizer_state), losses
