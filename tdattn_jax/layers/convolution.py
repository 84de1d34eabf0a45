"""Convolution, pooling and upsampling, with PyTorch's padding and an optional 360° seam.

On a CPU, XLA differentiates a transposed convolution, or any convolution inside a loop, 20 to 60
times slower than a matrix product. There the same parameters run in other forms, which a test holds equal.
"""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
from einops import rearrange
from jax import lax
from jaxtyping import Array, Float

from tdattn_jax.layers.mode import Mode
from tdattn_jax.layers.winograd import winograd

_LAYOUT = ("NHWC", "HWIO", "NHWC")


def pad(
    x: Float[Array, "n h w c"], margin: int, wrap: bool, value: float = 0.0
) -> Float[Array, "n H W c"]:
    if wrap:
        x = jnp.pad(x, ((0, 0), (0, 0), (margin, margin), (0, 0)), mode="wrap")
    sides = (0, 0) if wrap else (margin, margin)
    return jnp.pad(x, ((0, 0), (margin, margin), sides, (0, 0)), constant_values=value)


def shifts(x: Float[Array, "n h w c"], size: int, stride: int = 1) -> list[Array]:
    """What each position of a sliding window sees, in row-major order."""
    n, height, width, channels = x.shape
    return [
        lax.slice(
            x,
            (0, row, column, 0),
            (n, row + height - size + 1, column + width - size + 1, channels),
            (1, stride, stride, 1),
        )
        for row in range(size)
        for column in range(size)
    ]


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
        if mode.cpu and (self.in_loop or self.size == 1):
            patches = jnp.concatenate(shifts(pad(x, margin, mode.wrap), self.size, self.stride), -1)
            y = patches @ kernel.reshape(-1, self.features)
        elif (
            mode.cpu and self.features == self.stride == 1
        ):  # Multiply first, and shift the few results.
            taps = shifts(pad(x @ kernel.reshape(self.size**2, -1).T, margin, mode.wrap), self.size)
            y = jnp.stack([tap[..., n : n + 1] for n, tap in enumerate(taps)]).sum(0)
        elif mode.cpu and not mode.training and self._suits_winograd(x):
            x = jnp.pad(x, ((0, 0), (0, 0), (1, 1), (0, 0)), mode="wrap") if mode.wrap else x
            y = winograd(x, kernel, margin=0 if mode.wrap else 1)
        else:
            x, margin = (pad(x, margin, wrap=True), 0) if mode.wrap else (x, margin)
            y = lax.conv_general_dilated(
                x, kernel, (self.stride,) * 2, [(margin, margin)] * 2, dimension_numbers=_LAYOUT
            )
        if self.use_bias:
            y += self.param("bias", nn.initializers.zeros, (self.features,)).astype(mode.dtype)
        return y

    def _suits_winograd(self, x: Array) -> bool:
        """Only where the product outweighs transforming the input and the kernel."""
        n, height, width, channels = x.shape
        wide = min(channels, self.features) >= 64
        return (self.size, self.stride) == (3, 1) and wide and n * height * width >= 4 * channels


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
        return _transposed_on_cpu(x, kernel)


@jax.custom_vjp
def _transposed_on_cpu(x: Array, kernel: Array) -> Array:
    # Each 2×2 block of outputs depends on one 2×2 block of inputs.
    taps = rearrange(kernel, "(i a) (j b) c f -> i j c (a b f)", a=2, b=2)[::-1, ::-1]
    blocks = lax.conv_general_dilated(x, taps, (1, 1), [(1, 1)] * 2, dimension_numbers=_LAYOUT)
    return rearrange(blocks, "n h w (a b f) -> n (h a) (w b) f", a=2, b=2)[:, 1:-1, 1:-1]


def _transposed_gradients(kept: tuple[Array, Array], dy: Array) -> tuple[Array, Array]:
    """It is the adjoint of a strided convolution, which XLA runs and differentiates quickly."""
    x, kernel = kept

    def strided(kernel: Array) -> Array:
        turned = kernel.swapaxes(2, 3)
        return lax.conv_general_dilated(dy, turned, (2, 2), [(1, 1)] * 2, dimension_numbers=_LAYOUT)

    dx, pull_back = jax.vjp(strided, kernel)
    return dx, pull_back(x)[0]


_transposed_on_cpu.defvjp(lambda *given: (_transposed_on_cpu(*given), given), _transposed_gradients)


def max_pool(x: Float[Array, "n h w c"], size: int, mode: Mode) -> Float[Array, "n h/2 w/2 c"]:
    """Halves the size."""
    x = pad(x, (size - 1) // 2, mode.wrap, -jnp.inf)
    if mode.portable or (mode.cpu and mode.training):
        return functools.reduce(lambda a, b: jnp.where(a >= b, a, b), shifts(x, size, stride=2))
    return nn.max_pool(x, (size, size), strides=(2, 2))


def upsample(x: Float[Array, "n h w c"], wrap: bool) -> Float[Array, "n 2*h 2*w c"]:
    """Doubles the size bilinearly."""
    x = jnp.concatenate([x[:, :1], x, x[:, -1:]], 1)
    first, last = x[:, :, :1], x[:, :, -1:]
    x = jnp.concatenate([last, x, first] if wrap else [first, x, last], 2)
    rows = [0.75 * x[:, 1:-1] + 0.25 * neighbour for neighbour in (x[:, :-2], x[:, 2:])]
    x = rearrange(rows, "two n h w c -> n (h two) w c")
    columns = [0.75 * x[:, :, 1:-1] + 0.25 * side for side in (x[:, :, :-2], x[:, :, 2:])]
    return rearrange(columns, "two n h w c -> n h (w two) c")
