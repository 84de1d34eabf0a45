"""From each frame's scores to the figures of an evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tdattn_jax.core.statistics import interval_by
from tdattn_jax.data.clip import Clip
from tdattn_jax.media.copies import content_keys
from tdattn_jax.problem import Thresholds

Metrics = dict[str, float | None]
"""None where a metric applies to no frame."""
Interval = tuple[float, float] | None


@dataclass(frozen=True)
class Report:
    metrics: Metrics
    baselines: dict[str, Metrics]
    groups: dict[str, dict[str, Metrics]]
    """By column, then by its value."""
    intervals: dict[str, Interval]
    """95%, from resampling media, since clips share them or their copies."""
    group_intervals: dict[str, dict[str, Interval]]
    """Of the headline metric."""
    frames: int
    clips: int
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
    own = scores.filter(regex="^[^_:][^:]*$")
    baselines: dict[str, Metrics] = {}
    for column, value in _means(scores.filter(like=":")).items():
        baseline, metric = column.split(":")
        baselines.setdefault(baseline, {})[metric] = value

    groups: dict[str, dict[str, Metrics]] = {}
    group_intervals: dict[str, dict[str, Interval]] = {}
    intervals: dict[str, Interval] = {}
    if headline:
        keys = content_keys(clip.media for clip in clips)
        media = measures.index.map({c.name: keys[c.media] for c in clips}).to_numpy()
        intervals = {name: interval_by(own[name], media) for name in own}
        described = {c.name: {"text": c.text, "subject": c.subject, **c.groups} for c in clips}
        by_clip = pd.DataFrame.from_dict(described, "index").loc[measures.index]
        by_frame = measures.select_dtypes(exclude="number").filter(regex="^[^_]")
        for name, values in (dict(by_clip.items()) | dict(by_frame.items())).items():
            if (values != "").any():
                members = own.groupby(values.to_numpy()).indices
                groups[name] = {
                    value: _means(own.iloc[rows]) | {"frames": len(rows)}
                    for value, rows in members.items()
                }
                group_intervals[name] = {
                    value: interval_by(own[headline].iloc[rows], media[rows])
                    for value, rows in members.items()
                }
    return Report(
        metrics=_means(own),
        baselines=baselines,
        groups=groups,
        intervals=intervals,
        group_intervals=group_intervals,
        frames=len(measures),
        clips=measures.index.nunique(),
        thresholds=dict(thresholds),
        notes=notes,
    )


def _means(scores: pd.DataFrame) -> Metrics:
    return {name: None if np.isnan(mean) else float(mean) for name, mean in scores.mean().items()}
