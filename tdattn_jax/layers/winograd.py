"""3×3 and 2×2 convolutions in fewer multiplications: Winograd's F(4, 3) and F(5, 2), down the rows.

Four rows of a 3×3 convolution come from six of input through six 1×3 convolutions, instead of
twelve (Lavin and Gray, 2016). Doing the same along the columns costs XLA more in copies than it
saves.
"""

import functools
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from einops import einsum
from jax import lax
from jaxtyping import Array, Float

# Polynomials are evaluated at 0, ±1, ±2 and infinity, multiplied there, and interpolated back.
_POINTS = np.array([0.0, 1, -1, 2, -2])


def _evaluation(terms: int) -> np.ndarray:
    return np.vstack([np.vander(_POINTS, terms, increasing=True), np.eye(terms)[-1]])


_INTERPOLATION = np.linalg.inv(_evaluation(6)).T.round(12)


@functools.partial(jax.jit, static_argnames="margins")  # Traced once for all layers of one shape.
def convolve(
    x: Float[Array, "n h w c"], kernel: Float[Array, "k k c f"], margins: tuple[int, int]
) -> Float[Array, "n H W f"]:
    size, layout = len(kernel), ("NHWC", "HWIO", "NHWC")
    tile, height = 7 - size, x.shape[1] + 2 * margins[0] - size + 1
    inputs = _mix(_INTERPOLATION, _rows(x, 6, tile, height, margins[0]))
    kernels, padding = _mix(_evaluation(size), list(kernel)), [(0, 0), (margins[1],) * 2]
    y = sum(
        lax.conv_general_dilated(rows, taps[None], (1, 1), padding, None, None, layout)[:, :, None]
        * weights[:, None, None].astype(x.dtype)
        for rows, taps, weights in zip(inputs, kernels, _evaluation(tile), strict=True)
    )
    return jnp.reshape(y, (len(x), height + -height % tile, -1, kernel.shape[-1]))[:, :height]


def kernel_gradient(
    x: Float[Array, "n h w c"], dy: Float[Array, "n H W f"], size: int, margins: tuple[int, int]
) -> Float[Array, "size size c f"]:
    tile, (_, height, width, _) = 7 - size, dy.shape
    x = jnp.pad(x, ((0, 0), (0, 0), (margins[1],) * 2, (0, 0)))
    inputs = _mix(_INTERPOLATION, _rows(x, 6, tile, height, margins[0]))
    outputs = _mix(_evaluation(tile), _rows(dy, tile, tile, height, 0))
    products = [
        einsum(
            jnp.concatenate([rows[:, :, first : first + width] for first in range(size)], -1),
            changes,
            "n h w c, n h w f -> c f",
        )
        for rows, changes in zip(inputs, outputs, strict=True)
    ]
    return jnp.stack(_mix(_evaluation(size).T, products)).reshape(size, size, -1, dy.shape[-1])


def _rows(x: Array, count: int, tile: int, height: int, margin: int) -> list[Array]:
    """The first, second … row of every tile, for tiles that cover `height` rows of output."""
    spare = -height % tile
    x = jnp.pad(x, ((0, 0), (margin, margin + spare), (0, 0), (0, 0)))
    return [x[:, first : first + height + spare - tile + 1 : tile] for first in range(count)]


def _mix(matrix: np.ndarray, parts: Sequence[Array]) -> list[Array]:
    """A matrix product that skips the zeros, and that XLA fuses."""
    return [
        functools.reduce(jnp.add, (float(w) * x for w, x in zip(row, parts, strict=True) if w))
        for row in matrix
    ]
