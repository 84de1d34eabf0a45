"""VGG-16 (Simonyan and Zisserman, 2015) without its last pooling, with torchvision's names."""

from dataclasses import replace

import flax.linen as nn
from jaxtyping import Array, Float

from tdattn_jax.layers.convolution import Conv, max_pool
from tdattn_jax.layers.mode import Mode

_STAGES = (
    (64, (0, 2)),
    (128, (5, 7)),
    (256, (10, 12, 14)),
    (512, (17, 19, 21)),
    (512, (24, 26, 28)),
)


class _Stage(nn.Module):
    width: int
    layers: tuple[int, ...]
    mode: Mode

    @nn.compact
    def __call__(self, x: Float[Array, "n h w c"]) -> Float[Array, "n H W width"]:
        x = max_pool(x, 2, self.mode) if self.layers[0] else x
        for layer in self.layers:
            x = nn.relu(Conv(self.width, 3, self.mode, name=f"features.{layer}")(x))
        return x


class Vgg16(nn.Module):
    mode: Mode
    frozen: int = 0

    @nn.compact
    def __call__(self, x: Float[Array, "n h w 3"]) -> dict[int, Array]:
        """The output of each stage, by its stride."""
        outputs = {}
        for stage, (width, layers) in enumerate(_STAGES):
            mode = replace(self.mode, training=False) if stage < self.frozen else self.mode
            x = mode.maybe_remat(_Stage)(width, layers, mode, name=f"stage{stage + 1}")(x)
            outputs[2**stage] = x
        return outputs
