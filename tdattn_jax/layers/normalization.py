"""Batch and layer normalisation, set up from a mode."""

import flax.linen as nn

from tdattn_jax.layers.mode import Mode


def batch_norm(mode: Mode, name: str) -> nn.Module:
    """With PyTorch's momentum: Flax's 0.99 adapts too slowly for short runs."""
    return nn.BatchNorm(
        use_running_average=not mode.training,
        momentum=0.9,
        dtype=mode.dtype,
        axis_name=mode.axis,
        name=name,
    )


def layer_norm(mode: Mode, name: str) -> nn.Module:
    """Over the channels of each position, so that no frame depends on its batch."""
    return nn.LayerNorm(epsilon=1e-5, dtype=mode.dtype, name=name)
