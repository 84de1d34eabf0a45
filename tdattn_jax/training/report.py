"""From each frame's scores to the figures of an evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tdattn_jax.core.intervals import Interval
from tdattn_jax.core.metrics import scale_of
from tdattn_jax.core.statistics import interval_by
from tdattn_jax.data.clip import Clip
from tdattn_jax.media.copies import content_keys
from tdattn_jax.problem import Thresholds

Metrics = dict[str, float | None]
"""None where a metric applies to no frame."""


@dataclass(frozen=True)
class Report:
    metrics: Metrics
    baselines: dict[str, Metrics]
    groups: dict[str, dict[str, Metrics]]
    """By column, then by its value."""
    intervals: dict[str, Interval]
    """95%, over stimuli: clips that share their media, or a copy of it, count as one."""
    interval_stimuli: dict[str, int]
    """How many stimuli each interval rests on."""
    group_intervals: dict[str, dict[str, Interval]]
    """Of the headline metric."""
    frames: int
    clips: int
    stimuli: int
    thresholds: dict[str, float]
    notes: dict[str, Any]


def summarise(
    scores: pd.DataFrame,
    measures: pd.DataFrame,
    clips: Sequence[Clip],
    notes: dict[str, Any],
    thresholds: Thresholds,
    headline: str | None = None,
) -> Report:
    """Without a `headline` metric there are no groups or intervals, as in validation."""
    own, media = own_scores(scores), measures.index.map(stimuli_of(clips)).to_numpy()
    baselines: dict[str, Metrics] = {}
    for column, value in _means(scores.filter(like=":")).items():
        baseline, metric = column.split(":")
        baselines.setdefault(baseline, {})[metric] = value

    groups: dict[str, dict[str, Metrics]] = {}
    group_intervals: dict[str, dict[str, Interval]] = {}
    intervals: dict[str, Interval] = {}
    if headline:
        intervals = {name: interval_by(own[name], media, scale_of(name)) for name in own}
        described = {c.name: {"text": c.text, "subject": c.subject, **c.groups} for c in clips}
        by_clip = pd.DataFrame.from_dict(described, "index").loc[measures.index]
        by_frame = measures.select_dtypes(exclude="number").filter(regex="^[^_]")
        for name, values in (dict(by_clip.items()) | dict(by_frame.items())).items():
            if (values != "").any():
                members = own.groupby(values.to_numpy()).indices
                groups[name] = {
                    value: _means(own.iloc[rows])
                    | {"frames": len(rows), "stimuli": len(set(media[rows]))}
                    for value, rows in members.items()
                }
                group_intervals[name] = {
                    value: interval_by(own[headline].iloc[rows], media[rows], scale_of(headline))
                    for value, rows in members.items()
                }
    return Report(
        metrics=_means(own),
        baselines=baselines,
        groups=groups,
        intervals=intervals,
        interval_stimuli={name: len(set(media[own[name].notna()])) for name in intervals},
        group_intervals=group_intervals,
        frames=len(measures),
        clips=measures.index.nunique(),
        stimuli=len(set(media)),
        thresholds=dict(thresholds),
        notes=notes,
    )


def own_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """Without those of the baselines."""
    return scores.filter(regex="^[^_:][^:]*$")


def stimuli_of(clips: Sequence[Clip]) -> dict[str, str]:
    """By the clip's name, a key that is the same for the same media."""
    keys = content_keys(clip.media for clip in clips)
    return {clip.name: keys[clip.media] for clip in clips}


def _means(scores: pd.DataFrame) -> Metrics:
    return {name: None if np.isnan(mean) else float(mean) for name, mean in scores.mean().items()}
