"""A 3×3 convolution in half the multiplications: Winograd's F(4, 3), down the rows.

Four rows of output come from six of input through six 1×3 convolutions, instead of twelve
(Lavin and Gray, 2016). Doing the same along the columns costs XLA more in copies than it saves.
"""

import functools
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

# Polynomials are evaluated at 0, ±1, ±2 and infinity, multiplied there, and interpolated back.
_POINTS = np.array([0.0, 1, -1, 2, -2])


def _evaluation(terms: int) -> np.ndarray:
    return np.vstack([np.vander(_POINTS, terms, increasing=True), np.eye(terms)[-1]])


_KERNEL, _OUTPUT = _evaluation(3), _evaluation(4)
_INPUT = np.linalg.inv(_evaluation(6)).T.round(12)


def _combine(weights: np.ndarray, parts: Sequence[Array]) -> Array:
    return sum(float(w) * part for w, part in zip(weights, parts, strict=True) if w)  # type: ignore[return-value]


@functools.partial(jax.jit, static_argnames="margin")  # Traced once for all layers of one shape.
def winograd(
    x: Float[Array, "n h w c"], kernel: Float[Array, "3 3 c f"], margin: int
) -> Float[Array, "n h W f"]:
    """Rows are padded by one; columns by `margin`."""
    n, height, _, _ = x.shape
    spare = -height % 4
    x = jnp.pad(x, ((0, 0), (1, 1 + spare), (0, 0), (0, 0)))
    rows = [x[:, first : first + height + spare : 4] for first in range(6)]
    y = sum(
        lax.conv_general_dilated(
            _combine(_INPUT[point], rows),
            _combine(_KERNEL[point], list(kernel))[None],
            (1, 1),
            [(0, 0), (margin, margin)],
            dimension_numbers=("NHWC", "HWIO", "NHWC"),
        )[:, :, None]
        * _OUTPUT[point, :, None, None].astype(x.dtype)
        for point in range(6)
    )
    return jnp.reshape(y, (n, height + spare, -1, kernel.shape[-1]))[:, :height]
