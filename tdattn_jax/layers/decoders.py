"""From coarse features to the logits of maps."""

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Float

from tdattn_jax.layers.convolution import Conv, TransposedConv, upsample
from tdattn_jax.layers.mode import Mode
from tdattn_jax.layers.normalization import batch_norm, layer_norm


class TransposedDecoder(nn.Module):
    """Five transposed convolutions, back to the size of the frame (Nan et al., Eq. 6)."""

    mode: Mode

    @nn.compact
    def __call__(self, x: Float[Array, "n h w c"]) -> Float[Array, "n 32*h 32*w 1"]:
        mode, channels = self.mode, x.shape[-1]
        x = TransposedConv(channels, mode, name="up0")(x)
        for index, divisor in enumerate((2, 2, 4, 8, None)):

            def block(
                _: nn.Module, x: Array, index: int = index, divisor: int | None = divisor
            ) -> Array:
                x = nn.leaky_relu(batch_norm(mode, f"norm{index}")(x))
                if divisor:
                    return TransposedConv(channels // divisor, mode, name=f"up{index + 1}")(x)
                return Conv(1, 3, mode, name="logit")(x)

            x = mode.maybe_remat(block)(self, x)
        return x.astype(jnp.float32)


class LightDecoder(nn.Module):
    """One upsampling, sharpened by finer features from the encoder."""

    maps: int
    mode: Mode
    width: int = 24

    @nn.compact
    def __call__(
        self, x: Float[Array, "n h w c"], skip: Float[Array, "n 2*h 2*w s"]
    ) -> Float[Array, "n 2*h 2*w maps"]:
        mode = self.mode
        coarse = Conv(self.width, 1, mode, name="coarse")(layer_norm(mode, "norm")(x))
        x = upsample(coarse, mode.wrap) + Conv(self.width, 1, mode, name="fine")(skip)
        x += Conv(self.width, 3, mode, name="blend")(nn.relu(x))
        logits = Conv(self.maps, 1, mode, kernel_init=nn.initializers.zeros, name="logit")(x)
        return logits.astype(jnp.float32)
