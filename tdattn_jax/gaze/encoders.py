"""From a frame to the features V."""

from typing import Any

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from einops import repeat
from jaxtyping import Array, Float, UInt8

from tdattn_jax.backbones.imagenet import backbone, normalise
from tdattn_jax.backbones.light import light_trunk
from tdattn_jax.configs.gaze import GazeModel
from tdattn_jax.geometry.sphere import centres
from tdattn_jax.layers.convolution import Conv, local_mean, max_pool
from tdattn_jax.layers.mode import Mode


class AttentiveEncoder(nn.Module):
    """The backbone to stride 16, boosted where a small branch expects attention (ACLNet)."""

    config: GazeModel
    mode: Mode

    @nn.compact
    def __call__(self, image: UInt8[Array, "n H W 3"], keys: Any) -> tuple[Array, Array]:
        mode = self.mode
        features = backbone(self.config, mode, stride=16)(normalise(image))
        x = branch = features[16]
        for index in range(2):
            branch = nn.relu(Conv(64, 1, mode, name=f"narrow{index}")(max_pool(branch, 3, mode)))
            branch = nn.relu(Conv(128, 3, mode, name=f"widen{index}")(branch))
        attention = nn.sigmoid(nn.relu(Conv(1, 1, mode, name="attention")(branch)))
        attention = repeat(attention, "n h w 1 -> n (h 4) (w 4) 1")
        return x + x * attention[:, : x.shape[1], : x.shape[2]], features[8]


class LightEncoder(nn.Module):
    """The trunk that `objects` has, told where each position is: on a sphere, only how high."""

    config: GazeModel
    mode: Mode

    @nn.compact
    def __call__(
        self, image: UInt8[Array, "n H W 3"] | dict[int, Array], keys: Any
    ) -> tuple[Float[Array, "n h w c"], Float[Array, "n 2*h 2*w s"]]:
        x, fine = light_trunk(image, self.config, self.mode, keys)
        down, across = (2 * centres(cells) - 1 for cells in x.shape[1:3])
        place = np.stack(np.broadcast_arrays(down[:, None], across * (not self.mode.wrap)), -1)
        place = np.concatenate([place, 2 * place**2], -1)[None]
        stem = Conv(x.shape[-1], 1, self.mode, kernel_init=nn.initializers.zeros, name="place")
        x = 3 * x + stem(jnp.asarray(place))
        # What shares a position's row, column and surroundings: axes, captions, the horizon.
        active = nn.relu(x)
        contexts = {
            "row": active.mean(2, keepdims=True),
            "column": active.mean(1, keepdims=True),
            "around": local_mean(active, 7, self.mode.wrap),
        }
        for name, context in contexts.items():
            x += Conv(x.shape[-1], 1, self.mode, name=name)(context)
        return x, fine
