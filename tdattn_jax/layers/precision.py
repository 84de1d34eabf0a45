"""Matrix products of bfloat16 operands into float32.

On a CPU with bfloat16 instructions they are twice as fast as float32 products, while products that
also give bfloat16 are slower than both.
"""

import functools
import re
from pathlib import Path

import jax
import jax.numpy as jnp
from jax.typing import DTypeLike


@functools.cache
def fastest_operands() -> DTypeLike:
    """bfloat16 on an accelerator or a processor that has instructions for it; else float32."""
    described = Path("/proc/cpuinfo")
    native = described.exists() and re.search(r"\b(avx512|amx)_bf16\b", described.read_text())
    return jnp.bfloat16 if native or jax.default_backend() != "cpu" else jnp.float32


def mixed_dot(
    operands: DTypeLike,
    left: jax.Array,
    right: jax.Array,
    dimension_numbers: jax.lax.DotDimensionNumbers,
    precision: jax.lax.PrecisionLike = None,
) -> jax.Array:
    left, right = left.astype(operands), right.astype(operands)
    return jax.lax.dot_general(left, right, dimension_numbers, precision, jnp.float32)
