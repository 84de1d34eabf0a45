"""Matrix products of bfloat16 operands into float32.

On a CPU with bfloat16 instructions they are twice as fast as float32 products, while products that
also give bfloat16 are slower than both. So only the operands are rounded, in the gradients too.
"""

import functools
import os
import re
from pathlib import Path
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from einops import rearrange
from jax import lax
from jax.typing import DTypeLike
from jaxtyping import Array, Bool, Float

from tdattn_jax.configs.schema import AUTO
from tdattn_jax.system.errors import UserError

_TYPES = {"float32": jnp.float32, "bfloat16": jnp.bfloat16}
_AMPERE = 8
"""The first compute capability with bfloat16 instructions. A V100 has 7.0 and a T4 7.5."""


def fastest_operands(precision: str = AUTO) -> DTypeLike:
    """The named type. `auto` is what TDATTN_PRECISION names, or else the device's faster one."""
    if precision == AUTO:
        precision = os.environ.get("TDATTN_PRECISION") or AUTO
    if precision == AUTO:
        return jnp.bfloat16 if has_bfloat16(jax.local_devices()[0]) else jnp.float32
    if precision not in _TYPES:
        raise UserError(f"TDATTN_PRECISION is '{precision}'. Set it to float32, bfloat16 or auto.")
    return _TYPES[precision]


def has_bfloat16(device: Any) -> bool:
    """Whether the device has instructions for it. Without them, bfloat16 is the slower type."""
    if device.platform == "cpu":
        return _processor_has_bfloat16()
    major = str(getattr(device, "compute_capability", "")).partition(".")[0]
    return not major.isdigit() or int(major) >= _AMPERE  # Only NVIDIA's GPUs have a number.


@functools.cache
def _processor_has_bfloat16() -> bool:
    described = Path("/proc/cpuinfo")
    return described.exists() and bool(re.search(r"\b(avx512|amx)_bf16\b", described.read_text()))


def dense(features: int, operands: DTypeLike, name: str, dtype: Any = None) -> nn.Module:
    """Flax's layer, with the same parameters. `dtype` is for where operands are not rounded."""
    if operands == jnp.float32:
        return nn.Dense(features, dtype=dtype, name=name)

    def dot_general(x: Array, kernel: Array, *_: Any, **__: Any) -> Array:
        return product(x.reshape(-1, x.shape[-1]), kernel).reshape(*x.shape[:-1], -1)

    return nn.Dense(features, dot_general=dot_general, promote_dtype=_as_they_are, name=name)


def attend(
    query: Float[Array, "n t d"],
    key: Float[Array, "n t d"],
    value: Float[Array, "n t d"],
    heads: int,
    operands: DTypeLike,
    mask: Bool[Array, "#n #t t"] | None = None,
) -> Float[Array, "n t d"]:
    """Scaled dot-product attention. `mask` says which keys each query may see."""
    # One batch axis, because XLA widens the operands of a product with two to float32.
    split = functools.partial(rearrange, pattern="n t (h d) -> (n h) t d", h=heads)
    query, key, value = split(query), split(key), split(value)
    query *= query.shape[-1] ** -0.5
    exact = operands == jnp.float32
    logits = (
        (query @ key.mT).astype(jnp.float32)
        if exact
        else product(query, key, right_transposed=True)
    )
    if mask is not None:
        by_head = mask.repeat(heads, 0) if len(mask) > 1 else mask
        logits = jnp.where(by_head, logits, jnp.finfo(jnp.float32).min)
    weights = nn.softmax(logits).astype(value.dtype)
    attended = weights @ value if exact else product(weights, value)
    return rearrange(attended, "(n h) t d -> n t (h d)", h=heads)


def copied(x: Array) -> Array:
    """Laid out once in its new order, instead of gathered at every use. Flat, it has only one."""
    return lax.optimization_barrier(x.ravel()).reshape(x.shape)


@functools.partial(jax.custom_vjp, nondiff_argnums=(2,))
def product(left: Array, right: Array, right_transposed: bool = False) -> Array:
    """`left @ right` or `left @ right.mT`, of operands rounded to bfloat16, into float32.

    XLA widens the operands to float32 if either is transposed just before the product.
    """
    left, right = left.astype(jnp.bfloat16), right.astype(jnp.bfloat16)
    batch, last = tuple(range(left.ndim - 2)), left.ndim - 1
    summed = (last,), (last if right_transposed else last - 1,)
    return lax.dot_general(left, right, (summed, (batch, batch)), None, jnp.float32)


def transposed_product(left: Float[Array, "*b k m"], right: Float[Array, "*b k n"]) -> Array:
    """`left.mT @ right`. The left operand is copied in the order that the product needs, or else
    the right one and the result are, if that is less to copy.
    """
    (k, m), n = left.shape[-2:], right.shape[-1]
    if k * m > k * n + 2 * m * n:  # The result's numbers take twice the bytes.
        return copied(transposed_product(right, left)).mT
    return product(copied(left.astype(jnp.bfloat16).mT), right)


def _gradients(right_transposed: bool, kept: tuple[Array, Array], dy: Array) -> tuple[Array, Array]:
    left, right = kept
    of_right = transposed_product(dy, left) if right_transposed else transposed_product(left, dy)
    return product(dy, right, not right_transposed).astype(left.dtype), of_right.astype(right.dtype)


product.defvjp(lambda left, right, how: (product(left, right, how), (left, right)), _gradients)


def _as_they_are(*arrays: Any, **options: Any) -> list[Any]:
    """Flax would widen a kernel that is stored in bfloat16 before every product."""
    return list(arrays)
