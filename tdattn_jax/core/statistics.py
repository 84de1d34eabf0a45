"""Statistics that both problems' metrics use."""

from typing import Any

import numpy as np
import pandas as pd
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


def interval_by(values: pd.Series, units: Any) -> tuple[float, float] | None:
    """The 95% bootstrap interval of a mean when whole units, such as media files, are resampled."""
    groups = values.groupby(np.asarray(units)).agg(["sum", "count"])
    totals, counts = groups[groups["count"] > 0].to_numpy().T
    if len(counts) < 2:
        return None
    draws = np.random.default_rng(0).integers(len(counts), size=(1000, len(counts)))
    low, high = np.percentile(totals[draws].sum(1) / counts[draws].sum(1), [2.5, 97.5])
    return float(low), float(high)


def spread(items: Any, most: int) -> Any:
    """At most `most` of a sequence's items, evenly spaced."""
    return items[:: max(1, -(-len(items) // most))]
