"""A data folder's gaze as one table of fixations and one of trials, with the trials' conditions."""

import functools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from tdattn_jax.analysis.viewing import Viewing
from tdattn_jax.data.cells import keyword
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.gaze_tables import ALL, FIXATIONS
from tdattn_jax.data.trials import TRIAL, conditions, fixations_of
from tdattn_jax.gaze.blur import Blur, Points
from tdattn_jax.media.copies import content_keys

_POOLED_NAMES = {ALL, "pooled"}


@dataclass(frozen=True)
class Stimulus:
    """One picture or video, known by its content."""

    name: str
    clips: tuple[Clip, ...]
    trials: np.ndarray
    """Their numbers in the study."""
    blur: Blur


@dataclass(frozen=True, eq=False)
class Study:
    clips: dict[str, Clip]
    viewing: Viewing
    stimuli: tuple[Stimulus, ...]
    trials: pd.DataFrame
    """`clip`, `participant`, `trial`, `correct` and `stimulus`. The index counts from 0."""
    conditions: pd.DataFrame
    """For each trial, the further columns of `clips.csv` and `fixations.csv`, as text."""
    fixations: pd.DataFrame
    """`x`, `y`, `start_ms`, `duration_ms` and the trial's `number`; by trial, and then in order."""
    points: Points
    """The fixations in the unit square."""
    unsteady: tuple[str, ...]
    """The columns of `fixations.csv` that change within a trial."""

    @classmethod
    def of(cls, clips: Sequence[Clip], viewing: Viewing) -> "Study | None":
        """None if no clip has a fixation."""
        tables = {c.name: fixations_of(c) for c in clips if "fixations" in c.tables}
        if not (tables := {name: rows for name, rows in tables.items() if len(rows)}):
            return None
        by_name = {clip.name: clip for clip in clips}
        rows = pd.concat([r.assign(clip=name) for name, r in tables.items()], ignore_index=True)
        numbers = rows.groupby(["clip", *TRIAL]).ngroup().to_numpy()
        order = numbers.argsort(kind="stable")
        rows, numbers = rows.iloc[order].reset_index(drop=True), numbers[order]

        firsts = rows.iloc[np.unique(numbers, return_index=True)[1]].reset_index(drop=True)
        further = FIXATIONS.further(rows)
        steady = conditions(rows[further], numbers)
        shown = [by_name[name] for name in firsts["clip"]]
        names = _stimulus_names([by_name[name] for name in tables])
        trials = firsts[["clip", *TRIAL, "correct"]].assign(stimulus=firsts["clip"].map(names))

        stimuli = []
        for name, own in trials.groupby("stimulus", sort=False):
            its = tuple(by_name[clip] for clip in own["clip"].unique())
            stimuli.append(Stimulus(str(name), its, own.index.to_numpy(), viewing.blur(its[0])))
        sizes = np.array([(clip.info.width, clip.info.height) for clip in shown])
        return cls(
            by_name,
            viewing,
            tuple(stimuli),
            trials,
            _conditions(shown, firsts[steady]),
            rows[["x", "y", "start_ms", "duration_ms"]].assign(number=numbers),
            rows[["x", "y"]].to_numpy() / sizes[numbers],
            tuple(name for name in further if name not in steady),
        )

    @property
    def spherical(self) -> bool:
        return self.stimuli[0].clips[0].spherical

    @functools.cached_property
    def pooled(self) -> bool:
        """Whether a 'participant' is many viewers, whose fixations cannot be told apart."""
        return set(map(keyword, self.trials["participant"].unique())) <= _POOLED_NAMES

    @functools.cached_property
    def people(self) -> np.ndarray:
        """A number for each trial's participant."""
        return pd.factorize(self.trials["participant"], sort=True)[0]

    @functools.cached_property
    def _starts(self) -> np.ndarray:
        return np.append(0, np.bincount(self.fixations["number"]).cumsum())

    def rows_of(self, trials: np.ndarray) -> list[np.ndarray]:
        """The numbers of each one's fixations."""
        return [np.arange(self._starts[trial], self._starts[trial + 1]) for trial in trials]


def clip_columns(clip: Clip) -> dict[str, str]:
    """What `clips.csv` says of it that can be a condition."""
    return {"text": clip.text, "subject": clip.subject, "split": clip.split, **clip.groups}


def _conditions(clips: Sequence[Clip], of_trials: pd.DataFrame) -> pd.DataFrame:
    """Where both tables have a column, a trial's own value stands before its clip's."""
    table = pd.DataFrame(list(map(clip_columns, clips)))
    spelt = {keyword(name): name for name in table}
    for name, own in of_trials.items():
        known = spelt.get(keyword(name))
        table[known or name] = own.where(own != "", table[known]) if known else own
    return table


def _stimulus_names(clips: Sequence[Clip]) -> dict[str, str]:
    """By clip: the name of its media's file, with a number where other media have that too."""
    keys = content_keys(clip.media for clip in clips)
    files: dict[tuple[str, float | None], Path] = {}
    for clip in clips:
        files.setdefault((keys[clip.media], clip.fps), clip.media)
    names, used = {}, Counter[str]()
    for key, file in files.items():
        used[file.stem.casefold()] += 1
        count = used[file.stem.casefold()]
        names[key] = f"{file.stem} ({count})" if count > 1 else file.stem
        used[names[key].casefold()] += count > 1
    return {clip.name: names[keys[clip.media], clip.fps] for clip in clips}
