"""The losses of Nan et al. (Eq. 8 to 12), corrected, and one over the candidate boxes."""

import jax
import jax.numpy as jnp
import optax
from einops import reduce
from jaxtyping import Array, Bool, Float

from tdattn_jax.configs.objects import ObjectsLoss
from tdattn_jax.core.terms import Term
from tdattn_jax.core.types import Arrays
from tdattn_jax.geometry import boxes
from tdattn_jax.objects.choice import MATCH_IOU, overlap_scores

_LEAST_AREA = 0.01
_SHARPNESS = 3.0


def overlap_loss(
    logits: Float[Array, "*frames h w"], target: Float[Array, "*frames h w"]
) -> Float[Array, "*frames"]:
    """One minus the Dice overlap of each frame (Eq. 9)."""
    predicted = jax.nn.sigmoid(logits)
    shared = reduce(predicted * target, "... h w -> ...", "sum")
    total = reduce(predicted + target, "... h w -> ...", "sum")
    # Smoothing lets an empty prediction match a frame with nothing attended.
    return 1 - (2 * shared + 1) / (total + 1)


def pixel_loss(
    logits: Float[Array, "*frames h w"], target: Float[Array, "*frames h w"]
) -> Float[Array, "*frames"]:
    """Cross entropy in which the attended area and the rest weigh alike (Eq. 10)."""
    # Without a floor, a frame with nothing attended would teach nothing.
    area = reduce(target, "... h w -> ... 1 1", "mean").clip(_LEAST_AREA, 1 - _LEAST_AREA)
    inside = (1 - area) * target * jax.nn.log_sigmoid(logits)
    outside = area * (1 - target) * jax.nn.log_sigmoid(-logits)
    return -reduce(inside + outside, "... h w -> ...", "mean")


def vae_loss(outputs: Arrays, kl_weight: float) -> Float[Array, "*frames"]:
    """Reconstruction of the fused feature, plus the Gaussian KL divergence (Eq. 11)."""
    mean, log_variance = outputs["mean"], outputs["log_variance"]
    target = jax.nn.sigmoid(outputs["fused"])
    reconstruction = optax.sigmoid_binary_cross_entropy(outputs["rebuilt"], target).mean(-1)
    divergence = (jnp.exp(log_variance) + mean**2 - 1 - log_variance).mean(-1) / 2
    return reconstruction + kl_weight * divergence


def candidate_loss(
    logits: Float[Array, "*frames h w"],
    candidates: Float[Array, "*frames n 4"],
    attended: Float[Array, "*frames m 4"],
) -> tuple[Float[Array, "*frames"], Bool[Array, "*frames"]]:
    """Cross entropy of picking an attended candidate, and whether the frame has one to pick."""
    visible = boxes.area(candidates.clip(0, 1)) > 0
    right = visible & (boxes.iou(candidates, attended).max(-1) >= MATCH_IOU)
    scores = _SHARPNESS * jnp.log(overlap_scores(jax.nn.sigmoid(logits), candidates) + 1e-8)

    def total(among: Array) -> Array:
        return jax.nn.logsumexp(jnp.where(among, scores, -1e4), axis=-1)

    return total(visible) - total(right), right.any(-1)


def loss_terms(outputs: Arrays, batch: Arrays, weights: ObjectsLoss) -> dict[str, Term]:
    logits, valid_mask = outputs["logits"], batch["valid_mask"]
    labelled = valid_mask & batch["labelled"]
    target = boxes.filled(batch["attended"], *logits.shape[-2:])
    classification = optax.softmax_cross_entropy_with_integer_labels(
        outputs["classes"], batch["class"].clip(0)
    )
    terms = {
        "overlap": Term.of(overlap_loss(logits, target), labelled, weights.overlap),
        "pixel": Term.of(pixel_loss(logits, target), labelled, weights.pixel),
        "vae": Term.of(vae_loss(outputs, weights.kl), valid_mask, weights.vae),
        "classification": Term.of(
            classification, valid_mask & (batch["class"] >= 0), weights.classification
        ),
    }
    if weights.candidates:
        values, decidable = candidate_loss(logits, batch["candidates"], batch["attended"])
        terms["candidates"] = Term.of(values, labelled & decidable, weights.candidates)
    if weights.peak:
        anything = target.max((-2, -1)) > 0
        values = optax.sigmoid_binary_cross_entropy(logits.max((-2, -1)), anything)
        terms["peak"] = Term.of(values, labelled, weights.peak)
    return terms
