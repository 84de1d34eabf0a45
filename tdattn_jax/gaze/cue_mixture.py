"""A first guess at the gaze: a weighted sum of cue maps, which the network then corrects."""

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from tdattn_jax.gaze.cues import CUE_SETS

_PACE = 12
"""Scales the parameters, so that a few hundred steps can change a weight tenfold."""
_GROUP_PACE = 2
"""Slower for each group's departure from the shared weights, since few people answer wrongly."""
_FLOOR = 0.05


class CueMixture(nn.Module):
    """One positive weight for each map of the `mixed` sets. A small study can set so few."""

    sets: tuple[str, ...]
    groups: int

    @nn.compact
    def __call__(self, cues: Float[Array, "n h w cues"]) -> Float[Array, "n h w groups"]:
        """Logits."""
        ends = np.cumsum([len(CUE_SETS[name].names) for name in self.sets])
        total = jnp.full((*cues.shape[:-1], self.groups), _FLOOR)
        for name, maps in zip(self.sets, jnp.split(cues, ends[:-1], -1), strict=True):
            if CUE_SETS[name].mixed:
                logs = self.param(name, nn.initializers.zeros, (maps.shape[-1], 1 + self.groups))
                weights = jnp.exp(_PACE * logs[:, :1] + _GROUP_PACE * logs[:, 1:])
                total += maps.astype(jnp.float32) @ weights
        return jnp.log(total)
