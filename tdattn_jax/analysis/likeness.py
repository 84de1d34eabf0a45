"""How alike two people's gaze on one stimulus is: by scanpath, and by map."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from jaxtyping import Float

from tdattn_jax.analysis.multimatch import DIMENSIONS, multimatch
from tdattn_jax.analysis.scanpaths import LONGEST, Pairs, edit_distances
from tdattn_jax.analysis.study import Stimulus, Study
from tdattn_jax.analysis.trial_measures import Measure
from tdattn_jax.gaze import measures
from tdattn_jax.geometry.sphere import cell_areas

EDR = Measure("edr", "scanpath distance (EDR)")
MULTIMATCH = tuple(Measure(f"multimatch_{d}", f"MultiMatch {d} similarity") for d in DIMENSIONS)
_MAP_SHAPE = (64, 128)
_FIXATION_PAIRS = 200_000_000
"""A study's scanpaths are all compared while that takes no more comparisons of two fixations."""
_FEWEST_PARTNERS, _MOST_PARTNERS = 8, 100


def partners_of_a_trial(study: Study) -> int:
    """With how many other people's trials each is compared, at most."""
    lengths = np.bincount(study.fixations["number"]).clip(max=LONGEST)
    affordable = 2 * _FIXATION_PAIRS // (lengths @ lengths)
    return int(np.clip(affordable, _FEWEST_PARTNERS, _MOST_PARTNERS)) // 2 * 2


@dataclass(frozen=True)
class Likeness:
    """Of one stimulus. Trials are counted as in `stimulus.trials`."""

    stimulus: Stimulus
    pairs: Pairs
    scanpaths: dict[Measure, Float[np.ndarray, "pairs"]]
    covariances: Float[np.ndarray, "trials trials"]
    """Between the trials' own maps."""

    @classmethod
    def of(cls, study: Study, stimulus: Stimulus, partners: int) -> "Likeness":
        rows, clip = study.rows_of(stimulus.trials), stimulus.clips[0]
        paths = [study.points[own] for own in rows]
        pairs = _pairs(study.people[stimulus.trials], partners, seed=int(stimulus.trials[0]))
        scanpaths = {EDR: edit_distances(paths, pairs, stimulus.blur)}
        if not clip.spherical:  # MultiMatch's vectors are those of a plane.
            columns = study.fixations[["x", "y", "duration_ms"]]
            timed = columns.iloc[np.concatenate(rows)].to_numpy()
            timed_paths = np.split(timed, np.cumsum(list(map(len, rows)))[:-1])
            found = multimatch(timed_paths, pairs, (clip.info.width, clip.info.height))
            scanpaths |= dict(zip(MULTIMATCH, found.T, strict=True))

        area = cell_areas(*_MAP_SHAPE, clip.spherical)
        maps = np.stack([stimulus.blur(path, np.ones(len(path)), _MAP_SHAPE) for path in paths])
        centred = ((measures.mass(maps, area) / area - 1) * np.sqrt(area)).reshape(len(rows), -1)
        return cls(stimulus, pairs, scanpaths, centred @ centred.T)

    def square(self, measure: Measure) -> Float[np.ndarray, "trials trials"]:
        """NaN where two trials were not compared."""
        values = np.full(self.covariances.shape, np.nan)
        first, second = self.pairs.T
        values[first, second] = values[second, first] = self.scanpaths[measure]
        return values


def likeness_to_others(study: Study, found: list[Likeness]) -> Iterator[tuple[Measure, pd.Series]]:
    """Each trial's mean with other people's trials of the same clip."""
    pairs = np.concatenate([each.stimulus.trials[each.pairs] for each in found])
    clips = pd.factorize(study.trials["clip"])[0][pairs]
    same = clips[:, 0] == clips[:, 1]
    for measure in found[0].scanpaths:
        values = np.concatenate([each.scanpaths[measure] for each in found])[same]
        means = pd.Series(values.repeat(2)).groupby(pairs[same].ravel()).mean()
        yield measure, means.reindex(study.trials.index)


def _pairs(people: np.ndarray, partners: int, seed: int) -> Pairs:
    """Of different people's trials: all of them, or each one's neighbours in a random circle."""
    count = len(people)
    if count <= partners + 1:
        pairs = np.transpose(np.triu_indices(count, 1))
    else:
        places, steps = np.divmod(np.arange(count * (partners // 2)), partners // 2)
        circle = np.random.default_rng(seed).permutation(count)
        pairs = circle[np.column_stack([places, (places + steps + 1) % count])]
    # People repeat their own scanpaths.
    return pairs[people[pairs[:, 0]] != people[pairs[:, 1]]]
