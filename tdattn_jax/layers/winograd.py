"""3×3 and 2×2 convolutions in fewer multiplications, by Winograd's method (Lavin and Gray, 2016).

A 6×6 tile of input gives 4×4 outputs of a 3×3 convolution in 36 products instead of 144, and 5×5
outputs of a 2×2 one instead of 100.
"""

import functools
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from einops import rearrange
from jax import lax
from jaxtyping import Array, Float

# Polynomials are evaluated here and at infinity, multiplied, and interpolated back. The usual
# points, ±1 and ±2, make 3 to 5 times the rounding error.
_POINTS = np.array([0, 0.625, -0.625, 1.5, -1.5])


def _evaluation(terms: int) -> np.ndarray:
    return np.vstack([np.vander(_POINTS, terms, increasing=True), np.eye(terms)[-1]])


_INTERPOLATION = np.linalg.inv(_evaluation(6)).T.round(12)


@functools.partial(jax.jit, static_argnums=2)  # Traced once for all layers of one shape.
def convolve(
    x: Float[Array, "n h w c"], kernel: Float[Array, "k k c f"], margins: tuple[int, int]
) -> Float[Array, "n H W f"]:
    size = len(kernel)
    tile, (x, (height, width)) = 7 - size, _padded(x, size, margins)
    inputs, rows = _transformed(x, _INTERPOLATION, tile), []
    for cells, taps in zip(inputs, _mix(_evaluation(size), list(kernel)), strict=True):
        weights = jnp.stack(_mix(_evaluation(size), list(taps)))
        products = jnp.einsum("pnhwc,pcf->pnhwf", cells, weights)
        columns = _spread(_evaluation(tile), list(products), 3)
        rows.append(lax.optimization_barrier(rearrange(columns, "n h w t f -> n h (w t) f")))
    y = rearrange(_spread(_evaluation(tile), rows, 2), "n h t w f -> n (h t) w f")
    return y[:, :height, :width]


@functools.partial(jax.jit, static_argnums=(2, 3))
def kernel_gradient(
    x: Float[Array, "n h w c"], dy: Float[Array, "n H W f"], size: int, margins: tuple[int, int]
) -> Float[Array, "size size c f"]:
    tile, back, (x, (height, width)) = 7 - size, _evaluation(size).T, _padded(x, size, margins)
    dy = jnp.pad(dy, ((0, 0), (0, -height % tile), (0, -width % tile), (0, 0)))
    inputs = _transformed(x, _INTERPOLATION, tile)
    changes = _transformed(dy, _evaluation(tile), tile)
    products = (jnp.einsum("pnhwc,pnhwf->pcf", *pair) for pair in zip(inputs, changes, strict=True))
    return jnp.stack(_mix(back, [jnp.stack(_mix(back, list(row))) for row in products]))


def _transformed(x: Array, matrix: np.ndarray, tile: int) -> list[Float[Array, "6 n h w c"]]:
    """Every tile at the six points down its rows, and at the six along its columns."""
    count = matrix.shape[1]
    # Without the barrier XLA would transform the rows again for each column.
    rows = lax.optimization_barrier(_mix(matrix, _strided(x, 1, count, tile)))
    return [jnp.stack(_mix(matrix, _strided(row, 2, count, tile))) for row in rows]


def _padded(x: Array, size: int, margins: tuple[int, int]) -> tuple[Array, list[int]]:
    """To whole tiles. Also the height and the width of the convolution's output."""
    sides = [n + 2 * margin - size + 1 for n, margin in zip(x.shape[1:3], margins, strict=True)]
    zeros = [(m, m + -side % (7 - size)) for side, m in zip(sides, margins, strict=True)]
    return jnp.pad(x, [(0, 0), *zeros, (0, 0)]), sides


def _strided(x: Array, axis: int, count: int, tile: int) -> list[Array]:
    """The first, second … place of every tile, where a tile has `count` of them."""
    span = x.shape[axis] - count + 1
    return [lax.slice_in_dim(x, first, first + span, tile, axis) for first in range(count)]


def _mix(matrix: np.ndarray, parts: Sequence[Array]) -> list[Array]:
    """A matrix product that skips the zeros, and that XLA fuses."""
    return [
        functools.reduce(jnp.add, (float(w) * x for w, x in zip(row, parts, strict=True) if w))
        for row in matrix
    ]


def _spread(matrix: np.ndarray, parts: Sequence[Array], axis: int) -> Array:
    """The transposed matrix's product, along a new `axis`."""
    weights = matrix.astype(parts[0].dtype).reshape(len(parts), -1, *[1] * (parts[0].ndim - axis))
    return functools.reduce(
        jnp.add, (jnp.expand_dims(x, axis) * w for x, w in zip(parts, weights, strict=True))
    )
