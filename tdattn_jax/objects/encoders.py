"""The bottom-up half of the network: frame, pose and flow to one feature map."""

from typing import Any

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from einops import rearrange
from jaxtyping import Array, Float

from tdattn_jax.backbones.imagenet import backbone, normalise
from tdattn_jax.backbones.light import light_trunk
from tdattn_jax.configs.objects import ObjectsConfig
from tdattn_jax.core.types import Arrays
from tdattn_jax.layers.attention import SpatialAttention
from tdattn_jax.layers.convolution import Conv
from tdattn_jax.layers.mode import Mode
from tdattn_jax.layers.normalization import batch_norm, layer_norm
from tdattn_jax.objects import cues
from tdattn_jax.perception.flow import FLOW_UNITS


class ThreeStreamEncoder(nn.Module):
    """A ResNet and self-attention for each cue, summed (Eq. 1), then refined."""

    config: ObjectsConfig
    mode: Mode

    @nn.compact
    def __call__(self, frames: Arrays, keys: Any) -> tuple[Float[Array, "n h w c"], None]:
        model, mode = self.config.model, self.mode
        streams = {"": normalise(frames["image"])}
        if model.pose:
            streams["_pose"] = cues.skeleton_mask(frames["pose"], *self.config.data.size)[..., None]
        if model.flow:
            streams["_flow"] = frames["flow"] / FLOW_UNITS
        aligned = []
        for suffix, x in streams.items():
            x = backbone(model, mode, 32, suffix)(x)[32]
            aligned.append(SpatialAttention(mode, name=f"attention{suffix}")(x))
        # One pass over all streams, so that the running statistics are the ones training used.
        fused = nn.relu(batch_norm(mode, "fusion_norm")(jnp.stack(aligned))).sum(0)

        refine, x = Conv(fused.shape[-1], 3, mode, use_bias=False, name="refine"), fused
        for index in range(2):
            x = nn.relu(batch_norm(mode, f"refine_norm{index}")(refine(x)))
        x = Conv(model.width, 1, mode, use_bias=False, name="project")(fused + x)
        return nn.relu(batch_norm(mode, "project_norm")(x)), None


class LightEncoder(nn.Module):
    """One trunk to stride 16, plus a linear stem for each cue. Also returns stride-8 features."""

    config: ObjectsConfig
    mode: Mode

    @nn.compact
    def __call__(
        self, frames: Arrays, keys: Any
    ) -> tuple[Float[Array, "n h w c"], Float[Array, "n H W s"]]:
        model, mode = self.config.model, self.mode
        x, fine = light_trunk(frames["image"], model, mode, keys)
        x, (_, height, width, _) = layer_norm(mode, "norm")(x), x.shape

        def stem(x: Array, name: str) -> Array:
            cells = rearrange(x, "n (h a) (w b) c -> n h w (a b c)", h=height, w=width)
            return Conv(model.width, 1, mode, name=name)(cells)

        x += stem(np.stack(np.broadcast_arrays(*cues.grid(height, width)), -1)[None] - 0.5, "place")
        if model.pose:
            x += 2 * stem(cues.pose_fields(frames["pose"], *frames["flow"].shape[1:3]), "pose")
        if model.flow:
            x += 2 * stem(cues.flow_fields(frames["flow"]), "flow")
        return SpatialAttention(mode, name="attention")(x), fine
