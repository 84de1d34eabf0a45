"""Where a clip's viewers looked, from `fixations.csv` or from `maps.csv`."""

import functools
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd
from jaxtyping import Float

from tdattn_jax.configs.gaze import GazeData
from tdattn_jax.core.statistics import spread
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.gaze_tables import ALL, CORRECT, INCORRECT, stated_accuracy
from tdattn_jax.data.trials import TRIAL, fixations_of
from tdattn_jax.gaze.blur import Blur, FlatBlur, Points, Shape, SphereBlur, histogram
from tdattn_jax.media.frame_times import held_frames
from tdattn_jax.media.pictures import read_levels

_UNCOUNTED_PEOPLE = 10


class Target(NamedTuple):
    density: Float[np.ndarray, "h w"]
    """With a peak of 1."""
    fixations: Float[np.ndarray, "h w"]
    """Unblurred counts."""
    people: float


Targets = dict[str, Target]
"""By group. A group with no gaze is absent."""


def blur_of(clip: Clip, config: GazeData) -> Blur:
    if clip.spherical:
        return SphereBlur(float(np.radians(config.blur_degrees)))
    return FlatBlur(config.blur_share, clip.info.height / clip.info.width)


class Fixations:
    def __init__(self, clip: Clip, config: GazeData) -> None:
        self.rows = rows = fixations_of(clip)
        self.blur, self._config, self._clip = blur_of(clip, config), config, clip
        self.points: Points = rows[["x", "y"]].to_numpy() / [clip.info.width, clip.info.height]
        self.viewers, self.names = pd.factorize(rows["participant"], sort=True)
        self.trials = rows.groupby(TRIAL).ngroup().to_numpy()
        self.correct, self.start_ms = rows["correct"].to_numpy(), rows["start_ms"].to_numpy()
        self.end_ms = self.start_ms + rows["duration_ms"].fillna(0).to_numpy()
        self._latest_end = np.maximum.accumulate(self.end_ms)

    @property
    def accuracy(self) -> float:
        return float(pd.Series(self.correct).groupby(self.trials).first().mean())

    def at(self, frame: int, time_s: float, shape: Shape) -> Targets:
        return self._targets(self._during(frame, time_s), shape)

    def overall(self, shape: Shape) -> Targets:
        return self._targets(np.arange(len(self.points)), shape)

    def halves(self, frame: int, time_s: float, shape: Shape) -> tuple[Targets, Targets]:
        """Every other viewer of each group, and the rest. Nobody is in both halves."""
        rows = self._during(frame, time_s)
        ever_right = np.isin(self.viewers[rows], self.viewers[self.correct == 1])
        ranked = self.viewers[rows] + len(self.names) * ever_right
        odd = np.unique(ranked, return_inverse=True)[1] % 2 == 1
        return self._targets(rows[~odd], shape), self._targets(rows[odd], shape)

    def sample_points(self) -> Points:
        return spread(self.points, 1000)

    def target(self, rows: np.ndarray, shape: Shape) -> Target:
        """Each viewer weighs the same, and so does each of one viewer's trials."""
        viewers, trials = self.viewers[rows], self.trials[rows]
        fixations = np.bincount(trials)
        showings = np.bincount(viewers[np.unique(trials, return_index=True)[1]])
        density = self.blur(self.points[rows], 1 / (fixations[trials] * showings[viewers]), shape)
        people = int(np.count_nonzero(showings))
        return Target(density / density.max(), histogram(self.points[rows], shape), people)

    def _targets(self, rows: np.ndarray, shape: Shape) -> Targets:
        correct = self.correct[rows]
        groups = {CORRECT: rows[correct == 1], INCORRECT: rows[correct == 0], ALL: rows}
        return {name: self.target(among, shape) for name, among in groups.items() if len(among)}

    def _during(self, frame: int, time_s: float) -> np.ndarray:
        config = self._config
        if self._clip.is_picture and config.slices == 1:
            return np.arange(len(self.points))
        if self._clip.is_picture:
            slices = (self.start_ms // config.slice_ms).clip(0, config.slices - 1)
            return np.flatnonzero(slices == frame)
        shown_s, replaced_s = self._held.get(frame, (time_s, time_s))
        start = 1000 * shown_s - config.window_ms / 2
        end = max(start + config.window_ms, 1000 * replaced_s)
        rows = np.arange(self._latest_end.searchsorted(start), self.start_ms.searchsorted(end))
        return rows[self.end_ms[rows] >= start]

    @functools.cached_property
    def _held(self) -> dict[int, tuple[float, float]]:
        return held_frames(self._clip.media, self._clip.fps, self._clip.info.duration_s)


class PublishedMaps:
    def __init__(self, clip: Clip) -> None:
        self._clip, self._rows = clip, clip.tables["maps"].to_dict("records")
        self._frames = clip.tables["maps"].groupby("frame").indices
        self.accuracy = stated_accuracy(clip.groups)

    def at(self, frame: int, time_s: float, shape: Shape) -> Targets:
        right = 0.5 if np.isnan(self.accuracy) else float(np.clip(self.accuracy, 0.05, 0.95))
        shares, targets = {CORRECT: right, INCORRECT: 1 - right, ALL: 1}, {}
        for row in (self._rows[number] for number in self._frames.get(frame, ())):
            levels = read_levels(self._clip.locate(row["density"]))
            density = cv2.resize(levels, shape[::-1], interpolation=cv2.INTER_AREA)
            people = np.nan_to_num(row["people"], nan=_UNCOUNTED_PEOPLE * shares[row["group"]])
            if density.any() and people:
                fixations = histogram(self._points(row["fixations"]), shape)
                targets[row["group"]] = Target(density / density.max(), fixations, people)
        if targets and ALL not in targets:
            targets[ALL] = _pooled(list(targets.values()))
        return targets

    def overall(self, shape: Shape) -> Targets:
        samples = [self.at(frame, 0, shape) for frame in spread(sorted(self._frames), 6)]
        groups = {name for targets in samples for name in targets}
        pooled = {name: _pooled([s[name] for s in samples if name in s]) for name in groups}
        return {name: t._replace(people=t.people / len(samples)) for name, t in pooled.items()}

    def halves(self, frame: int, time_s: float, shape: Shape) -> tuple[Targets, Targets]:
        return {}, {}

    def sample_points(self) -> Points:
        return np.concatenate([self._points(row["fixations"]) for row in spread(self._rows, 6)])

    def _points(self, written: str) -> Points:
        if not written:
            return np.zeros((0, 2))
        levels = read_levels(self._clip.locate(written))
        return (np.argwhere(levels > levels.max() / 2) + 0.5)[:, ::-1] / levels.shape[::-1]


Observed = Fixations | PublishedMaps


def observed(clip: Clip, config: GazeData) -> Observed | None:
    if "fixations" in clip.tables:
        return gaze if len((gaze := Fixations(clip, config)).points) else None
    return PublishedMaps(clip) if "maps" in clip.tables else None


def _pooled(targets: list[Target]) -> Target:
    density = np.sum([t.people * t.density / t.density.sum() for t in targets], 0)
    fixations = np.sum([target.fixations for target in targets], 0)
    return Target(density / density.max(), fixations, sum(t.people for t in targets))
