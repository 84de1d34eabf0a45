"""A paired test between two models, on the frames that both were scored on."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from tdattn_jax.core.intervals import Interval, Units, holm, paired_test
from tdattn_jax.core.metrics import scale_of
from tdattn_jax.data.clip import Clip
from tdattn_jax.training.report import stimuli_of


@dataclass(frozen=True)
class Difference:
    model: float
    other: float
    difference: float
    """The model's score minus the other's."""
    interval: Interval
    p_value: float | None
    p_adjusted: float | None
    """By Holm's method, for the number of metrics."""
    stimuli: int
    frames: int


def paired_differences(
    scores: pd.DataFrame, others: pd.DataFrame, clips: Sequence[Clip]
) -> dict[str, Difference]:
    """By metric. Both tables are indexed by clip and frame; several people give several rows."""
    pairs = {name: _paired(scores[name], others[name]) for name in scores if name in others}
    pairs = {name: pair for name, pair in pairs.items() if len(pair)}
    stimuli = stimuli_of(clips)
    units = {
        name: Units.of(pair["model"] - pair["other"], pair.index.get_level_values(0).map(stimuli))
        for name, pair in pairs.items()
    }
    tests = {name: paired_test(units[name], scale_of(name)) for name in pairs}
    p_values = {name: test.p_value for name, test in tests.items() if test.p_value is not None}
    adjusted = dict(zip(p_values, holm(list(p_values.values())).tolist(), strict=True))
    return {
        name: Difference(
            model=float(pair["model"].mean()),
            other=float(pair["other"].mean()),
            **tests[name]._asdict(),
            p_adjusted=adjusted.get(name),
            stimuli=len(units[name]),
            frames=len(pair),
        )
        for name, pair in pairs.items()
    }


def _paired(scores: pd.Series, others: pd.Series) -> pd.DataFrame:
    """A frame counts where both have a score for all its people, whose rows may be in any order."""
    model, other = (each.groupby(level=[0, 1]).agg(["mean", "count"]) for each in (scores, others))
    both = model.join(other.add_suffix("_other"), how="inner")
    both = both[both["count"] == both["count_other"]]
    pairs = pd.DataFrame({"model": both["mean"], "other": both["mean_other"]})
    return pairs.loc[pairs.index.repeat(both["count"])]
