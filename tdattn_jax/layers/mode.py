"""How a network computes, as opposed to what it is. Every mode has the same parameters."""

from dataclasses import dataclass
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp

CONVOLVED = "convolved"


@dataclass(frozen=True)
class Mode:
    training: bool = False
    """Batch statistics and noise are on."""
    dtype: Any = jnp.float32
    """Of the arithmetic. Parameters, recurrent state and outputs stay float32."""
    cpu: bool = False
    """Use the forms of convolution and pooling that XLA runs fast on a CPU."""
    wrap: bool = False
    """The left and right edges meet, as in a 360° frame."""
    axis: str | None = None
    """The pmapped axis over which batch statistics are shared."""
    remat: bool = False
    """Compute the large blocks again for the gradient, instead of keeping their insides."""
    portable: bool = False
    """Use only the forms that convert to ONNX."""
    operands: Any = jnp.float32
    """What the operands of large matrix products are rounded to, while `dtype` stays float32.
    This is how a CPU gains from bfloat16: see `precision.py`."""

    def maybe_remat(self, block: Any, cheap: bool = False) -> Any:
        """A module class, or a function of a module, that keeps less for its gradient.

        With `remat`, or if it is `cheap`, only its input is kept. On a CPU its convolutions'
        results are too, and only the cheap steps between them are computed again.
        """
        if not (self.training and (self.remat or self.cpu)):
            return block
        kept = () if self.remat or cheap else (CONVOLVED,)
        return nn.remat(block, policy=jax.checkpoint_policies.save_only_these_names(*kept))
