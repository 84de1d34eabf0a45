"""ResNet (He et al., 2016), with torchvision's layout and names."""

from dataclasses import replace

import flax.linen as nn
from jaxtyping import Array, Float

from tdattn_jax.layers.convolution import Conv, max_pool
from tdattn_jax.layers.mode import Mode
from tdattn_jax.layers.normalization import batch_norm


class BasicBlock(nn.Module):
    width: int
    stride: int
    mode: Mode

    @nn.compact
    def __call__(self, x: Float[Array, "n h w c"]) -> Float[Array, "n H W width"]:
        mode = self.mode
        y = Conv(self.width, 3, mode, self.stride, use_bias=False, name="conv1")(x)
        y = nn.relu(batch_norm(mode, "bn1")(y))
        y = batch_norm(mode, "bn2")(Conv(self.width, 3, mode, use_bias=False, name="conv2")(y))
        if x.shape != y.shape:
            x = Conv(self.width, 1, mode, self.stride, use_bias=False, name="downsample.0")(x)
            x = batch_norm(mode, "downsample.1")(x)
        return nn.relu(x + y)


class ResNet(nn.Module):
    """ResNet-18's first `stages`. The first `frozen` of them keep their batch statistics."""

    mode: Mode
    stages: int = 4
    frozen: int = 0

    @nn.compact
    def __call__(self, x: Float[Array, "n h w c"]) -> list[Array]:
        """The output of each stage, at strides 4, 8, 16 and 32."""
        fixed = replace(self.mode, training=False)
        mode = fixed if self.frozen else self.mode
        x = Conv(64, 7, mode, stride=2, use_bias=False, name="conv1")(x)
        x = nn.relu(max_pool(batch_norm(mode, "bn1")(x), 3, mode))
        outputs = []
        for stage in range(self.stages):
            mode = fixed if stage < self.frozen else self.mode
            for block in range(2):
                stride = 2 if stage and not block else 1
                x = BasicBlock(64 * 2**stage, stride, mode, name=f"layer{stage + 1}.{block}")(x)
            outputs.append(x)
        return outputs


def stage_of(layer: str) -> int:
    """The stage, from 1, of a top-level layer. The stem belongs to the first."""
    return int(layer[5]) if layer.startswith("layer") else 1
