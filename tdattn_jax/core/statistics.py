"""Statistics that both problems' metrics use."""

from typing import Any

import numpy as np
from jaxtyping import Float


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


def bootstrap_interval(
    totals: Float[np.ndarray, "units"], counts: Float[np.ndarray, "units"]
) -> tuple[float, float] | None:
    """The 95% interval of a ratio of sums when whole units are resampled."""
    totals, counts = totals[counts > 0], counts[counts > 0]
    if len(counts) < 2:
        return None
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(counts), size=len(counts)) for _ in range(1000))
    low, high = np.percentile([totals[d].sum() / counts[d].sum() for d in draws], [2.5, 97.5])
    return float(low), float(high)


def spread(items: Any, most: int) -> Any:
    """At most `most` of a sequence's items, evenly spaced."""
    return items[:: max(1, -(-len(items) // most))]
