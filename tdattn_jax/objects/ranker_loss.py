"""The ranker's losses: for the attended box, and for the point that is looked at."""

import jax
import jax.numpy as jnp

from tdattn_jax.configs.objects import ObjectsLoss
from tdattn_jax.core.terms import Term
from tdattn_jax.core.types import Arrays
from tdattn_jax.geometry import boxes
from tdattn_jax.objects.choice import MATCH_IOU
from tdattn_jax.objects.ranker import PADDING_LOGIT

_LOOK_SPREAD = 0.1
"""In the unit square: about how far those who label a look point are from each other."""
_WITHOUT_TASK_WEIGHT = 3
"""Labels that were made without a task are few, and no others show what is attended then."""
_OTHER_WEIGHT = 0.1
"""Where folders are mixed, the choice learns mostly among detected boxes, and the expectation from
given ones. Two that learnt from the same photos would make the same mistakes."""
_DISTANCE_WEIGHT = 10
"""Brings a distance in the unit square to the scale of a cross entropy."""


def ranker_terms(outputs: Arrays, batch: Arrays, weights: ObjectsLoss) -> dict[str, Term]:
    """Any candidate that matches an attended box is a right answer."""
    matches = (boxes.iou(batch["candidates"], batch["attended"]) >= MATCH_IOU).any(-1)
    nothing = ~(boxes.area(batch["attended"]) > 0).any(-1, keepdims=True)
    missed = ~nothing & ~matches.any(-1, keepdims=True)
    right = jnp.concatenate([matches, missed, nothing], -1)
    chances = jax.nn.log_softmax(outputs["logits"])
    choice = -jax.nn.logsumexp(jnp.where(right, chances, PADDING_LOGIT), -1)

    surprise = -(outputs["expected"] * matches).sum(-1) / matches.sum(-1).clip(1)

    look, present = batch["looks_at"], batch["tracks"] > 0
    distance = jnp.sqrt(jnp.square(outputs["look"] - look).sum(-1) + 1e-6)
    gaps = jnp.square(batch["sights"] - look[..., None, :]).sum(-1) / (2 * _LOOK_SPREAD**2)
    near = jax.nn.log_softmax(outputs["look_logits"]) - jnp.log1p(gaps) * 2
    target = -jax.nn.logsumexp(near, -1) * present.any(-1)

    emphasis = jnp.where(batch["text"].any(-1), 1, _WITHOUT_TASK_WEIGHT)
    detected = batch["appearance"].any((-2, -1))
    emphasis *= jnp.where(detected, 1, _OTHER_WEIGHT)
    informative = matches.any(-1) * jnp.where(detected, _OTHER_WEIGHT, 1)
    boxed, looked = (batch[name] & batch["valid_mask"] for name in ("boxed", "looked"))
    return {
        "candidates": Term.of(choice, boxed * emphasis, weights.candidates),
        "expectation": Term.of(surprise, boxed * informative, weights.candidates),
        "look": Term.of(_DISTANCE_WEIGHT * distance + target, looked, weights.look),
    }
