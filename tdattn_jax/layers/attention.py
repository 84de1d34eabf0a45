"""Self-attention between the positions of a feature map."""

import flax.linen as nn
import jax.numpy as jnp
from einops import einsum, rearrange
from jaxtyping import Array, Float

from tdattn_jax.layers.mode import Mode
from tdattn_jax.layers.precision import dense


class SpatialAttention(nn.Module):
    """One head, added to its input with a gain that starts at 0 (Zhang et al., SAGAN)."""

    mode: Mode

    @nn.compact
    def __call__(self, x: Float[Array, "n h w c"]) -> Float[Array, "n h w c"]:
        dtype, channels = self.mode.dtype, x.shape[-1]
        places = rearrange(x, "n h w c -> n (h w) c")
        query = nn.Dense(channels // 8, dtype=dtype, name="query")(places)
        key = nn.Dense(channels // 8, dtype=dtype, name="key")(places)
        value = dense(channels, self.mode.operands, "value", dtype)(places)
        weights = nn.softmax(einsum(query, key, "n q c, n k c -> n q k").astype(jnp.float32))
        gain = self.param("gain", nn.initializers.zeros, ()).astype(dtype)
        return x + gain * (weights.astype(dtype) @ value).reshape(x.shape)
