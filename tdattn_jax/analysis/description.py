"""What Jiang et al. (section 4) describe of a study: answer accuracy, and the bias of latitude."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from tdattn_jax.analysis.crossed import Design, Units
from tdattn_jax.analysis.study import Study
from tdattn_jax.analysis.trial_measures import latitudes


def accuracy(study: Study) -> list[dict[str, Any]]:
    """The share of right answers: overall, and by each group column."""
    answered = study.trials.dropna(subset="correct")
    stimuli = pd.factorize(study.trials["stimulus"])[0]
    units = Units(study.people, stimuli, pd.factorize(study.trials["clip"])[0])
    groups = [{"overall": "all", **study.clips[name].groups} for name in answered["clip"]]
    return [
        {
            "column": column,
            "value": value,
            "accuracy": float(rows.mean()),
            "interval": share_interval(rows.to_numpy(), units[rows.index.to_numpy()]),
            "trials": len(rows),
        }
        for column, values in pd.DataFrame(groups).items()
        for value, rows in answered["correct"].groupby(values.to_numpy())
    ]


def share_interval(flags: np.ndarray, units: Units) -> tuple[float, float] | None:
    """Wilson's, for as many independent trials as would give the same variance."""
    if not (variance := Design(units).estimate(flags).variance):
        return None
    share = flags.mean()
    spread = share * (1 - share)
    # Trials that are all alike show nothing of their variance, so each person or stimulus is one.
    fewest = min(n for n in map(len, map(np.unique, (units.people, units.stimuli))) if n > 1)
    count = spread / max(variance.value, spread / len(flags)) if spread else fewest
    pull = special.stdtrit(variance.df, 0.975) ** 2 / count
    middle, margin = share + pull / 2, np.sqrt(pull * spread + pull**2 / 4)
    return float((middle - margin) / (1 + pull)), float((middle + margin) / (1 + pull))


def latitude_bias(study: Study) -> tuple[dict[str, Any], pd.DataFrame]:
    """The ranges that hold 80% and 95% of the fixations, and each group's histogram."""
    spherical = study.spherical
    values = latitudes(study.points[:, 1], spherical)
    correct = study.trials["correct"].to_numpy()[study.fixations["number"]]
    edges = latitudes(np.linspace(1, 0, 37), spherical)
    groups = {"correct": correct == 1, "incorrect": correct == 0, "all": np.isfinite(values)}
    counts = {n: np.histogram(values[g], edges)[0] / g.sum() for n, g in groups.items() if g.any()}
    shares = pd.DataFrame(counts, index=(edges[1:] + edges[:-1]) / 2)
    summary = {
        "unit": "degrees above the equator" if spherical else "% of the height above the middle",
        "central_80": np.percentile(values, [10, 90]).tolist(),
        "central_95": np.percentile(values, [2.5, 97.5]).tolist(),
        "groups_correlation": shares.corr().iat[0, 1] if len(counts) == 3 else None,
    }
    return summary, shares
