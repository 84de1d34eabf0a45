"""Training noise drawn from one key a clip, so that it is the same on any number of devices."""

import jax
from jaxtyping import Array, Bool, Float, Key


def _keys(keys: Key[Array, "b"], use: int) -> Key[Array, "b"]:
    return jax.vmap(jax.random.fold_in, (0, None))(keys, use)


def kept(keys: Key[Array, "b"], use: int, rate: float, *shape: int) -> Bool[Array, "b ..."]:
    """False with probability `rate`. Each `use` of the same keys is independent."""
    return jax.vmap(lambda key: jax.random.bernoulli(key, 1 - rate, shape))(_keys(keys, use))


def normal(keys: Key[Array, "b"], use: int, *shape: int) -> Float[Array, "b ..."]:
    return jax.vmap(lambda key: jax.random.normal(key, shape))(_keys(keys, use))


def drop_channels(
    x: Float[Array, "b*t h w c"], keys: Key[Array, "b"], use: int, rate: float
) -> Float[Array, "b*t h w c"]:
    """The same channels in all of a clip's frames."""
    scale = kept(keys, use, rate, 1, 1, x.shape[-1]).astype(x.dtype) / (1 - rate)
    return x * scale.repeat(len(x) // len(keys), 0)
