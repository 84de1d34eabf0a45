"""Between timelines and the columns `attended` and `person` of one clip's rows of `boxes.csv`.

The columns mean what `data.labels.Labels` takes them to mean. A frame in which none of an
episode's objects has a box is unlabelled: it would otherwise read as 'nothing is attended'.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from jaxtyping import Float

from tdattn_jax.review.episodes import Episode, Timeline

Flags = Float[np.ndarray, " rows"]
"""For one person and each row: 1 if its object is attended, 0 if not, NaN if unlabelled."""


def timelines_in(
    rows: pd.DataFrame, people: list[str], column: str = "attended"
) -> dict[str, Timeline]:
    """An episode lasts until the next frame with rows. Unnamed labels are the first person's."""
    if rows[column].isna().all():
        return dict.fromkeys(people, ())
    boxes = _Boxes(rows, people, column)
    return {person: boxes.timeline(boxes.flags(person)) for person in people}


def agree(rows: pd.DataFrame, timelines: Mapping[str, Timeline]) -> bool:
    return not _Boxes(rows, list(timelines)).differing(timelines)[1].any()


def with_timelines(rows: pd.DataFrame, timelines: Mapping[str, Timeline]) -> pd.DataFrame:
    """Only frames whose labels differ are touched. No row is lost.

    Where people are named, a box that two of them need is repeated.
    """
    if (gone := ~rows["person"].isin(["", *timelines])).any():
        rows = rows.assign(
            person=rows["person"].mask(gone, ""), attended=rows["attended"].mask(gone)
        )
    boxes = _Boxes(rows, list(timelines))
    wanted, touched = boxes.differing(timelines)
    if not touched.any():
        return rows
    attended, names = rows["attended"].to_numpy(copy=True), rows["person"]
    if len(timelines) == 1 and boxes.unnamed.all():
        (flags,) = wanted.values()
        return rows.assign(attended=np.where(touched, flags, attended))

    free, repeats = touched & boxes.unnamed, []
    labelled, unlabelled_rows = np.zeros((2, len(rows)), bool)
    for person, flags in wanted.items():
        own = touched & (rows["person"] == person).to_numpy()
        attended[own] = flags[own]
        labelled |= ~np.isnan(flags)
        unlabelled_rows |= own & np.isnan(flags)

        # They need a row for each attended object, and one row of any kind to say 'nothing'.
        idle = ~np.isnan(flags) & ~boxes.in_frame(flags == 1)
        need = np.where(idle, -1 - boxes.slot, boxes.key)
        lacking = np.flatnonzero(touched & ((flags == 1) | idle) & ~np.isin(need, need[own]))
        lacking = lacking[np.argsort(~free[lacking], kind="stable")]
        chosen = lacking[np.unique(need[lacking], return_index=True)[1]]
        claimed, repeated = chosen[free[chosen]], chosen[~free[chosen]]
        repeats.append(rows.iloc[repeated].assign(person=person, attended=flags[repeated]))
        names = names.mask(np.isin(np.arange(len(rows)), claimed), person)
        attended[claimed], free[claimed] = flags[claimed], False

    # A 0 without a name would count for someone who has a row here but no label.
    attended[free] = np.where(labelled & ~boxes.in_frame(unlabelled_rows), 0, np.nan)[free]
    return pd.concat([rows.assign(attended=attended, person=names), *repeats])


class _Boxes:
    def __init__(self, rows: pd.DataFrame, people: list[str], column: str = "attended") -> None:
        self._frame, self._person, self._people = rows["frame"].to_numpy(), rows["person"], people
        self._attended = rows[column].to_numpy()
        self.slot, self._frames = pd.factorize(self._frame, sort=True)
        """Each row's frame, counted among those that have rows."""
        self._code, names = pd.factorize(rows["object"])
        self._names = list(names)
        self.key = self.slot * len(names) + self._code
        """The same for the rows of one object in one frame."""
        self.unnamed = (self._person == "").to_numpy()

    def in_frame(self, marked: np.ndarray) -> np.ndarray:
        """For each row, whether any row of its frame is marked."""
        return (np.bincount(self.slot[marked], minlength=len(self._frames)) > 0)[self.slot]

    def flags(self, person: str) -> Flags:
        own = (self._person == person).to_numpy()
        takes_unnamed = person == self._people[0] or not self.unnamed.all()
        concerned = self.in_frame(own) | (takes_unnamed & ~self.in_frame(~self.unnamed))
        counted = concerned & (own | self.unnamed) & ~np.isnan(self._attended)
        attended = np.isin(self.key, self.key[counted & (self._attended == 1)])
        return np.where(self.in_frame(counted), attended, np.nan)

    def differing(self, timelines: Mapping[str, Timeline]) -> tuple[dict[str, Flags], np.ndarray]:
        """The flags that the timelines ask for, and the rows of frames that now have others."""
        wanted = {person: self._wanted(timeline) for person, timeline in timelines.items()}
        differs = np.zeros(len(self.key), bool)
        for person, flags in wanted.items():
            differs |= np.nan_to_num(flags, nan=-1) != np.nan_to_num(self.flags(person), nan=-1)
        if len(timelines) > 1 and self.unnamed.all() and differs.any():
            differs |= ~np.isnan(self._attended)  # Once anyone is named, these would be everyone's.
        return wanted, self.in_frame(differs)

    def _wanted(self, timeline: Timeline) -> Flags:
        if not timeline:
            return np.full(len(self.key), np.nan)
        starts, ends, counts = np.array([(*e[:2], len(e.objects)) for e in timeline]).T
        number = (starts.searchsorted(self._frames, "right") - 1)[self.slot]
        inside = (number >= 0) & (self._frame < ends[number])
        codes = {name: code for code, name in enumerate(self._names)}
        pairs = [
            n * len(codes) + codes[name]
            for n, episode in enumerate(timeline)
            for name in episode.objects
            if name in codes
        ]
        attended = inside & np.isin(number * len(codes) + self._code, pairs)
        labelled = inside & ((counts[number] == 0) | self.in_frame(attended))
        return np.where(labelled, attended, np.nan)

    def timeline(self, flags: Flags) -> Timeline:
        choices: list[tuple[str, ...] | None] = [None] * len(self._frames)
        for slot in np.unique(self.slot[~np.isnan(flags)]).tolist():
            choices[slot] = ()
        for key in np.unique(self.key[flags == 1]).tolist():
            slot, code = divmod(key, len(self._names))
            choices[slot] = tuple(sorted([*(choices[slot] or ()), self._names[code]]))

        frames, episodes = self._frames.tolist(), list[Episode]()
        ends = [*frames[1:], frames[-1] + 1]
        for start, end, choice in zip(frames, ends, choices, strict=True):
            if episodes and (episodes[-1].end, episodes[-1].objects) == (start, choice):
                start = episodes.pop().start
            if choice is not None:
                episodes.append(Episode(start, end, choice))
        return tuple(episodes)
