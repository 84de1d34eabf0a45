"""The optimiser and the learning-rate schedule that a config describes."""

import jax
import jax.numpy as jnp
import optax

from tdattn_jax.configs.schema import TrainConfig
from tdattn_jax.core.types import Tree


def learning_rate(config: TrainConfig, steps: int) -> optax.Schedule:
    """Linear warm-up, a plateau, and linear decay."""

    def rate(step: jax.Array) -> jax.Array:
        rising = (step + 1) / max(config.warmup * steps, 1)
        falling = (steps - step) / max(config.decay * steps, 1)
        return config.learning_rate * jnp.clip(jnp.minimum(rising, falling), 0, 1)

    return rate


def optimizer(config: TrainConfig, steps: int) -> optax.GradientTransformation:
    rate = learning_rate(config, steps)
    update = {
        "adam": lambda: optax.adam(rate),
        "sgd": lambda: optax.sgd(rate, momentum=0.9, nesterov=True),
        "muon": lambda: optax.contrib.muon(
            rate, beta=0.9, consistent_rms=0.2, muon_weight_dimension_numbers=_matrices
        ),
    }[config.optimizer]()
    return optax.chain(
        optax.clip_by_global_norm(config.clip_norm) if config.clip_norm else optax.identity(),
        optax.add_decayed_weights(config.weight_decay) if config.weight_decay else optax.identity(),
        update,
    )


def _matrices(parameters: Tree) -> Tree:
    """Muon sees a kernel as an [inputs, outputs] matrix. Vectors and thin kernels go to Adam."""

    def layout(x: jax.Array) -> optax.contrib.MuonDimensionNumbers | None:
        if x.ndim < 2 or min(x.shape[-2:]) < 16:
            return None
        return optax.contrib.MuonDimensionNumbers(tuple(range(x.ndim - 1)), x.ndim - 1)

    return jax.tree.map(layout, parameters)
