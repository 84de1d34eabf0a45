"""What each trial's gaze did in each area of interest."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.path import Path as Outline

from tdattn_jax.analysis.study import Study
from tdattn_jax.data.area_table import polygon
from tdattn_jax.system.errors import UserError

AREA_COLUMNS = ("dwell_ms", "first_fixation_ms", "fixations", "visits", "fixation_share")


@dataclass(frozen=True)
class AreaGaze:
    trials: pd.DataFrame
    """The trial's `number`, `area` and `AREA_COLUMNS`, for every area of the trial's clip."""
    transitions: pd.DataFrame
    """The trial's `number`, `from_area`, `to_area` and `transitions`, where there are any."""


def measure_areas(
    study: Study, areas: Mapping[str, pd.DataFrame], unordered: frozenset[str] = frozenset()
) -> AreaGaze | None:
    """`areas` has each clip's rows of `areas.csv`. The `unordered` ones have no transitions."""
    found, every = [], list[tuple[int, str]]()
    for clip, trials in study.trials.groupby("clip").indices.items():
        if clip in areas:
            fixations = study.fixations.iloc[np.concatenate(study.rows_of(trials))]
            found.append(_hits(fixations, areas[clip], clip))
            every += itertools.product(trials.tolist(), sorted(set(areas[clip]["area"])))
    if not found:
        return None

    hits = pd.concat(found).sort_values(["area", "fixation", "from_ms"], ignore_index=True)
    index = pd.MultiIndex.from_tuples(every, names=["number", "area"])
    ordered = hits[~hits["area"].isin(unordered)]
    gaze = AreaGaze(_measures(study.fixations, hits, index), _transitions(ordered))
    if study.pooled:  # Pooled fixations follow each other in no order.
        return AreaGaze(gaze.trials.assign(visits=np.nan), gaze.transitions.iloc[:0])
    return gaze


def _hits(fixations: pd.DataFrame, areas: pd.DataFrame, clip: str) -> pd.DataFrame:
    """A row for each `fixation` in each row of the areas, and the time that they share."""
    places, starts = fixations[["x", "y"]].to_numpy(), fixations["start_ms"].to_numpy()
    begins, stops = areas["start_ms"].to_numpy(), areas["end_ms"].to_numpy()
    if (timed := np.isfinite(begins) | np.isfinite(stops)).any() and np.isnan(starts).any():
        raise UserError(
            f"The area '{areas['area'][timed].iloc[0]}' of '{clip}' has times, but some of the "
            "clip's fixations have no start_ms. Give them one, or leave the area's times blank."
        )
    starts = np.nan_to_num(starts)
    ends = starts + fixations["duration_ms"].fillna(0).to_numpy()
    order = starts.argsort(kind="stable")
    ordered_starts, latest_ends = starts[order], np.maximum.accumulate(ends[order])
    areas = areas.fillna({"start_ms": -np.inf, "end_ms": np.inf})

    found, sizes = [], []
    for area in areas.itertuples():
        near = order[
            latest_ends.searchsorted(area.start_ms) : ordered_starts.searchsorted(area.end_ms)
        ]
        near = near[(ends[near] > area.start_ms) | (starts[near] >= area.start_ms)]
        x, y = places[near].T
        near = near[(x >= area.x1) & (x < area.x2) & (y >= area.y1) & (y < area.y2)]
        if (corners := polygon(area.points)) is None:
            sizes.append((area.x2 - area.x1) * (area.y2 - area.y1))
        else:
            near = near[Outline(corners).contains_points(places[near])]
            x, y = corners.T
            sizes.append(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)
        found.append(near)

    row, fixation = np.repeat(np.arange(len(found)), list(map(len, found))), np.concatenate(found)
    hits = {
        "area": areas["area"].to_numpy()[row],
        "fixation": fixations.index[fixation],
        "number": fixations["number"].to_numpy()[fixation],
        "from_ms": np.maximum(starts[fixation], areas["start_ms"].to_numpy()[row]),
        "until_ms": np.minimum(ends[fixation], areas["end_ms"].to_numpy()[row]),
        "size": np.array(sizes)[row],
    }
    return pd.DataFrame(hits)


def _measures(fixations: pd.DataFrame, hits: pd.DataFrame, every: pd.MultiIndex) -> pd.DataFrame:
    # Rows of one area may overlap, and no moment of a fixation counts twice.
    keys = [hits["area"], hits["fixation"]]
    counted = hits["until_ms"].groupby(keys).cummax().groupby(keys).shift()
    dwell = (hits["until_ms"] - np.fmax(hits["from_ms"], counted)).clip(lower=0)
    inside = dwell.groupby([hits["number"], *keys]).sum().rename("dwell_ms").reset_index()

    inside["start_ms"] = fixations["start_ms"].to_numpy()[inside["fixation"]]
    inside["enters"] = inside.groupby(["number", "area"])["fixation"].diff() != 1
    table = inside.groupby(["number", "area"]).agg(
        dwell_ms=("dwell_ms", "sum"),
        first_fixation_ms=("start_ms", "min"),
        fixations=("fixation", "size"),
        visits=("enters", "sum"),
    )

    of_trials = fixations.groupby("number")["duration_ms"].agg(["size", "count"])
    table = table.reindex(every).fillna({"dwell_ms": 0, "fixations": 0, "visits": 0}).reset_index()
    totals, with_duration = of_trials.loc[table["number"]].to_numpy().T
    return table.assign(
        dwell_ms=table["dwell_ms"].where(with_duration > 0),
        fixation_share=table["fixations"] / totals,
    )


def _transitions(hits: pd.DataFrame) -> pd.DataFrame:
    """A fixation in several areas belongs to the smallest. Those in none are passed over."""
    path = hits.sort_values(["fixation", "size", "area"]).drop_duplicates("fixation")
    steps = path.assign(from_area=path.groupby("number")["area"].shift(), to_area=path["area"])
    steps = steps[steps["from_area"].notna() & (steps["from_area"] != steps["to_area"])]
    counts = steps.groupby(["number", "from_area", "to_area"]).size()
    return counts.rename("transitions").reset_index()
