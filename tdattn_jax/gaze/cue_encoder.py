"""How the network weighs its cue maps."""

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from einops import reduce
from jaxtyping import Array, Float, Int8, Key

from tdattn_jax.configs.gaze import GazeModel
from tdattn_jax.gaze.cues import CUE_SETS
from tdattn_jax.gaze.thing_cues import EMBEDDING_UNITS
from tdattn_jax.layers import noise
from tdattn_jax.layers.convolution import Conv
from tdattn_jax.layers.mode import Mode

_WIDTH = 32
_APPEARANCE_GAIN = 16
"""Brings an embedding's numbers to about the size of the backbone's features."""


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
        # Some sets are blank in some studies, such as motion in photos. Weights that training never
        # touched must not turn them into noise later, so they start at 0 beside a set that is not.
        always = {name for name in self.sets if not CUE_SETS[name].may_be_blank} or {*self.sets}
        starts = {name: Conv.kernel_init if name in always else zeros for name in self.sets}
        y = nn.relu(
            sum(Conv(_WIDTH, 1, mode, kernel_init=starts[n], name=n)(part) for n, part in parts)
        )

        coarse = reduce(y, "n (h 2) (w 2) c -> n h w c", "mean")
        x += Conv(x.shape[-1], 1, mode, kernel_init=zeros, name="coarse")(coarse)
        return x, fine + Conv(fine.shape[-1], 1, mode, kernel_init=zeros, name="fine")(y)


class AppearanceEncoder(nn.Module):
    """What the detector's embeddings add to the features `x`. It too starts at nothing."""

    config: GazeModel
    mode: Mode

    @nn.compact
    def __call__(
        self,
        appearance: Int8[Array, "n h w d"],
        x: Float[Array, "n h w c"],
        keys: Key[Array, "clips"] | None,
    ) -> Float[Array, "n h w c"]:
        y = appearance.astype(self.mode.dtype) * (_APPEARANCE_GAIN / EMBEDDING_UNITS)
        y -= y.mean((1, 2), keepdims=True)
        if keys is not None and self.config.trunk_dropout:
            y = noise.drop_channels(y, keys, 200, self.config.trunk_dropout)
        return Conv(x.shape[-1], 1, self.mode, kernel_init=nn.initializers.zeros, name="embed")(y)
