"""A loss term, in a form that can be summed over devices."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array


class Term(NamedTuple):
    """Adds `weight * total / frames` to the loss, with both sums taken over all devices."""

    total: Array
    frames: Array
    weight: float

    @classmethod
    def of(cls, values: Array, mask: Array, weight: float) -> "Term":
        """The mean of `values`, weighted by `mask`."""
        return cls(jnp.sum(values * mask), jnp.sum(mask, dtype=jnp.float32), weight)
