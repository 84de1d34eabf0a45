"""The saliency measures (Bylinskii et al., 2019), for losses and metrics alike.

Maps are densities of any scale. `area` is each cell's share of the frame or of the sphere.
All but the ROC areas take NumPy and JAX arrays, with any leading axes.
"""

from typing import TypeAlias

import numpy as np
from jaxtyping import Float

from tdattn_jax.core.statistics import roc_area
from tdattn_jax.geometry.boxes import AnyArray

Map: TypeAlias = Float[AnyArray, "*frames h w"]
Score: TypeAlias = Float[AnyArray, "*frames"]

_CELLS = (-2, -1)
_EPSILON = 2.2204e-16
"""The MIT benchmark's."""


def mass(density: Map, area: Map) -> Map:
    """Each cell's probability."""
    return density * area / (density * area).sum(_CELLS, keepdims=True).clip(1e-18)


def _standard(values: Map, area: Map) -> Map:
    """A constant map becomes zeros, so that it correlates with nothing."""
    values = values / abs(values).max(_CELLS, keepdims=True).clip(1e-18)
    centred = values - (values * area).sum(_CELLS, keepdims=True)
    return centred / ((centred**2 * area).sum(_CELLS, keepdims=True) + 1e-10) ** 0.5


def _log(values: Map) -> Map:
    return values.__array_namespace__().log(values + _EPSILON)


def _at_fixations(values: Map, fixations: Map) -> Score:
    return (values * fixations).sum(_CELLS) / fixations.sum(_CELLS).clip(1e-6)


def cc(predicted: Map, target: Map, area: Map) -> Score:
    """Pearson's correlation."""
    return (_standard(predicted, area) * _standard(target, area) * area).sum(_CELLS)


def nss(predicted: Map, fixations: Map, area: Map) -> Score:
    """The standardised map's mean at the fixations."""
    return _at_fixations(_standard(predicted, area), fixations)


def kld(predicted: Map, target: Map, area: Map) -> Score:
    """In nats."""
    wanted = mass(target, area)
    return (wanted * (_log(wanted) - _log(mass(predicted, area)))).sum(_CELLS)


def sim(predicted: Map, target: Map, area: Map) -> Score:
    """The probability that the two maps share."""
    return mass(predicted, area).clip(max=mass(target, area)).sum(_CELLS)


def information_gain(predicted: Map, baseline: Map, fixations: Map, area: Map) -> Score:
    """Bits for each fixation, beyond the baseline's."""
    gain = _log(mass(predicted, area)) - _log(mass(baseline, area))
    return _at_fixations(gain, fixations) / np.log(2)


def difference(correct: Map, incorrect: Map, area: Map) -> Map:
    """Correct minus incorrect, each scaled to sum to 1, so that group sizes play no part."""
    return (mass(correct, area) - mass(incorrect, area)) / area


def shuffled_auc(predicted: np.ndarray, fixations: np.ndarray, elsewhere: np.ndarray) -> float:
    """The ROC area against the fixations on other media, which discounts a position bias."""
    others = elsewhere > 0
    return roc_area(_fixated(predicted, fixations), predicted[others], elsewhere[others])


def auc_judd(predicted: np.ndarray, fixations: np.ndarray, area: np.ndarray) -> float:
    """The ROC area against the unfixated cells, with a threshold at each fixation."""
    rest = fixations == 0
    if not rest.any():
        return np.nan
    thresholds, hits = np.unique(_fixated(predicted, fixations), return_counts=True)
    passed = thresholds.searchsorted(predicted[rest], "right")
    alarms = np.bincount(passed, area[rest], len(thresholds) + 1)[::-1].cumsum()
    found = np.append(hits[::-1].cumsum() / hits.sum(), 1)
    return float(np.trapezoid(np.append(0, found), np.append(0, alarms / alarms[-1])))


def _fixated(predicted: np.ndarray, fixations: np.ndarray) -> np.ndarray:
    return predicted[fixations > 0].repeat(fixations[fixations > 0].astype(int))
