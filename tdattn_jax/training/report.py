"""From each frame's scores to the figures of an evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tdattn_jax.core.statistics import bootstrap_interval
from tdattn_jax.data.clip import Clip
from tdattn_jax.problem import Scorer, Thresholds

Metrics = dict[str, float | None]
"""None where a metric applies to no frame."""


@dataclass(frozen=True)
class Report:
    metrics: Metrics
    baselines: dict[str, Metrics]
    groups: dict[str, dict[str, Metrics]]
    """By column, then by its value."""
    intervals: dict[str, tuple[float, float] | None]
    """95%, from resampling media files, since clips share them."""
    frames: int
    clips: int
    thresholds: dict[str, float]
    notes: dict[str, Any]


def summarise(
    measures: pd.DataFrame, clips: Sequence[Clip], scorer: Scorer, thresholds: Thresholds
) -> Report:
    scores = scorer.scores(measures, thresholds)
    own = scores.filter(regex="^[^:]*$")
    baselines: dict[str, Metrics] = {}
    for column, value in _means(scores.filter(like=":")).items():
        baseline, metric = column.split(":")
        baselines.setdefault(baseline, {})[metric] = value

    described = {c.name: {"text": c.text, "subject": c.subject, **c.groups} for c in clips}
    by_clip = pd.DataFrame.from_dict(described, "index").loc[measures.index]
    columns = dict(by_clip.items()) | dict(measures.select_dtypes(exclude="number").items())
    groups = {
        str(name): {
            str(value): _means(rows) | {"frames": len(rows)}
            for value, rows in own.groupby(values.to_numpy())
        }
        for name, values in columns.items()
        if (values != "").any()
    }

    media = {clip.name: str(clip.media.resolve()) for clip in clips}
    units = own.groupby(measures.index.map(media).to_numpy())
    totals, counts = units.sum(), units.count()
    intervals = {n: bootstrap_interval(totals[n].to_numpy(), counts[n].to_numpy()) for n in own}
    return Report(
        metrics=_means(own),
        baselines=baselines,
        groups=groups,
        intervals=intervals,
        frames=len(measures),
        clips=measures.index.nunique(),
        thresholds=dict(thresholds),
        notes=scorer.notes(measures),
    )


def _means(scores: pd.DataFrame) -> Metrics:
    return {name: None if np.isnan(mean) else float(mean) for name, mean in scores.mean().items()}
