"""Feature-wise linear modulation (Perez et al., 2018): how words change what is seen."""

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Float

from tdattn_jax.layers.convolution import Conv
from tdattn_jax.layers.mode import Mode
from tdattn_jax.layers.normalization import layer_norm


class FilmBlock(nn.Module):
    """A residual block whose hidden channels are scaled and shifted by a sentence vector."""

    mode: Mode
    size: int = 3

    @nn.compact
    def __call__(
        self, x: Float[Array, "n h w c"], words: Float[Array, "n d"] | None
    ) -> Float[Array, "n h w c"]:
        mode, channels = self.mode, x.shape[-1]
        y = Conv(channels, self.size, mode, name="look")(layer_norm(mode, "norm")(x))
        if words is not None:
            film = nn.Dense(2 * channels, use_bias=False, dtype=mode.dtype, name="film")(words)
            scale, shift = jnp.split(film[:, None, None], 2, axis=-1)
            y = y * (1 + scale) + shift
        return x + Conv(channels, 1, mode, name="mix")(nn.relu(y))


def add_global_max_context(x: Float[Array, "n h w c"], mode: Mode) -> Float[Array, "n h w c"]:
    """Tells every position the strongest evidence anywhere, so that one cue can overrule another.

    Call it in a compact module.
    """
    return x + Conv(x.shape[-1], 1, mode, name="rivals")(x.max((1, 2), keepdims=True)) / 4
