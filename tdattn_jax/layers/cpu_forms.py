"""Convolutions and their gradients, in the forms that XLA runs fast on a CPU.

XLA differentiates a transposed convolution, or any convolution inside a loop, 20 to 60 times slower
than a matrix product, and finds a large map's kernel gradient 2 to 3 times slower.
"""

import functools
import math

import jax
import jax.numpy as jnp
from einops import rearrange
from jax import lax
from jaxtyping import Array, Float

from tdattn_jax.layers import winograd
from tdattn_jax.layers.precision import copied

Margins = tuple[int, int]
"""Zeros around the rows, and around the columns."""
_LARGE, _CACHED = 28 * 28, 128 * 128
"""In pixels."""


def native(x: Array, kernel: Array, stride: int, margins: Margins) -> Array:
    padding, layout = [(margin, margin) for margin in margins], ("NHWC", "HWIO", "NHWC")
    return lax.conv_general_dilated(x, kernel, (stride, stride), padding, dimension_numbers=layout)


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


def by_slices(x: Array, kernel: Array, stride: int, margins: Margins) -> Array:
    """Shifted slices times a matrix. With one output, it multiplies first and then shifts."""
    size, _, _, features = kernel.shape
    if features > 1:
        return patches(x, size, stride, margins) @ kernel.reshape(-1, features)
    products = jnp.split(padded(x @ kernel.reshape(size**2, -1).T, margins), size**2, -1)
    return jnp.stack([shifts(y, size, stride)[tap] for tap, y in enumerate(products)]).sum(0)


@functools.partial(jax.custom_vjp, nondiff_argnums=(2, 3))
def convolve(x: Array, kernel: Array, stride: int, margins: Margins) -> Array:
    """By Winograd's method where the work outweighs the transforms and a slower start-up."""
    pixels, pairs = math.prod(x.shape[:3]), math.prod(kernel.shape[2:])
    narrow = pairs == 64 * 64 and pixels >= 56 * 56  # The native form is slowest here.
    if _wide(kernel, stride) and (narrow or (pixels >= 14 * 14 and pixels * pairs > 1e8)):
        return winograd.convolve(x, kernel, margins)
    return native(x, kernel, stride, margins)


def _gradients(
    stride: int, margins: Margins, kept: tuple[Array, Array], dy: Array
) -> tuple[Array, Array]:
    x, kernel = kept
    if stride == 1:
        rows, columns = (len(kernel) - 1 - margin for margin in margins)
        dx = convolve(dy, copied(kernel[::-1, ::-1].swapaxes(2, 3)), 1, (rows, columns))
    else:
        (dx,) = jax.vjp(lambda x: native(x, kernel, stride, margins), x)[1](dy)
    both = dx, _kernel_gradient(x, kernel, stride, margins, dy)
    return lax.optimization_barrier(both)  # Or the second waits, and holds on to `dy`.


convolve.defvjp(lambda x, kernel, *rest: (convolve(x, kernel, *rest), (x, kernel)), _gradients)


def _kernel_gradient(x: Array, kernel: Array, stride: int, margins: Margins, dy: Array) -> Array:
    """Matrix products, over as many frames at a time as the processor's cache holds."""
    size, wide, pixels = len(kernel), _wide(kernel, stride), dy.shape[1] * dy.shape[2]
    if not wide and (pixels < _LARGE or x.shape[-1] < 16):
        return jax.vjp(lambda kernel: native(x, kernel, stride, margins), kernel)[1](dy)[0]

    def add(total: Array, group: tuple[Array, ...]) -> tuple[Array, None]:
        x, dy = group
        if wide:
            return total + winograd.kernel_gradient(x, dy, size, margins), None
        seen = patches(x, size, stride, margins)
        return total + jnp.einsum("nhwc,nhwf->cf", seen, dy).reshape(kernel.shape), None

    most = max(1, _CACHED // pixels) if wide else 1
    frames = max(count for count in range(1, most + 1) if len(x) % count == 0)
    groups = tuple(rearrange(z, "(g n) ... -> g n ...", n=frames) for z in (x, dy))
    return lax.scan(add, jnp.zeros_like(kernel), groups, unroll=frames == len(x))[0]


def _wide(kernel: Array, stride: int) -> bool:
    return stride == 1 and len(kernel) in (2, 3) and min(kernel.shape[2:]) >= 64


def transposed(x: Array, kernel: Array) -> Array:
    """4×4 with stride 2. Each 2×2 block of outputs depends on one 2×2 block of inputs."""
    taps = rearrange(kernel, "(i a) (j b) c f -> i j c (a b f)", a=2, b=2)[::-1, ::-1]
    blocks = convolve(x, copied(taps), 1, (1, 1))
    return copied(rearrange(blocks, "n h w (a b f) -> n (h a) (w b) f", a=2, b=2)[:, 1:-1, 1:-1])


@functools.partial(jax.custom_vjp, nondiff_argnums=(1, 2))
def max_pool(x: Array, size: int, shape: tuple[int, ...]) -> Array:
    """With stride 2, of a padded `x` of that `shape`. Only the winners' places are kept."""
    return _pooled(x, size, shape)[0]


def _pooled(x: Array, size: int, _: tuple[int, ...]) -> tuple[Array, Array]:
    best, *others = shifts(x, size, stride=2)
    winner = jnp.zeros(best.shape, jnp.int8)
    for tap, other in enumerate(others, 1):
        best, winner = jnp.maximum(best, other), jnp.where(other > best, tap, winner)
    return lax.optimization_barrier((best, winner))


def _unpooled(size: int, shape: tuple[int, ...], winner: Array, dy: Array) -> tuple[Array]:
    """Even and odd rows and columns are summed apart, so that no large map is mostly zeros."""
    spare, planes = (size - 1) // 2, [jnp.zeros((), dy.dtype)] * 4
    for tap in range(size**2):
        (down, row), (across, column) = (divmod(place, 2) for place in divmod(tap, size))
        margins = (0, 0), (down, spare - down), (across, spare - across), (0, 0)
        planes[2 * row + column] += jnp.pad(jnp.where(winner == tap, dy, 0), margins)
    dx = rearrange(planes, "(a b) n h w c -> n (h a) (w b) c", a=2)
    return (dx[:, : shape[1], : shape[2]],)


max_pool.defvjp(_pooled, _unpooled)


def padded(x: Array, margins: Margins) -> Array:
    return jnp.pad(x, ((0, 0), (margins[0],) * 2, (margins[1],) * 2, (0, 0)))


def patches(x: Array, size: int, stride: int, margins: Margins) -> Array:
    return jnp.concatenate(shifts(padded(x, margins), size, stride), -1)
