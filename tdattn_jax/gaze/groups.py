"""Whether held-out data bear out a run's difference between right and wrong answerers."""

from collections.abc import Mapping

import pandas as pd
from scipy.special import stdtrit

from tdattn_jax.data.clip import Clip
from tdattn_jax.media.copies import content_id
from tdattn_jax.problem import Thresholds

_FLOOR = "difference_cc_floor"
_CONFIDENCE = 0.95
_WORTH_SHOWING = 0.1
"""A weaker correlation explains under 1% of the real difference."""


def evidence(measures: pd.DataFrame, clips: Mapping[str, Clip]) -> Thresholds:
    """A one-sided confidence bound on the validation clips' `difference_cc`, over stimuli."""
    scores = measures.get("difference_cc", pd.Series(dtype=float)).dropna()
    stimuli = pd.Series([content_id(clips[name].media) for name in scores.index], dtype=object)
    means = scores.groupby(stimuli.factorize()[0]).mean()
    if len(means) < 2:
        return {}
    return {_FLOOR: float(means.mean() - stdtrit(len(means) - 1, _CONFIDENCE) * means.sem())}


def differ(thresholds: Thresholds) -> bool:
    return thresholds.get(_FLOOR, 0) > _WORTH_SHOWING
