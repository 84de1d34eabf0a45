"""Convolution, pooling and upsampling, with PyTorch's padding and an optional 360° seam."""

import functools
from collections.abc import Callable

import flax.linen as nn
import jax.numpy as jnp
from einops import rearrange
from jax import lax
from jax.ad_checkpoint import checkpoint_name
from jaxtyping import Array, Float

from tdattn_jax.layers import cpu_forms, patch_products
from tdattn_jax.layers.mode import CONVOLVED, Mode


def pad(
    x: Float[Array, "n h w c"], margin: int, wrap: bool, value: float = 0.0
) -> Float[Array, "n H W c"]:
    if wrap:
        x = jnp.pad(x, ((0, 0), (0, 0), (margin, margin), (0, 0)), mode="wrap")
    sides = (0, 0) if wrap else (margin, margin)
    return jnp.pad(x, ((0, 0), (margin, margin), sides, (0, 0)), constant_values=value)


class Conv(nn.Module):
    """A square convolution that keeps the size, or divides it by `stride`."""

    features: int
    size: int
    mode: Mode
    stride: int = 1
    use_bias: bool = True
    in_loop: bool = False
    kernel_init: nn.initializers.Initializer = nn.initializers.lecun_normal()

    @nn.compact
    def __call__(self, x: Float[Array, "n h w c"]) -> Float[Array, "n H W features"]:
        mode, margin = self.mode, self.size // 2
        shape = (self.size, self.size, x.shape[-1], self.features)
        kernel = self.param("kernel", self.kernel_init, shape).astype(mode.dtype)
        x = x.astype(mode.dtype)
        if mode.wrap:
            x = jnp.pad(x, ((0, 0), (0, 0), (margin, margin), (0, 0)), mode="wrap")
        y = self._form(kernel)(x, kernel, self.stride, (margin, 0 if mode.wrap else margin))
        y = checkpoint_name(y, CONVOLVED)
        if self.use_bias:
            y += self.param("bias", nn.initializers.zeros, (self.features,)).astype(mode.dtype)
        return y

    @nn.nowrap
    def _form(self, kernel: Array) -> Callable[..., Array]:
        if not self.mode.cpu:
            return cpu_forms.native
        rounded = self.mode.operands == jnp.bfloat16
        if rounded and patch_products.pays(kernel, self.stride, self.in_loop):
            return patch_products.convolve
        thin = self.in_loop or self.size == 1 or self.features == 1
        return cpu_forms.by_slices if thin else cpu_forms.convolve


class TransposedConv(nn.Module):
    """PyTorch's `ConvTranspose2d(kernel_size=4, stride=2, padding=1, bias=False)`."""

    features: int
    mode: Mode

    @nn.compact
    def __call__(self, x: Float[Array, "n h w c"]) -> Float[Array, "n 2*h 2*w features"]:
        shape = (4, 4, x.shape[-1], self.features)
        kernel = self.param("kernel", nn.initializers.lecun_normal(), shape).astype(self.mode.dtype)
        x = x.astype(self.mode.dtype)
        if not self.mode.cpu:
            return lax.conv_transpose(x, kernel[::-1, ::-1], (2, 2), [(2, 2), (2, 2)])
        return checkpoint_name(cpu_forms.transposed(x, kernel), CONVOLVED)


def max_pool(x: Float[Array, "n h w c"], size: int, mode: Mode) -> Float[Array, "n h/2 w/2 c"]:
    """Halves the size."""
    x = pad(x, (size - 1) // 2, mode.wrap, -jnp.inf)
    if mode.portable:
        return functools.reduce(jnp.maximum, cpu_forms.shifts(x, size, stride=2))
    if mode.cpu and mode.training:
        return cpu_forms.max_pool(x, size, x.shape)
    return nn.max_pool(x, (size, size), strides=(2, 2))


def local_mean(x: Float[Array, "n h w c"], size: int, wrap: bool) -> Float[Array, "n h w c"]:
    """Over a window around each cell. Flax's pooling exports to what OpenVINO cannot load."""
    _, height, width, _ = x.shape
    x = pad(x, size // 2, wrap)
    x = functools.reduce(jnp.add, (x[:, row : row + height] for row in range(size)))
    x = functools.reduce(jnp.add, (x[:, :, column : column + width] for column in range(size)))
    return x / size**2


def upsample(x: Float[Array, "n h w c"], wrap: bool) -> Float[Array, "n 2*h 2*w c"]:
    """Doubles the size bilinearly."""
    x = jnp.concatenate([x[:, :1], x, x[:, -1:]], 1)
    first, last = x[:, :, :1], x[:, :, -1:]
    x = jnp.concatenate([last, x, first] if wrap else [first, x, last], 2)
    rows = [0.75 * x[:, 1:-1] + 0.25 * neighbour for neighbour in (x[:, :-2], x[:, 2:])]
    x = rearrange(rows, "two n h w c -> n (h two) w c")
    columns = [0.75 * x[:, :, 1:-1] + 0.25 * side for side in (x[:, :, :-2], x[:, :, 2:])]
    return rearrange(columns, "two n h w c -> n h (w two) c")
