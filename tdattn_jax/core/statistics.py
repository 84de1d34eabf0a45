"""Statistics that both problems' metrics use."""

from typing import Any

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike

from tdattn_jax.core.intervals import SHARE, UNBOUNDED, Interval, Scale, Units, mean_interval


def roc_area(
    positives: Float[np.ndarray, "n"],
    negatives: Float[np.ndarray, "m"],
    negative_weights: Float[np.ndarray, "m"] | None = None,
) -> float:
    """The chance that a positive outranks a negative, with ties as halves. NaN without both."""
    if not (len(positives) and len(negatives)):
        return np.nan
    order = negatives.argsort()
    weights = np.ones(len(order)) if negative_weights is None else negative_weights[order]
    below = np.concatenate([[0], weights.cumsum(dtype=float)])
    first, last = (negatives[order].searchsorted(positives, side) for side in ("left", "right"))
    return float((below[first] + below[last]).mean() / (2 * below[-1]))


def interval_by(values: ArrayLike, units: ArrayLike, scale: Scale | None = None) -> Interval:
    """The 95% interval of a mean where only whole units, such as stimuli, are independent.

    Without a `scale`, values that are all 0 or 1 are taken for a share.
    """
    scores = np.asarray(values, float)
    binary = np.isin(scores[~np.isnan(scores)], (0, 1)).all()
    return mean_interval(Units.of(scores, units), scale or (SHARE if binary else UNBOUNDED))


def spread(items: Any, most: int) -> Any:
    """At most `most` of a sequence's items, evenly spaced."""
    return items[:: max(1, -(-len(items) // most))]
