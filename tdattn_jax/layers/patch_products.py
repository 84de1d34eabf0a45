"""Convolutions as bfloat16 matrix products of patches, for a CPU.

XLA widens a convolution's own bfloat16 operands to float32, so only a matrix product gains.
"""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from einops import rearrange
from jax import lax
from jaxtyping import Array, Float

from tdattn_jax.layers import cpu_forms
from tdattn_jax.layers.cpu_forms import Margins
from tdattn_jax.layers.precision import copied, product, transposed_product

_FEWEST_INPUTS, _FEWEST_OUTPUTS = 64, 128
"""In channels. With fewer, copying the patches takes as long as the faster product saves."""


def pays(kernel: Float[Array, "k k c f"], stride: int, in_loop: bool) -> bool:
    """Not where Winograd's method applies. In float32 it is up to three times as fast as a direct
    convolution, which bfloat16 only doubles, and its transforms would magnify bfloat16's rounding.
    """
    size, _, inputs, outputs = kernel.shape
    direct = size == 1 or stride > 1 or in_loop
    return direct and inputs >= _FEWEST_INPUTS and outputs >= _FEWEST_OUTPUTS


@functools.partial(jax.custom_vjp, nondiff_argnums=(2, 3))
def convolve(
    x: Float[Array, "n h w c"], kernel: Float[Array, "k k c f"], stride: int, margins: Margins
) -> Float[Array, "n H W f"]:
    patches = _patches(x, len(kernel), stride, margins)
    return product(_rows(patches), _rows(kernel)).reshape(*patches.shape[:3], -1)


def _gradients(
    stride: int, margins: Margins, kept: tuple[Array, Array], dy: Array
) -> tuple[Array, Array]:
    (x, kernel), size = kept, len(kept[1])
    by_patch = product(_rows(dy), _rows(kernel), right_transposed=True).reshape(*dy.shape[:3], -1)
    (dx,) = jax.vjp(lambda x: cpu_forms.patches(x, size, stride, margins), x)[1](by_patch)
    change = transposed_product(_rows(_patches(x, size, stride, margins)), _rows(dy))
    both = dx, change.reshape(kernel.shape)
    return lax.optimization_barrier(both)  # Or the second waits, and holds on to `dy`.


convolve.defvjp(lambda x, kernel, *rest: (convolve(x, kernel, *rest), (x, kernel)), _gradients)


def _patches(x: Array, size: int, stride: int, margins: Margins) -> Float[Array, "n H W kkc"]:
    """In bfloat16. They are moved as integers, which XLA does not widen to float32 on the way."""
    if size == 1:
        return x[:, ::stride, ::stride].astype(jnp.bfloat16)
    bits = cpu_forms.padded(lax.bitcast_convert_type(x.astype(jnp.bfloat16), jnp.uint16), margins)
    for axis in (2, 1):
        bits, span = copied(bits), bits.shape[axis] - size + 1
        taps = [lax.slice_in_dim(bits, tap, tap + span, stride, axis) for tap in range(size)]
        # Selecting writes the result in one pass, where concatenating would copy each tap twice.
        bits = taps[0][..., None, :]
        for tap in range(1, size):
            bits = jnp.where(np.arange(size)[:, None] == tap, taps[tap][..., None, :], bits)
        bits = rearrange(bits, "n h w k c -> n h w (k c)")
    return lax.bitcast_convert_type(bits, jnp.bfloat16)


def _rows(x: Array) -> Array:
    return x.reshape(-1, x.shape[-1])
