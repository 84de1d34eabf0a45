"""The training state, and the pure function that advances it by one batch."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax.traverse_util import flatten_dict, unflatten_dict

from tdattn_jax.backbones.imagenet import with_pretrained
from tdattn_jax.core.types import Arrays, Tree
from tdattn_jax.inference.runner import mode_for
from tdattn_jax.problem import Problem, Stage
from tdattn_jax.training.devices import AXIS


class TrainState(NamedTuple):
    step: Any
    variables: Tree
    optimizer: Tree
    skipped: Any = np.int32(0)
    """Steps whose update was not finite, and was left out."""
    failures: Any = np.int32(0)
    """How many of those have just come in a row."""
    seed: Any = np.int32(0)
    """Of the noise. Here, and not in the program, so that all seeds share one compilation."""


def initial_variables(problem: Problem, text_size: int) -> Tree:
    """Seeded weights, and pretrained ones in the backbones."""
    network, batch = problem.network(mode_for(problem)), problem.blank_batch(text_size, 1, 1)
    key = jax.random.key(problem.config.train.seed, impl="rbg")  # Far quicker to compile.
    variables, option = jax.jit(network.init)(key, batch), "--set model.backbone_weights=FOLDER"
    return jax.device_get(with_pretrained(variables, problem.config.model, option))


def trained_parameters(problem: Problem, stage: Stage, variables: Tree) -> Tree:
    parameters = flatten_dict(variables["params"])
    return {path: value for path, value in parameters.items() if problem.trains(path, stage)}


def train_step(
    problem: Problem,
    stage: Stage,
    optimizer: optax.GradientTransformation,
    state: TrainState,
    batch: Arrays,
) -> tuple[TrainState, tuple[Arrays, Arrays]]:
    """Runs on each device's share of the batch, under `jax.pmap` with the axis `AXIS`.

    Returns the next state, the losses, and a status on which all hosts agree.
    """
    network = problem.network(mode_for(problem, training=True, axis=AXIS))
    # A clip's noise follows its place in the whole batch, not the device that it landed on.
    clips = len(batch["valid_mask"])
    places = jax.lax.axis_index(AXIS) * clips + jnp.arange(clips)
    step_key = jax.random.fold_in(jax.random.key(state.seed), state.step)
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
    old_statistics = {name: state.variables[name] for name in statistics}
    finite = jnp.isfinite(losses["loss"] + optax.tree.norm(gradients))
    trained, statistics, optimizer_state = optax.tree.where(
        finite,
        (optax.apply_updates(trained, updates), statistics, optimizer_state),
        (trained, old_statistics, state.optimizer),
    )
    counts = {"skipped": state.skipped + ~finite, "failures": (state.failures + 1) * ~finite}
    following = TrainState(
        state.step + 1,
        with_parameters(trained) | statistics,
        optimizer_state,
        seed=state.seed,
        **counts,
    )
    stop = jax.lax.psum(jnp.int32(batch.get("stop", False)), AXIS)
    return following, (losses, counts | {"stop": stop})
