"""A first guess at the gaze: a weighted sum of cue maps, which the network then corrects."""

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from tdattn_jax.gaze.cues import CUE_SETS

_PACE = 12
"""Scales the parameters, so that a few hundred steps can change a weight tenfold."""
_FLOOR = 0.05


class CueMixture(nn.Module):
    """One positive weight for each map of the `mixed` sets. A small study can set so few."""

    sets: tuple[str, ...]

    @nn.compact
    def __call__(self, cues: Float[Array, "n h w cues"]) -> Float[Array, "n h w 1"]:
        """Logits."""
        ends = np.cumsum([len(CUE_SETS[name].names) for name in self.sets])
        total = jnp.full((*cues.shape[:-1], 1), _FLOOR)
        for name, maps in zip(self.sets, jnp.split(cues, ends[:-1], -1), strict=True):
            if CUE_SETS[name].mixed:
                weights = jnp.exp(_PACE * self.param(name, nn.initializers.zeros, maps.shape[-1:]))
                total += (maps.astype(jnp.float32) * weights).sum(-1, keepdims=True)
        return jnp.log(total)
