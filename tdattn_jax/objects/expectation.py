"""What a task leads one to expect: which kind of thing it is about, and where that usually is.

This is a probability density, learnt from the attended boxes alone. So it can learn from many
labels that have no pictures, which a choice among the detector's boxes cannot.
"""

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from einops import einsum
from jaxtyping import Array, Float

_WIDTH, _PLACES = 32, 48
_PACE = 4
"""Scales the tables, so that a few hundred steps can make one word a hundred times likelier."""
_UNIFORM_SHARE = 0.05
"""The chance that is spread evenly over all words and places, for tasks unlike any in training."""
_LEAST_SPREAD = 0.15
_DEGREES_OF_FREEDOM = 6
"""Each place is a Student's t distribution, whose long tails forgive an unusual box."""


_SMALL_INIT = nn.initializers.variance_scaling(0.01, "fan_in", "truncated_normal")


class Expectation(nn.Module):
    @nn.compact
    def __call__(
        self,
        text: Float[Array, "b t d"],
        body: Float[Array, "b t s"],
        fits: Float[Array, "b t n words"],
        layout: Float[Array, "b t n 4"],
    ) -> Float[Array, "b t n"]:
        """The log density of each candidate.

        `body` describes the person's box. `fits` says, from 0 to 1, how well each of the
        detector's words fits a candidate. `layout` is its offset, size and shape beside the person.
        """
        count = fits.shape[-1]
        task = nn.gelu(nn.Dense(2 * _WIDTH, name="task")(text))
        words = nn.softmax(_PACE * nn.Dense(count, kernel_init=_SMALL_INIT, name="words")(task))
        kinds = _PACE * self.param("kinds", nn.initializers.normal(0.05), (count, _WIDTH))
        situation = nn.Dense(_WIDTH, name="situation")(jnp.concatenate([task, body], -1))
        hidden = nn.gelu(situation[..., None, :] + kinds)
        places = nn.softmax(
            _PACE * nn.Dense(_PLACES, kernel_init=_SMALL_INIT, name="places")(hidden)
        )
        joint = (1 - _UNIFORM_SHARE) * words[..., None] * places + _UNIFORM_SHARE / count / _PLACES

        centres = self.param("centres", nn.initializers.normal(0.6), (_PLACES, 4))
        spreads = self.param("spreads", nn.initializers.constant(-0.25), (_PLACES, 4))
        spreads = jnp.exp(_PACE * spreads) + _LEAST_SPREAD
        squares = jnp.square((layout[..., None, :] - centres) / spreads).sum(-1)
        power = -(_DEGREES_OF_FREEDOM + 4) // 2
        densities = (1 + squares / _DEGREES_OF_FREEDOM) ** power / spreads.prod(-1)
        chances = einsum(fits, joint, "b t n w, b t w k -> b t n k")
        return jnp.log((chances * densities).sum(-1) + np.float32(1e-12))
