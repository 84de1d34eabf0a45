"""A frozen backbone on its own, so that each frame's features can be computed once and kept."""

import functools
import threading
from collections.abc import Callable

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt8

from tdattn_jax.backbones.imagenet import backbone, is_frozen, normalise, with_pretrained
from tdattn_jax.configs.schema import ModelConfig
from tdattn_jax.core.types import Tree
from tdattn_jax.layers.mode import Mode
from tdattn_jax.layers.traces import jit_with_disk_cache, variable_shapes

_FINEST = 8
"""The light trunk reads no features of a smaller stride."""
_REMEMBERED = 16
"""Pictures whose features are kept, since clips often share a picture."""
_LOADING = threading.Lock()


class _Trunk(nn.Module):
    config: ModelConfig
    mode: Mode

    @nn.compact
    def __call__(self, image: UInt8[Array, "H W 3"]) -> dict[str, Array]:
        """The strides are text, since a trace on disk can have no other keys."""
        found = backbone(self.config, self.mode, self.config.stride)(normalise(image[None]))
        return {
            str(stride): x[0].astype(jnp.float16)
            for stride, x in found.items()
            if stride >= _FINEST
        }


def is_fixed(config: ModelConfig) -> bool:
    """Whether the backbone has pretrained weights, and training changes none of them."""
    last_stage = 5 if config.backbone == "vgg16" else {16: 3, 32: 4}[config.stride]
    frozen = is_frozen(("backbone", f"stage{last_stage}"), config)
    return frozen and config.backbone_weights != "random"


@functools.cache
def feature_shapes(config: ModelConfig, size: tuple[int, int]) -> dict[int, tuple[int, ...]]:
    image = np.zeros((*size, 3), np.uint8)
    features, _ = jax.eval_shape(_Trunk(config, Mode()).init_with_output, jax.random.key(0), image)
    return {int(stride): x.shape for stride, x in features.items()}


def frozen_features(
    config: ModelConfig, image: UInt8[np.ndarray, "H W 3"], wrap: bool
) -> dict[int, Float[np.ndarray, "h w c"]]:
    """By their stride, in float16."""
    return _remembered(config, wrap, image.shape, image.tobytes())


@functools.lru_cache(_REMEMBERED)
def _remembered(
    config: ModelConfig, wrap: bool, shape: tuple[int, ...], pixels: bytes
) -> dict[int, np.ndarray]:
    with _LOADING:
        run = _loaded(config, wrap, shape)
    features = run(np.frombuffer(pixels, np.uint8).reshape(shape))
    return {int(stride): np.asarray(x) for stride, x in features.items()}


@functools.lru_cache(1)
def _loaded(config: ModelConfig, wrap: bool, shape: tuple[int, ...]) -> Callable[..., Tree]:
    trunk = _Trunk(config, Mode(cpu=jax.default_backend() == "cpu", wrap=wrap))
    shapes = variable_shapes(trunk, np.zeros(shape, np.uint8))
    variables = with_pretrained(shapes, config, "--set model.backbone_weights=FOLDER")
    return functools.partial(jit_with_disk_cache(_Trunk.apply, trunk), jax.device_put(variables))
