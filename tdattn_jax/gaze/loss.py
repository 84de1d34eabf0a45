"""The losses of Jiang et al. (Eq. 6 and 7)."""

import jax.numpy as jnp
import numpy as np
from einops import rearrange
from jaxtyping import Array, Float

from tdattn_jax.configs.gaze import GazeLoss
from tdattn_jax.core.terms import Term
from tdattn_jax.core.types import Arrays
from tdattn_jax.gaze import measures


def difference_loss(
    maps: Float[Array, "*frames 2 h w"],
    density: Float[Array, "*frames 2 h w"],
    fixations: Float[Array, "*frames 2 h w"],
    area: Float[np.ndarray, "h w"],
    config: GazeLoss,
) -> Float[Array, "*frames"]:
    """The fine-grained difference loss (Eq. 6), for targets with a peak of 1."""

    def gap(pair: Array) -> Array:
        return pair[..., 0, :, :] - pair[..., 1, :, :]

    masked = maps * abs(gap(density))[..., None, :, :]
    likeness = measures.cc(masked[..., 0, :, :], masked[..., 1, :, :], area)
    disputed = abs(gap(fixations.clip(0, 1)))
    error = ((gap(maps) - gap(density)) ** 2 * disputed).sum((-2, -1))
    if config.fgd_reduction == "mean":
        error /= disputed.sum((-2, -1)).clip(1)
    return likeness + config.fgd_gamma * error


def loss_terms(
    maps: Float[Array, "b t g h w"],
    batch: Arrays,
    area: Float[np.ndarray, "h w"],
    config: GazeLoss,
    trained: tuple[bool, ...],
) -> dict[str, Term]:
    """`trained` says which of the maps count."""
    density, fixations = (
        rearrange(batch[name].astype(jnp.float32), "b t h w g -> b t g h w")
        for name in ("density", "fixations")
    )
    # A group with no gaze in a frame, or none left after cropping, is masked out.
    people = batch["people"] * batch["valid_mask"][..., None] * (density.max((-2, -1)) > 0.05)
    weights = (people if config.by_people else people > 0) * np.array(trained, np.float32)
    count = 1 if config.by_people else sum(trained)  # Eq. 7 adds the maps' losses.
    fixated = weights * fixations.any((-2, -1))
    terms = {
        "kld": Term.of(measures.kld(maps, density, area), weights, count),
        "cc": Term.of(measures.cc(maps, density, area), weights, -count * config.cc),
        "nss": Term.of(measures.nss(maps, fixations, area), fixated, -count * config.nss),
    }
    if config.fgd and len(trained) > 1 and trained[0]:
        pairs = [x[:, :, :2] for x in (maps, density, fixations)]
        if config.fgd_reduction == "mean":  # Densities are compared as the targets are scaled.
            pairs[0] /= pairs[0].max((-2, -1), keepdims=True)
        values = difference_loss(pairs[0], pairs[1], pairs[2], area, config)
        terms["fgd"] = Term.of(values, weights[..., :2].min(-1), config.fgd)
    return terms
