"""ResNet (He et al., 2016), with torchvision's layout and names."""

from dataclasses import replace

import flax.linen as nn
from jaxtyping import Array, Float

from tdattn_jax.layers.convolution import Conv, max_pool
from tdattn_jax.layers.mode import Mode
from tdattn_jax.layers.normalization import batch_norm

_BLOCKS = {18: (2, 2, 2, 2), 50: (3, 4, 6, 3)}


class Block(nn.Module):
    """Two 3×3 convolutions, or one between two 1×1s that narrow and widen four times."""

    width: int
    stride: int
    bottleneck: bool
    mode: Mode

    @nn.compact
    def __call__(self, x: Float[Array, "n h w c"]) -> Float[Array, "n H W C"]:
        mode, width = self.mode, self.width
        layers = [(width, 3, self.stride), (width, 3, 1)]
        if self.bottleneck:
            layers = [(width, 1, 1), (width, 3, self.stride), (4 * width, 1, 1)]
        y = x
        for number, (features, size, stride) in enumerate(layers, 1):
            y = nn.relu(y) if number > 1 else y
            y = Conv(features, size, mode, stride, use_bias=False, name=f"conv{number}")(y)
            y = batch_norm(mode, f"bn{number}")(y)
        if x.shape != y.shape:
            x = Conv(y.shape[-1], 1, mode, self.stride, use_bias=False, name="downsample.0")(x)
            x = batch_norm(mode, "downsample.1")(x)
        return nn.relu(x + y)


class ResNet(nn.Module):
    """ResNet-18 or -50, as far as `stride`. Its first `frozen` stages keep their statistics."""

    mode: Mode
    depth: int = 18
    stride: int = 32
    frozen: int = 0

    @nn.compact
    def __call__(self, x: Float[Array, "n h w c"]) -> dict[int, Array]:
        """The output of each stage, by its stride."""
        fixed = replace(self.mode, training=False)
        mode = fixed if self.frozen else self.mode

        def stem(_: nn.Module, x: Array) -> Array:
            x = Conv(64, 7, mode, stride=2, use_bias=False, name="conv1")(x)
            return nn.relu(max_pool(batch_norm(mode, "bn1")(x), 3, mode))

        x = mode.maybe_remat(stem, cheap=True)(self, x)
        outputs = {}
        for stage, blocks in enumerate(_BLOCKS[self.depth][: self.stride.bit_length() - 2]):
            mode = fixed if stage < self.frozen else self.mode
            for block in range(blocks):
                stride, name = 2 if stage and not block else 1, f"layer{stage + 1}.{block}"
                x = mode.maybe_remat(Block)(
                    64 * 2**stage, stride, self.depth == 50, mode, name=name
                )(x)
            outputs[4 * 2**stage] = x
        return outputs
