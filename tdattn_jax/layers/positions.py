"""A vision transformer's position embeddings, for a grid that it was not trained on."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float


def resize_positions(
    grid: Float[Array, "h w d"], rows: int, columns: int
) -> Float[Array, "rows columns d"]:
    down, across = _bicubic(grid.shape[0], rows), _bicubic(grid.shape[1], columns)
    return jnp.einsum("ha,abd,wb->hwd", down, grid, across)


def _bicubic(before: int, after: int) -> Float[np.ndarray, "after before"]:
    """PyTorch's interpolation as a matrix. JAX's cubic has another sharpness."""
    at = (np.arange(after)[:, None] + 0.5) * before / after - 0.5
    taps = np.floor(at) + np.arange(-1, 3)
    d = abs(at - taps)
    weights = np.where(d <= 1, 1.25 * d**3 - 2.25 * d**2 + 1, -0.75 * (d - 1) * (d - 2) ** 2)
    sources = np.eye(before)[taps.astype(int).clip(0, before - 1)]
    return np.einsum("ct,cts->cs", weights, sources).astype(np.float32)
