"""Observed maps of conditions, and their differences."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from jaxtyping import Float

from tdattn_jax.analysis.factors import Factor, condition_values
from tdattn_jax.analysis.study import Stimulus, Study
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.gaze_tables import ALL, CORRECT, GROUPS, INCORRECT
from tdattn_jax.gaze import measures
from tdattn_jax.gaze.blur import Shape
from tdattn_jax.gaze.observed import PublishedMaps
from tdattn_jax.gaze.scoring import comparison_shape
from tdattn_jax.geometry.sphere import cell_areas

FEWEST_VIEWERS = 3
"""In each condition of a difference map. With fewer it would show persons, not conditions."""
_ANSWERS = ((CORRECT, INCORRECT),)
Mass = Float[np.ndarray, "h w"]


@dataclass(frozen=True)
class Maps:
    masses: dict[str, Mass]
    """By condition. Each sums to 1."""
    viewers: dict[str, int]
    """Where they can be counted."""
    pairs: Sequence[tuple[str, str]]
    spherical: bool
    tasks: Mapping[str, str] = field(default_factory=dict)
    """Of each condition that had only one."""

    def differences(self) -> dict[tuple[str, str], Mass]:
        return {
            pair: self.masses[pair[0]] - self.masses[pair[1]]
            for pair in self.pairs
            if {*pair} <= self.masses.keys() and not {*pair} & {*self.too_few}
        }

    @property
    def too_few(self) -> list[str]:
        return [name for name, count in self.viewers.items() if count < FEWEST_VIEWERS]

    def times_even(self, mass: Mass) -> Mass:
        """As a multiple of the density that evenly spread gaze would have."""
        return mass / cell_areas(mass.shape[0], mass.shape[1], self.spherical)


def answer_maps(study: Study) -> Iterator[tuple[Clip, Maps]]:
    """Each clip's `correct`, `incorrect` and `all`."""
    answers = condition_values(study, CORRECT)
    for stimulus in study.stimuli:
        clips = study.trials["clip"].iloc[stimulus.trials].to_numpy()
        for clip in stimulus.clips:
            own = stimulus.trials[clips == clip.name]
            groups = _groups(answers, own, (CORRECT, INCORRECT)) | {ALL: own}
            yield clip, _maps(study, stimulus, groups, _ANSWERS, comparison_shape(clip))


def published_maps(clip: Clip) -> Maps | None:
    """The same, from `maps.csv`."""
    shape = comparison_shape(clip)
    targets, area = PublishedMaps(clip).overall(shape), cell_areas(*shape, clip.spherical)
    masses = {n: measures.mass(targets[n].density, area) for n in GROUPS if n in targets}
    stated = clip.tables["maps"].groupby("group")["people"].max().dropna()
    viewers = {name: int(count) for name, count in stated.items() if name in masses}
    tasks = dict.fromkeys(masses, clip.text)
    return Maps(masses, viewers, _ANSWERS, clip.spherical, tasks) if masses else None


def condition_maps(study: Study, factor: Factor) -> Iterator[tuple[str, Clip | None, Maps]]:
    """By name, each clip or else stimulus that was seen in several conditions.

    Where none was, the mean of all stimuli stands in, with no clip.
    """
    shown = study.trials.assign(value=factor.values)[factor.values != ""]
    by_clip = (shown.groupby("clip")["value"].nunique() > 1).any()
    if not (shown.groupby("stimulus")["value"].nunique() > 1).any():
        yield "all stimuli", None, _mean_maps(study, factor)
    for stimulus in study.stimuli:
        clips = study.trials["clip"].iloc[stimulus.trials].to_numpy()
        for clip in stimulus.clips if by_clip else stimulus.clips[:1]:
            own = stimulus.trials[clips == clip.name] if by_clip else stimulus.trials
            if len(groups := _groups(factor.values, own, factor.levels)) > 1:
                pairs = [(b, a) for n, a in enumerate(groups) for b in list(groups)[n + 1 :]]
                maps = _maps(study, stimulus, groups, pairs, comparison_shape(clip))
                yield clip.name if by_clip else stimulus.name, clip, maps


def map_correlations(study: Study, factor: Factor) -> dict[tuple[str, str], float]:
    """Of each pair of conditions, as a mean over the stimuli that have both."""
    found: dict[tuple[str, str], list[float]] = {}
    for _, clip, maps in condition_maps(study, factor):
        for pair in maps.pairs if clip else ():
            first, second = (maps.times_even(maps.masses[name]) for name in pair)
            area = cell_areas(first.shape[0], first.shape[1], maps.spherical)
            found.setdefault(pair, []).append(float(measures.cc(first, second, area)))
    return {pair: float(np.mean(values)) for pair, values in found.items()}


def _groups(values: pd.Series, trials: np.ndarray, levels: Sequence[str]) -> dict[str, np.ndarray]:
    own = values.iloc[trials].to_numpy()
    present = set(own)
    return {level: trials[own == level] for level in levels if level in present}


def _maps(
    study: Study,
    stimulus: Stimulus,
    groups: Mapping[str, np.ndarray],
    pairs: Sequence[tuple[str, str]],
    shape: Shape,
) -> Maps:
    """Each viewer weighs the same, and so does each of one viewer's trials."""
    masses, viewers = {}, {}
    for name, trials in groups.items():
        rows, people = study.rows_of(trials), study.people[trials]
        lengths, showings = np.array(list(map(len, rows))), np.bincount(people)
        weights = np.repeat(1 / (lengths * showings[people]), lengths)
        density = stimulus.blur(study.points[np.concatenate(rows)], weights, shape)
        masses[name] = measures.mass(density, cell_areas(*shape, study.spherical))
        viewers[name] = int(np.count_nonzero(showings))
    texts = {name: set(study.conditions["text"].iloc[trials]) for name, trials in groups.items()}
    tasks = {name: own.pop() for name, own in texts.items() if len(own) == 1}
    return Maps(masses, {} if study.pooled else viewers, pairs, study.spherical, tasks)


def _mean_maps(study: Study, factor: Factor) -> Maps:
    shape, totals = comparison_shape(study.stimuli[0].clips[0]), dict[str, Mass]()
    for stimulus in study.stimuli:
        groups = _groups(factor.values, stimulus.trials, factor.levels)
        for name, mass in _maps(study, stimulus, groups, (), shape).masses.items():
            totals[name] = totals.get(name, 0) + mass
    masses = {name: totals[name] / totals[name].sum() for name in factor.levels}
    viewers = {name: len(set(study.people[factor.values == name])) for name in factor.levels}
    return Maps(masses, {} if study.pooled else viewers, factor.pairs, study.spherical)
