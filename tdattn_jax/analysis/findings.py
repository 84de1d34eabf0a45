"""A whole analysis: the measures of trials and areas, and the contrasts between conditions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from tdattn_jax.analysis.areas import AreaGaze, measure_areas
from tdattn_jax.analysis.contrasts import Contrast, all_contrasts
from tdattn_jax.analysis.factors import Factor
from tdattn_jax.analysis.likeness import Likeness, likeness_to_others, partners_of_a_trial
from tdattn_jax.analysis.maps import map_correlations
from tdattn_jax.analysis.study import Study
from tdattn_jax.analysis.trial_measures import Measure, trial_measures
from tdattn_jax.system.terminal import with_progress

AREA_MEASURES = {
    "dwell_ms": ("dwell", "dwell time", "ms"),
    "first_fixation_ms": ("first_fixation", "time to first fixation", "ms"),
    "fixations": ("fixations", "number of fixations", ""),
    "visits": ("visits", "number of visits", ""),
    "fixation_share": ("fixation_share", "share of fixations", ""),
}
"""By its column of `area_trials.csv`: each one's name in a contrast, label and unit."""
TRANSITIONS = Measure("transitions", "number of transitions between areas")
_OF_ONE_VIEWER = {"fixations", "viewing_ms", "dwell", "first_fixation", "visits", "transitions"}
"""Where viewers are pooled, these would only say how many there were."""


@dataclass(frozen=True)
class Areas:
    rows: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Each clip's, as `areas.csv` has them."""
    untested: frozenset[str] = frozenset()
    unordered: frozenset[str] = frozenset()
    """Those that take no part in transitions."""


@dataclass(frozen=True, eq=False)
class Findings:
    study: Study
    factors: Sequence[Factor]
    areas: Areas
    measures: dict[Measure, pd.Series]
    """Of each trial, by its number."""
    tested: dict[Measure, pd.Series]
    """Those that are compared, with the areas' measures."""
    area_gaze: AreaGaze | None
    likenesses: list[Likeness]
    partners: int
    """How many others each scanpath was compared with, at most."""
    contrasts: list[Contrast]
    map_correlations: dict[str, dict[tuple[str, str], float]]
    """By column. They stand in for the maps' contrasts where the viewers are pooled."""

    @classmethod
    def of(cls, study: Study, factors: Sequence[Factor], areas: Areas) -> "Findings":
        measures = trial_measures(study)
        gaze = measure_areas(study, areas.rows, areas.unordered)
        if gaze and len(gaze.transitions):
            counts = gaze.transitions.groupby("number")["transitions"].sum()
            counts = counts.reindex(gaze.trials["number"].unique(), fill_value=0)
            measures[TRANSITIONS] = counts.reindex(study.trials.index)
        tested = {
            measure: values
            for measure, values in (measures | _of_areas(gaze, areas.untested)).items()
            if values.notna().any() and not (study.pooled and measure.name in _OF_ONE_VIEWER)
        }

        partners, likenesses = partners_of_a_trial(study), []
        if study.people.any():
            stimuli = with_progress(study.stimuli, "Comparing scanpaths")
            likenesses = [Likeness.of(study, stimulus, partners) for stimulus in stimuli]
            measures |= dict(likeness_to_others(study, likenesses))
        contrasts = all_contrasts(study, factors, tested, likenesses)
        alike = {each.column: map_correlations(study, each) for each in factors if study.pooled}
        return cls(
            study, factors, areas, measures, tested, gaze, likenesses, partners, contrasts, alike
        )


def _of_areas(gaze: AreaGaze | None, untested: frozenset[str]) -> dict[Measure, pd.Series]:
    if not gaze:
        return {}
    table = gaze.trials[~gaze.trials["area"].isin(untested)].set_index("number")
    return {
        Measure(*described, area=str(area)): rows[column]
        for area, rows in table.groupby("area")
        for column, described in AREA_MEASURES.items()
    }
