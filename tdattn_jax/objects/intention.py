"""The top-down half of the network: words and scene, through a VAE, to the sub-task."""

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Float, Key

from tdattn_jax.core.types import Arrays
from tdattn_jax.layers import noise
from tdattn_jax.layers.mode import Mode

_LATENT, _DROPOUT = 20, 0.5


class IntentionHead(nn.Module):
    """Eq. 2 to 4. Small, so always in float32."""

    width: int
    classes: int
    mode: Mode

    @nn.compact
    def __call__(
        self,
        scene: Float[Array, "b t c"],
        texts: list[Float[Array, "b t d"]],
        keys: Key[Array, "b"] | None,
    ) -> Arrays:
        width, hidden = self.width, self.width * 400 // 512
        parts = [scene]
        if texts:
            parts.append(nn.relu(nn.Dense(width, name="words")(jnp.stack(texts))).mean(0))
        fused = nn.Dense(width, name="fuse")(jnp.concatenate(parts, -1))

        encoded = nn.relu(nn.Dense(hidden, name="encode")(fused))
        mean = nn.Dense(_LATENT, name="mean")(encoded)
        log_variance = nn.Dense(_LATENT, name="log_variance")(encoded)
        latent = mean
        if keys is not None:
            latent += jnp.exp(log_variance / 2) * noise.normal(keys, 0, *mean.shape[1:])
        rebuilt = nn.Dense(width, name="rebuild")(nn.relu(nn.Dense(hidden, name="decode")(latent)))

        x = rebuilt
        for index, features in enumerate((width, width // 2)):
            x = nn.relu(nn.Dense(features, name=f"classify{index}")(x))
            if keys is not None:
                x *= noise.kept(keys, 1 + index, _DROPOUT, *x.shape[1:]) / (1 - _DROPOUT)
        return {
            "fused": fused,
            "rebuilt": rebuilt,
            "mean": mean,
            "log_variance": log_variance,
            "classes": nn.Dense(self.classes, name="classes")(x),
        }
