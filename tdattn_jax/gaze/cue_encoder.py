"""How the network weighs its cue maps."""

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from einops import reduce
from jaxtyping import Array, Float

from tdattn_jax.gaze.cues import CUE_SETS
from tdattn_jax.layers.convolution import Conv
from tdattn_jax.layers.mode import Mode

_WIDTH = 32


class CueEncoder(nn.Module):
    """Adds the cues to the trunk's features. It starts by adding nothing, so that `--init` can
    give them to a network that had none.
    """

    sets: tuple[str, ...]
    mode: Mode

    @nn.compact
    def __call__(
        self,
        cues: Float[Array, "n 2*h 2*w cues"],
        x: Float[Array, "n h w c"],
        fine: Float[Array, "n 2*h 2*w s"],
    ) -> tuple[Float[Array, "n h w c"], Float[Array, "n 2*h 2*w s"]]:
        mode, zeros = self.mode, nn.initializers.zeros
        ends = np.cumsum([len(CUE_SETS[name].names) for name in self.sets])
        parts = zip(self.sets, jnp.split(cues, ends[:-1], -1), strict=True)
        y = nn.relu(sum(Conv(_WIDTH, 1, mode, name=name)(part) for name, part in parts))

        coarse = reduce(y, "n (h 2) (w 2) c -> n h w c", "mean")
        x += Conv(x.shape[-1], 1, mode, kernel_init=zeros, name="coarse")(coarse)
        return x, fine + Conv(fine.shape[-1], 1, mode, kernel_init=zeros, name="fine")(y)
