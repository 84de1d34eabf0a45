"""The default presets' trunk: a backbone's middle stages, projected to one narrow feature map."""

import jax.numpy as jnp
from einops import reduce
from jaxtyping import Array, Float, Key, UInt8

from tdattn_jax.backbones.imagenet import backbone, normalise
from tdattn_jax.configs.schema import ModelConfig
from tdattn_jax.layers import noise
from tdattn_jax.layers.convolution import Conv, upsample
from tdattn_jax.layers.mode import Mode


def light_trunk(
    image: UInt8[Array, "n H W 3"] | dict[int, Array],
    config: ModelConfig,
    mode: Mode,
    keys: Key[Array, "clips"] | None,
) -> tuple[Float[Array, "n h w width"], Float[Array, "n 2*h 2*w s"]]:
    """Features at stride 16, and the backbone's own at stride 8. Call it in a compact module.

    In place of the `image`, it takes the backbone's features by their stride.
    """
    if isinstance(image, dict):
        features = {stride: x.astype(mode.dtype) for stride, x in image.items()}
    else:
        features = backbone(config, mode, config.stride)(normalise(image))
    features = {stride: config.trunk_gain * x for stride, x in features.items()}
    if keys is not None and (rate := config.trunk_dropout):
        features = {s: noise.drop_channels(x, keys, 100 + s, rate) for s, x in features.items()}

    def project(x: Array, name: str) -> Array:
        """What stands out from the rest of the frame."""
        return Conv(config.width, 1, mode, name=name)(x - x.mean((1, 2), keepdims=True))

    # Early features say what colour and shape a thing is; late ones what it is.
    early = reduce(features[8], "n (h 2) (w 2) c -> n h w c", "mean")
    x = project(jnp.concatenate([early, features[16]], -1), "image")
    if 32 in features:
        x += upsample(project(features[32] / 8, "deep"), mode.wrap)
    return x, features[8]
